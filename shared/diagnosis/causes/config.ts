import type { EvidenceLine } from '../../model/diagnosis.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import type { RuleResult } from '../rule.ts';

const KINDS: Readonly<Record<string, string>> = {
  secret: 'Secret',
  configmap: 'ConfigMap',
  serviceaccount: 'ServiceAccount',
  secretproviderclass: 'SecretProviderClass',
};

const NO_OBJECT =
  /\b(secret|configmap|serviceaccount|secretproviderclass)(?:e?s)?(?:\.[\w.-]{1,60})? \\?"([^"\\]{1,253})\\?" not found/i;
const NO_KEY = /couldn't find key (\S{1,253}) in (Secret|ConfigMap) (\S{1,320})/i;
const NO_VOLUME_KEY = /references non-existent (secret|config) key(?:: (\S{1,253}))?/;

/** For a message about an environment variable or a volume: the kubelet words both alike. */
export function missingConfig(
  said: EvidenceLine,
  who: string,
  { metadata: { namespace } }: Pod,
): RuleResult | undefined {
  const verdict = (what: string, mend: string): RuleResult => ({
    cause: 'config-missing',
    summary: `${who} needs ${what}, which does not exist.`,
    evidence: [said],
    advice: `${mend}, or correct the reference. The pod starts by itself once it exists.`,
  });

  const [, kind, name] = NO_OBJECT.exec(said.text) ?? [];
  if (kind && name) {
    const proper = KINDS[kind.toLowerCase()] ?? kind;
    return {
      ...verdict(`the ${proper} ${name}`, `Create the ${proper} ${name} in the pod's namespace`),
      blame: { kind: proper, namespace, name, field: null },
      ...(proper !== 'Secret' && proper !== 'ConfigMap' && { step: 'describe' }),
    };
  }
  const [, key, holder, holderName] = NO_KEY.exec(said.text) ?? [];
  if (key && holder && holderName) {
    return {
      ...verdict(`the key ${key} of the ${holder} ${holderName}`, `Add the key ${key} to that ${holder}`),
      blame: { kind: holder, namespace, name: holderName.slice(holderName.indexOf('/') + 1), field: `data[${key}]` },
    };
  }
  const [, volumeKind, volumeKey] = NO_VOLUME_KEY.exec(said.text) ?? [];
  const what = `${volumeKey ? `the key ${volumeKey}` : 'a key'} of a ${volumeKind === 'secret' ? 'Secret' : 'ConfigMap'}`;
  return volumeKind ? verdict(what, 'Add that key') : undefined;
}

import type { EvidenceLine } from '../../model/diagnosis.ts';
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
export function missingConfig(said: EvidenceLine, who: string): RuleResult | undefined {
  const verdict = (what: string): RuleResult => ({
    cause: 'config-missing',
    summary: `${who} needs ${what}, which does not exist.`,
    evidence: [said],
  });

  const [, kind, name] = NO_OBJECT.exec(said.text) ?? [];
  if (kind && name) {
    const proper = KINDS[kind.toLowerCase()] ?? kind;
    return {
      ...verdict(`the ${proper} ${name}`),
      ...(proper !== 'Secret' && proper !== 'ConfigMap' && { step: 'describe' }),
    };
  }
  const [, key, holder, holderName] = NO_KEY.exec(said.text) ?? [];
  if (key && holder && holderName) return verdict(`the key ${key} of the ${holder} ${holderName}`);
  const [, volumeKind, volumeKey] = NO_VOLUME_KEY.exec(said.text) ?? [];
  if (volumeKind)
    return verdict(
      `${volumeKey ? `the key ${volumeKey}` : 'a key'} of a ${volumeKind === 'secret' ? 'Secret' : 'ConfigMap'}`,
    );
  return undefined;
}

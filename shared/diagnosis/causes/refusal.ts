// Why the API server refuses a controller its pods, in the words of its admission plugins.
import type { Culprit } from '../../model/culprit.ts';
import type { EvidenceLine } from '../../model/diagnosis.ts';
import { listed } from '../../model/input/wording.ts';
import { parseQuantity } from '../../model/kubernetes/quantity.ts';
import type { RuleResult } from '../rule.ts';

type Refusal = Pick<RuleResult, 'subcause' | 'blame' | 'advice' | 'step' | 'isBlocked'> & { readonly why: string };
type Reader = (message: string, namespace: string) => Refusal | undefined;

const culprit = (kind: string, namespace: string | null, name: string, field: string | null = null): Culprit => ({
  kind,
  namespace,
  name,
  field,
});

const serviceAccount: Reader = (message, namespace) => {
  const found =
    /error looking up service account [^/\s]{1,63}\/([^:\s]{1,253})|serviceaccounts? "([^"]{1,253})" not found/.exec(
      message,
    );
  const name = found?.[1] ?? found?.[2];
  if (name === undefined) return undefined;
  return {
    subcause: 'service-account',
    why: `its service account ${name} does not exist`,
    blame: culprit('ServiceAccount', namespace, name),
    advice: `Create the service account ${name} in this namespace, or correct \`serviceAccountName\`; the pods then come by themselves. A Helm hook needs its service account made by an earlier hook.`,
    step: 'accounts',
    isBlocked: true,
  };
};

const amountsIn = (list = ''): Map<string, string> =>
  new Map(list.split(',').map((pair) => pair.split('=', 2) as [string, string]));

const quotaExceeded: Reader = (message, namespace) => {
  const [, name, ...lists] =
    /exceeded quota: ([^,\s]{1,253})(?:, requested: (\S{1,2000}), used: (\S{1,2000}), limited: (\S{1,2000}))?/.exec(
      message,
    ) ?? [];
  if (name === undefined) return undefined;
  const [requested, used, limited] = [amountsIn(lists[0]), amountsIn(lists[1]), amountsIn(lists[2])];
  const [field = ''] = [...limited.keys()].sort((a, b) => Number(a === 'pods') - Number(b === 'pods'));
  const [asked, taken, most] = [requested.get(field), used.get(field), limited.get(field)];
  const isTooLarge = (parseQuantity(asked) ?? 0) > (parseQuantity(most) ?? Infinity);
  const room = isTooLarge ? 'ask for less' : 'free some of it';
  return {
    subcause: 'quota',
    isBlocked: !isTooLarge,
    why: `the quota ${name} is used up${field && ` for ${field}`}`,
    blame: culprit('ResourceQuota', namespace, name, field || null),
    advice:
      asked === undefined
        ? `Raise the quota ${name}, or free some of it.`
        : `The quota ${name} allows ${most ?? '?'} of ${field}; ${taken ?? '?'} is in use, and each pod needs ${asked} more. Raise it by that much for each missing pod, or ${room}.`,
    step: 'quota',
  };
};

const quotaUnmet: Reader = (message, namespace) => {
  const [, name, rest = ''] = /failed quota: ([^:\s]{1,253}): must specify (.{1,2000})/.exec(message) ?? [];
  if (name === undefined) return undefined;
  const fields = [...new Set(rest.match(/(?<=^|[;,] ?)(?:(?:limits|requests)\.)?(?:cpu|memory)\b/g))];
  return {
    subcause: 'quota',
    why: `they do not state what the quota ${name} counts`,
    blame: culprit('ResourceQuota', namespace, name, fields[0] ?? null),
    advice: `Set ${listed(fields, 'and') || 'the requests and limits'} on every container, or give the namespace a LimitRange with defaults.`,
    step: 'quota',
  };
};

const limitRange: Reader = (message) => {
  const bound =
    /(m(?:ax|in)imum) (\S{1,64}) usage per (Container|Pod|PersistentVolumeClaim) is ([\w.]{1,24}?)(?=[,.] |\.?$)/.exec(
      message,
    );
  const ratio = /(\S{1,64}) max limit to request ratio per (?:Container|Pod) is ([\w.]{1,24}?),/.exec(message);
  if (!bound && !ratio) return undefined;
  const [, side, resource = ratio?.[1]?.replace('[', '') ?? '', per, amount] = bound ?? [];
  const field = `resources.${side === 'minimum' ? 'requests' : 'limits'}.${resource}`;
  return {
    subcause: 'limit-range',
    why: `their ${resource} is outside the namespace's limit range`,
    blame: { ownField: field },
    advice: bound
      ? `The ${side ?? ''} ${resource} for each ${per ?? ''} is ${amount ?? ''}. Set \`${field}\` within that, or change the LimitRange.`
      : `The ${resource} limit may be at most ${ratio?.[2] ?? ''} times the request. Bring them closer, or change the LimitRange.`,
    step: 'quota',
  };
};

const podSecurity: Reader = (message) => {
  const [, level, rest = ''] = /violates PodSecurity "([^"]{1,64})": (.*)/s.exec(message) ?? [];
  if (level === undefined && !/security (?:context constraint|policy)/i.test(message)) return undefined;
  const checks = rest.replace(/ \((?:[^()]|\([^()]{0,200}\)){0,2000}\)/g, '').slice(0, 300);
  return {
    subcause: 'pod-security',
    why:
      level === undefined ? 'a pod security policy refuses them' : `they do not meet the Pod Security level ${level}`,
    blame: { ownField: 'securityContext' },
    advice: `Change the pod template to meet the policy${checks && `. It fails on: ${checks}`}.`,
  };
};

const webhook: Reader = (message) => {
  const silent = /failed calling (?:admission )?webhook "([^"]{1,253})"/.exec(message)?.[1];
  const name = silent ?? /admission webhook "([^"]{1,253})" denied/.exec(message)?.[1];
  if (name === undefined) return undefined;
  return {
    subcause: 'webhook',
    why: `the admission webhook ${name} ${silent ? 'does not answer' : 'refuses them'}`,
    blame: culprit('Webhook', null, name),
    advice: silent
      ? `Bring the service behind ${name} back, or narrow its selector or \`failurePolicy\`. It blocks other pods too.`
      : `Change the pod template to meet what ${name} asks for in its answer.`,
    step: 'webhooks',
    isBlocked: silent !== undefined,
  };
};

const admissionPolicy: Reader = (message) => {
  const name = /ValidatingAdmissionPolicy '([^']{1,253})'.{0,400} denied request/.exec(message)?.[1];
  if (name === undefined) return undefined;
  return {
    subcause: 'admission-policy',
    why: `the admission policy ${name} refuses them`,
    blame: culprit('ValidatingAdmissionPolicy', null, name),
    advice: `Change the pod template to meet what ${name} asks for in its answer.`,
  };
};

const missingClass: Reader = (message) => {
  const priority = /no PriorityClass with name (\S{1,253}) was found/.exec(message)?.[1];
  const name = priority ?? /RuntimeClass "([^"]{1,253})" not found/.exec(message)?.[1];
  if (name === undefined) return undefined;
  const [kind, field] = priority ? ['PriorityClass', 'priorityClassName'] : ['RuntimeClass', 'runtimeClassName'];
  return {
    subcause: 'invalid-template',
    why: `their ${kind} ${name} does not exist`,
    blame: culprit(kind, null, name),
    advice: `Create the ${kind} ${name}, or correct \`${field}\`.`,
  };
};

const invalidTemplate: Reader = (message) => {
  const field = /\bis invalid: \[?(?:spec\.)?([\w.[\]/-]{1,200}):/.exec(message)?.[1];
  if (field === undefined) return undefined;
  return {
    subcause: 'invalid-template',
    why: `the API server finds their ${field} invalid`,
    blame: { ownField: field },
    advice: `Correct \`${field}\` in the pod template, as the refusal says.`,
  };
};

/** A webhook's answer can quote anything, so the two that speak for others go first. */
const READERS: readonly Reader[] = [
  webhook,
  admissionPolicy,
  serviceAccount,
  quotaExceeded,
  quotaUnmet,
  limitRange,
  podSecurity,
  missingClass,
  invalidTemplate,
];

export function cannotCreatePods(
  said: EvidenceLine,
  { kind, namespace }: { kind: string; namespace: string },
): RuleResult {
  const { why, ...rest }: Partial<Refusal> = READERS.map((read) => read(said.text, namespace)).find(Boolean) ?? {};
  const isJob = kind === 'Job';
  const remake =
    isJob && rest.blame && 'ownField' in rest.blame ? " A Job's template cannot be edited, so make the Job again." : '';
  return {
    cause: isJob ? 'job-cannot-create-pods' : 'cannot-create-pods',
    summary: `The ${kind} cannot create its pods${why ? `: ${why}` : ''}.`,
    evidence: [said],
    ...rest,
    advice: rest.advice && rest.advice + remake,
  };
}

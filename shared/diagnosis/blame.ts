// The object to mend, where the cause alone settles it. A rule that knows better says so itself.
import type { Blame } from '../model/culprit.ts';
import type { Cause } from '../model/diagnosis.ts';
import type { RuleResult, Subject } from './rule.ts';

const ON_THE_NODE: readonly Cause[] = ['node-lost', 'sandbox-failed', 'no-pod-ip'];
const AT_THE_REGISTRY: readonly Cause[] = ['image-rate-limited', 'image-registry-unreachable', 'image-certificate'];

const CONTAINER_FIELDS: Readonly<Partial<Record<Cause, string>>> = {
  'image-not-found': 'image',
  'image-invalid': 'image',
  'image-platform': 'image',
  'wrong-architecture': 'image',
  'image-never-pull': 'imagePullPolicy',
  'command-not-found': 'command',
  'security-context': 'securityContext',
};

/** As in `containers[api].livenessProbe`. */
export const fieldOf = ({ role, name }: { role: string; name: string }, field: string): string =>
  `${role === 'main' ? 'containers' : 'initContainers'}[${name}].${field}`;

export function registryOf(image: string): string {
  const [host = '', ...path] = image.split('/');
  return path.length > 0 && /[.:]|^localhost$/.test(host) ? host : 'docker.io';
}

export function blameFor({ pod, container }: Subject, { cause, evidence }: RuleResult): Blame | undefined {
  const node = pod.spec?.nodeName;
  const isNodesDisk = cause === 'disk-full' && !evidence.some((said) => said?.source === 'log');
  if (node && (ON_THE_NODE.includes(cause) || isNodesDisk))
    return { kind: 'Node', namespace: null, name: node, field: null };
  if (!container) return undefined;
  if (AT_THE_REGISTRY.includes(cause) && container.spec.image) {
    return { kind: 'Registry', namespace: null, name: registryOf(container.spec.image), field: null };
  }
  const field = CONTAINER_FIELDS[cause];
  return field === undefined ? undefined : { ownField: fieldOf(container, field) };
}

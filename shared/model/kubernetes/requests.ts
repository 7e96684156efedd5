// What the scheduler and quotas count of a pod.
import type { Container, Pod } from './pod.ts';
import { parseQuantity } from './quantity.ts';

/** Of one container, or of a pod's own `resources`. */
export const amountRequested = ({ resources }: Pick<Container, 'resources'>, resource: string): number =>
  parseQuantity(resources?.requests?.[resource]) ?? 0;

/** The containers and sidecars together, or else the largest init container, as those run one at a time. */
export function requestOfContainers({ spec }: Pod, resource: string): number {
  const { containers = [], initContainers = [] } = spec ?? {};
  const amountOf = (container: Container): number => amountRequested(container, resource);
  const together = [...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always')];
  return Math.max(
    together.reduce((sum, container) => sum + amountOf(container), 0),
    ...initContainers.map(amountOf),
  );
}

/** What the scheduler sets aside for the pod. */
export const requestOf = (pod: Pod, resource: string): number =>
  Math.max(amountRequested(pod.spec ?? {}, resource), requestOfContainers(pod, resource));

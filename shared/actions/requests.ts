import type { Attempt } from '../model/incident.ts';
import { parseQuantity } from '../model/kubernetes/quantity.ts';
import { isLive, type Member } from '../model/view.ts';

/** What the scheduler and quotas count: the containers and sidecars together, or else the largest init container. */
function requested({ pod }: Member, resource: 'cpu' | 'memory'): number {
  const { containers = [], initContainers = [] } = pod?.spec ?? {};
  const of = (container: (typeof containers)[number]): number =>
    parseQuantity(container.resources?.requests?.[resource]) ?? 0;
  const running = [...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always')];
  return Math.max(
    running.reduce((sum, container) => sum + of(container), 0),
    ...initContainers.map(of),
  );
}

export function requestsOf(members: readonly Member[]): Attempt['freed'] {
  const total = (resource: 'cpu' | 'memory'): number =>
    members.filter(isLive).reduce((sum, member) => sum + requested(member, resource), 0);
  return { cpuMillis: Math.round(total('cpu') * 1000), memoryBytes: Math.round(total('memory')) };
}

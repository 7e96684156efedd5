import type { Attempt } from '../model/incident.ts';
import { requestOfContainers } from '../model/kubernetes/requests.ts';
import { isLive, type Member } from '../model/view.ts';

export function requestsOf(members: readonly Member[]): Attempt['freed'] {
  const total = (resource: 'cpu' | 'memory'): number =>
    members.filter(isLive).reduce((sum, { pod }) => sum + requestOfContainers(pod, resource), 0);
  return { cpuMillis: Math.round(total('cpu') * 1000), memoryBytes: Math.round(total('memory')) };
}

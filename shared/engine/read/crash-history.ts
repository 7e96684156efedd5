// Status keeps a container's last crash. These are the ones before it, for as long as they can count.
import { mergeCrashes } from '../../diagnosis/recurring.ts';
import type { Member } from '../../model/view.ts';
import type { Workload } from '../../model/workload.ts';

const MOST_PODS_KEPT = 50;

export function crashHistoryOf(
  members: readonly Member[],
  earlier: Workload['crashes'],
  since: number,
): Workload['crashes'] {
  const pods = members.flatMap(({ ref: { uid }, suspicions }) => {
    const byContainer = new Map(Object.entries(earlier?.[uid] ?? {}));
    for (const { container, crashes } of suspicions) {
      if (container !== null && crashes)
        byContainer.set(container, mergeCrashes(byContainer.get(container) ?? [], crashes));
    }
    const recent = [...byContainer].filter(([, crashes]) => crashes.some(({ at }) => at >= since));
    return recent.length > 0 ? [[uid, Object.fromEntries(recent)] as const] : [];
  });
  return pods.length > 0 ? Object.fromEntries(pods.slice(0, MOST_PODS_KEPT)) : undefined;
}

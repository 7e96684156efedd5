// What must happen every minute, whatever became of the messages that should have made it happen sooner.
import { relayOutbox } from '../../shared/delivery/outbox.ts';
import { ROUTINE_REQUESTS_A_MINUTE, routineLooks } from '../../shared/engine/pace/routine-looks.ts';
import { overdueWorkloads } from '../../shared/engine/state/overdue.ts';
import { type Notice, noticeSchema } from '../../shared/model/notice.ts';
import { notices } from '../../shared/model/records.ts';
import { MINUTE, SECOND } from '../../shared/model/time.ts';
import type { GroupServices } from '../common/group.ts';

/** Until then, the call that stored a notice is probably handing it on itself. */
const JUST_STORED = 10 * SECOND;
/** After that, its own group may be gone or cut off, and any other steps in. */
const ABANDONED = 5 * MINUTE;

export interface ScheduleParts extends Pick<GroupServices, 'table' | 'queue' | 'publish' | 'clock'> {
  /** The names of the clusters in this function's group. */
  readonly clusters: readonly string[];
}

export async function enqueueOverdue({ table, queue, clock, clusters }: ScheduleParts): Promise<void> {
  const overdue = (await overdueWorkloads(table, clock())).filter(({ cluster }) => clusters.includes(cluster));
  await queue.send(overdue.map(({ cluster, id }) => ({ version: 1, type: 'overdue', cluster, workload: id })));
}

export async function enqueueRoutineLooks({ table, queue, clock }: ScheduleParts, cluster: string): Promise<void> {
  const { ids } = await routineLooks(table, { cluster, now: clock(), allowance: ROUTINE_REQUESTS_A_MINUTE });
  await queue.send(ids.map((workload) => ({ version: 1, type: 'overdue', cluster, workload })));
}

export async function relayLeftNotices({ table, publish, clock, clusters }: ScheduleParts): Promise<void> {
  const isOurs = (notice: Notice): boolean => {
    const foreign = 'incident' in notice && !clusters.includes(notice.incident.cluster);
    return clock() - Date.parse(notice.at) >= (foreign ? ABANDONED : JUST_STORED);
  };
  const stored = (await table.list(notices.name)).flatMap(({ data }) => noticeSchema.safeParse(data).data ?? []);
  await relayOutbox(table, publish, stored.filter(isOurs));
}

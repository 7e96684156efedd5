// One call of the sweep function. Its tasks run side by side, so that none waits for a cluster that does not answer.
import { messageOf } from '../../shared/model/errors.ts';
import { SECOND } from '../../shared/model/time.ts';
import { enqueueOverdue, enqueueRoutineLooks, relayLeftNotices, type ScheduleParts } from './schedule.ts';
import { ClusterSweep, type SweepParts } from './sweep-cluster.ts';

const FOR_THE_LAST_PAGE = 15 * SECOND;
const TO_RETURN = 5 * SECOND;

export interface TickTiming {
  /** From the start of one sweep to the next. */
  readonly interval: number;
  /** Until Lambda ends the call. */
  readonly remaining: number;
}

/** Throws if AWS failed it. A cluster that fails has an alarm of its own, for want of a finished sweep. */
export async function tick(parts: ScheduleParts & SweepParts, { interval, remaining }: TickTiming): Promise<void> {
  const stopAt = parts.clock() + remaining - FOR_THE_LAST_PAGE;
  const signal = AbortSignal.timeout(Math.max(0, Math.floor(remaining - TO_RETURN)));
  const results = await Promise.allSettled([
    enqueueOverdue(parts),
    ...parts.clusters.map((cluster) => enqueueRoutineLooks(parts, cluster)),
    relayLeftNotices(parts),
    // So that a bad edit is reported while nothing is in trouble.
    parts.policies(),
    ...parts.clusters.map((cluster) => new ClusterSweep(parts, cluster).run({ interval, stopAt, signal })),
  ]);

  const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as unknown] : []));
  if (errors.length > 0) throw new AggregateError(errors, [...new Set(errors.map(messageOf))].join('; '));
}

// A workload's wake time is stored, and the schedule keeps it to the minute. A delayed message only keeps it to the
// second, so one that is lost, or not sent, costs nothing but time.
import { MAX_DELAY } from '../../shared/adapters/aws/sqs-work-queue.ts';
import { messageOf } from '../../shared/model/errors.ts';
import { workloads } from '../../shared/model/records.ts';
import { SECOND } from '../../shared/model/time.ts';
import type { GroupServices } from '../common/group.ts';

/** Lambda stops a chain of about 16 calls that feed each other. Ours ends before, and the schedule starts a new one. */
export const MAX_HOPS = 12;
/** SQS's clock is not quite ours. */
const EARLY = 2 * SECOND;

export class AlarmClock {
  /** The times for which this process has sent a message that is still to come, by workload. */
  private readonly pending = new Map<string, number>();

  constructor(private readonly parts: Pick<GroupServices, 'table' | 'queue' | 'clock' | 'log'>) {}

  /** `hops` counts the calls in a row that led here, this one included. Never throws. */
  async set(cluster: string, workload: string, wakeAt: number, hops: number): Promise<void> {
    const { queue, clock, log } = this.parts;
    const now = clock();
    for (const [id, at] of this.pending) if (at <= now + EARLY) this.pending.delete(id);
    if (wakeAt - now > MAX_DELAY || hops > MAX_HOPS || this.pending.get(workload) === wakeAt) return;
    try {
      await queue.send([{ version: 1, type: 'wake', cluster, workload, hops }], wakeAt - now);
      this.pending.set(workload, wakeAt);
    } catch (error) {
      log.warn('the next look at a workload waits for the schedule', { cluster, workload, error: messageOf(error) });
    }
  }

  /** Every pass asks to be woken. Only a message that finds the stored time due leads to a pass, so they never breed. */
  async isDue(workload: string): Promise<boolean> {
    const stored = await this.parts.table.get({ collection: workloads.name, id: workload });
    return (stored?.wakeAt ?? Infinity) <= this.parts.clock() + EARLY;
  }
}

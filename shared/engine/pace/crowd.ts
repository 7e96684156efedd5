import { messageOf } from '../../model/errors.ts';
import { workloads } from '../../model/records.ts';
import { EVER, SECOND } from '../../model/time.ts';
import { clusterPrefix } from '../../model/workload.ts';
import type { ReadOptions } from '../options.ts';

/** Up to here, polling every workload once a minute takes no more than the allowance for routine looks. */
export const MOST_POLLED = 40;
const COUNT_LASTS = { crowded: 60 * SECOND, calm: 5 * SECOND };

/** Whether a cluster has too many workloads under watch for each to be polled on its own. */
export class Crowd {
  private count: { readonly at: number; readonly isCrowded: Promise<boolean> } | undefined;

  constructor(
    private readonly options: ReadOptions,
    private readonly onRefusal: (message: string) => void,
  ) {}

  async isCrowded(): Promise<boolean> {
    const { count } = this;
    const was = await count?.isCrowded;
    const age = this.options.clock() - (count?.at ?? 0);
    if (was !== undefined && age < COUNT_LASTS[was ? 'crowded' : 'calm']) return was;
    // Another pass may have begun to count meanwhile.
    if (!this.count || this.count === count) this.count = { at: this.options.clock(), isCrowded: this.countNow() };
    return this.count.isCrowded;
  }

  /** A pass that has acted must still be saved, so a failure only leaves its workload polled. */
  private async countNow(): Promise<boolean> {
    const { table, cluster } = this.options;
    const watched = await table.due(workloads.name, EVER).catch((error: unknown) => {
      this.onRefusal(messageOf(error));
      return [];
    });
    return watched.filter((id) => id.startsWith(clusterPrefix(cluster.name))).length > MOST_POLLED;
  }
}

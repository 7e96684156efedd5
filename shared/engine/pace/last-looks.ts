// From a hint to the record of its workload's last look, with no request to the cluster.
import { type Hint, sourceOf } from '../../model/hint.ts';
import { DAY, MINUTE } from '../../model/time.ts';
import { clusterPrefix } from '../../model/workload.ts';
import type { ReadOptions } from '../options.ts';
import { ExpiringMap } from '../read/expiring-map.ts';
import { type LastLook, lastLooks } from '../state/collections.ts';

const MOST_SOURCES = 50_000;

export class LastLooks {
  /** The id of each source's workload. It only says which record to read. */
  private readonly homes = new ExpiringMap<string>(DAY, MOST_SOURCES);
  private listing: { readonly at: number; readonly done: Promise<void> } | undefined;

  constructor(private readonly options: ReadOptions) {}

  learn(id: string, look: LastLook | undefined): void {
    for (const source of Object.keys(look?.sources ?? {})) this.homes.set(source, id, this.options.clock());
  }

  async of(hint: Hint): Promise<LastLook | undefined> {
    const { table, clock } = this.options;
    const source = sourceOf(hint);
    if (hint.status?.isFollowUp && this.homes.get(source, clock()) === undefined) await this.learnFromOthers();
    const id = this.homes.get(source, clock());
    const look = id === undefined ? undefined : (await lastLooks.get(table, id))?.data;
    return look && source in look.sources && look.scope.namespace === hint.namespace ? look : undefined;
  }

  /** Other workers make most of the passes. Their records are read once a minute at most. */
  private learnFromOthers(): Promise<void> {
    const { table, cluster, clock } = this.options;
    const list = async (): Promise<void> => {
      for (const { id, data } of await lastLooks.list(table, clusterPrefix(cluster.name))) this.learn(id, data);
    };
    // Without them, a hint is merely looked up in the cluster.
    if (!this.listing || clock() - this.listing.at >= MINUTE)
      this.listing = { at: clock(), done: list().catch(() => undefined) };
    return this.listing.done;
  }
}

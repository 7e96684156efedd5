// Holds what a sweep finds against what the workloads at rest last showed, so that only a change costs a pass.
import { restsUnder, wasSeen } from '../../shared/engine/pace/news.ts';
import { type LastLook, lastLooks } from '../../shared/engine/state/collections.ts';
import { type Hint, type HintedStatus, sourceOf } from '../../shared/model/hint.ts';
import type { PolicySet } from '../../shared/model/policy.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import { UnreadableRecordError } from '../../shared/model/records.ts';
import { clusterPrefix } from '../../shared/model/workload.ts';

export class RestingWorkloads {
  private readonly bySource = new Map<string, LastLook>();
  /** The names of each source's objects in trouble. A scan may report one twice. */
  private readonly found = new Map<string, Set<string>>();

  private constructor(
    private readonly looks: ReadonlyMap<string, LastLook>,
    private readonly policies: PolicySet,
  ) {
    for (const look of looks.values()) for (const source of Object.keys(look.sources)) this.bySource.set(source, look);
  }

  /** If a record cannot be read, all trouble counts as news. */
  static async read(table: Table, cluster: string, policies: PolicySet): Promise<RestingWorkloads> {
    const stored = await lastLooks.list(table, clusterPrefix(cluster)).catch((error: unknown) => {
      if (error instanceof UnreadableRecordError) return [];
      throw error;
    });
    const resting = stored.filter(({ data }) => restsUnder(data, policies));
    return new RestingWorkloads(new Map(resting.map(({ id, data }) => [id, data])), policies);
  }

  isNews(hint: Hint, status: HintedStatus): boolean {
    const source = sourceOf(hint);
    const look = this.bySource.get(source);
    if (!look) return true;
    this.found.set(source, (this.found.get(source) ?? new Set<string>()).add(hint.name));
    return !wasSeen(look, source, status, this.policies);
  }

  /** The ids of those that have more objects in trouble than they had, or fewer if the whole cluster was seen. */
  changed({ sawAll }: { sawAll: boolean }): string[] {
    const differs = ([source, { count }]: [string, LastLook['sources'][string]]): boolean => {
      const found = this.found.get(source)?.size ?? 0;
      return found > count || (sawAll && found < count);
    };
    return [...this.looks].flatMap(([id, { sources }]) => (Object.entries(sources).some(differs) ? id : []));
  }
}

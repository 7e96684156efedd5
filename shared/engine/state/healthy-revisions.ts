// Rollback may only return to a revision that was healthy, and by the time it is needed that revision's pods can be
// gone. So revisions are noted while they are well. Nothing is noted unless a policy can roll back.
import { podTroubles } from '../../diagnosis/trouble.ts';
import { ownerOf } from '../../model/kubernetes/meta.ts';
import type { Pod } from '../../model/kubernetes/pod.ts';
import { revisionLabelOf } from '../../model/kubernetes/revision.ts';
import { mayRollBack, type PolicySet, usesRollback } from '../../model/policy.ts';
import type { Table } from '../../model/ports/table.ts';
import { settlesAt } from '../../model/settled.ts';
import { type Clock, DAY } from '../../model/time.ts';
import type { WorkloadView } from '../../model/view.ts';
import { clusterPrefix } from '../../model/workload.ts';
import type { ReadOptions } from '../options.ts';
import { healthyRevisions } from './collections.ts';

const KEPT_FOR = 90 * DAY;
const RENEWED_AFTER = 7 * DAY;
const WRITES_AT_ONCE = 25;

/** Reads one record for each of the workload's revisions. */
export async function seenHealthyRevisions(
  table: ReadOptions['table'],
  cluster: string,
  { scope, revisions }: WorkloadView,
): Promise<Set<string>> {
  const prefix = `${clusterPrefix(cluster)}${scope.namespace}/`;
  const records = await Promise.all(
    revisions.map(({ hash, ref }) => {
      // A ReplicaSet owns its pods. The pods of a ControllerRevision belong to the workload itself.
      const ownerUid = ref.kind === 'ControllerRevision' ? scope.uid : ref.uid;
      return healthyRevisions.get(table, `${prefix}${ownerUid}/${hash}`);
    }),
  );
  const wasSeen = revisions.filter((_, index) => records[index] !== undefined);
  return new Set(wasSeen.map(({ hash }) => hash));
}

export class HealthyRevisionRecorder {
  /** When each revision was last noted, by record id. */
  private noted: Map<string, number> | undefined;
  /** Pods that are well, of revisions that are not noted, by UID. */
  private readonly candidates = new Map<string, { id: string; readySince: number }>();

  /** `clock` should be the cluster's. */
  constructor(private readonly options: { readonly cluster: string; readonly table: Table; readonly clock: Clock }) {}

  see(pod: Pod, gone = false): void {
    const { uid, namespace } = pod.metadata;
    this.candidates.delete(uid);
    const owner = ownerOf(pod);
    const revision = revisionLabelOf(pod);
    if (gone || !owner || revision === undefined) return;
    const id = `${clusterPrefix(this.options.cluster)}${namespace}/${owner.uid}/${revision}`;
    const now = this.options.clock();
    if (this.isNoted(id, now) || pod.status?.phase !== 'Running') return;
    const readySince = settlesAt({ pod, troubles: podTroubles(pod, now) }, 0);
    if (readySince !== undefined) this.candidates.set(uid, { id, readySince });
  }

  /** Notes the revisions of the pods that have settled by now. If no policy rolls back, it forgets them instead. */
  async flush(set: PolicySet): Promise<void> {
    if (!usesRollback(set)) {
      this.candidates.clear();
      this.noted = undefined;
      return;
    }
    const { table, cluster, clock } = this.options;
    const now = clock();
    const settle = Math.max(...set.policies.filter(mayRollBack).map(({ limits }) => limits.settle));
    const settled = [...this.candidates].filter(([, { readySince }]) => readySince + settle <= now);
    if (settled.length === 0) return;

    this.noted ??= new Map(
      (await healthyRevisions.list(table, clusterPrefix(cluster))).map(({ id, data }) => [id, data.seenAt]),
    );
    const ids = [...new Set(settled.map(([, { id }]) => id))].filter((id) => !this.isNoted(id, now));
    for (let start = 0; start < ids.length; start += WRITES_AT_ONCE) {
      const batch = ids.slice(start, start + WRITES_AT_ONCE);
      const puts = batch.map((id) => ({
        ...healthyRevisions.put(id, { version: 1, seenAt: now }, undefined, { expiresAt: now + KEPT_FOR }),
        expect: undefined,
      }));
      if (await table.transact(puts)) for (const id of batch) this.noted.set(id, now);
    }
    for (const [uid, { id }] of settled) if (this.isNoted(id, now)) this.candidates.delete(uid);
    // Each release adds a revision, so those that are due for renewal make room.
    for (const id of this.noted.keys()) if (!this.isNoted(id, now)) this.noted.delete(id);
  }

  private isNoted(id: string, now: number): boolean {
    return now - (this.noted?.get(id) ?? -Infinity) < RENEWED_AFTER;
  }
}

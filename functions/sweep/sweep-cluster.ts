// Lists a cluster's pods, Jobs and workloads and enqueues those in trouble, but for those that rest unchanged.
// It never acts, so a sweep that runs twice does no harm.
import type { ScanOptions } from '../../shared/adapters/kubernetes/watch/scan.ts';
import { describeUnseen } from '../../shared/adapters/kubernetes/watch/unseen-kinds.ts';
import { KIND_TRAITS } from '../../shared/diagnosis/watched-kinds.ts';
import { HealthyRevisionRecorder } from '../../shared/engine/state/healthy-revisions.ts';
import { sweepId, type SweepRecord, sweeps } from '../../shared/model/cluster-records.ts';
import { ForbiddenError, messageOf } from '../../shared/model/errors.ts';
import { type Hint, hintKey, WATCHED_KINDS } from '../../shared/model/hint.ts';
import { usesRollback } from '../../shared/model/policy.ts';
import type { Item } from '../../shared/model/ports/table.ts';
import { DAY, iso, SECOND } from '../../shared/model/time.ts';
import { sensitivityOf } from '../../shared/policy/opt-in.ts';
import type { GroupServices } from '../common/group.ts';
import { RestingWorkloads } from './resting.ts';

/** The schedule is not punctual. Without this, a sweep would often wait a whole minute more. */
const SLACK = 20 * SECOND;
/** So that the record of a cluster that left the config goes too. */
const KEPT_FOR = 30 * DAY;

type Cursor = NonNullable<SweepRecord['cursor']>;

export interface SweepParts extends Pick<GroupServices, 'table' | 'queue' | 'policies' | 'clock' | 'log'> {
  readonly scanPage: (
    cluster: string,
    kind: Cursor['kind'],
    options: ScanOptions,
  ) => Promise<{ continueToken?: string }>;
  readonly onCompleted: (cluster: string) => void;
}

export interface SweepTiming {
  /** From the start of one sweep to the next. */
  readonly interval: number;
  /** No page is begun after this. The next call goes on from there. */
  readonly stopAt: number;
  /** Ends a page that is still under way, in time to record that. */
  readonly signal: AbortSignal;
}

export class ClusterSweep {
  private readonly enqueued = new Set<string>();
  private readonly healthyRevisions: HealthyRevisionRecorder;
  /** The kinds that it may not list. */
  private unseen = new Set<Cursor['kind']>();
  private resting?: RestingWorkloads;
  private stored?: Pick<Item, 'stamp'>;

  constructor(
    private readonly parts: SweepParts,
    private readonly cluster: string,
  ) {
    this.healthyRevisions = new HealthyRevisionRecorder({ cluster, table: parts.table, clock: parts.clock });
  }

  /** Begins a sweep if one is due, or goes on with an unfinished one. A failure is recorded, and tried again next call. */
  async run({ interval, stopAt, signal }: SweepTiming): Promise<void> {
    const { table, clock, log, onCompleted } = this.parts;
    const { cluster } = this;
    const last = await sweeps.get(table, sweepId(cluster));
    this.stored = last;
    const unfinished = last?.data.cursor;
    if (last && !unfinished && clock() < Date.parse(last.data.startedAt) + interval - SLACK) return;

    const known = last?.data.unseen ?? [];
    this.unseen = new Set(known);
    const startedAt = last && unfinished ? last.data.startedAt : iso(clock());
    const record = { version: 1, startedAt, finishedAt: last?.data.finishedAt } as const;
    let cursor: Cursor | undefined = unfinished ?? { kind: 'Pod' };
    do {
      try {
        cursor = await this.sweepPage(cursor, signal);
      } catch (error) {
        const reason = signal.aborted ? `the cluster ${cluster} did not answer in time` : messageOf(error);
        log.warn('cannot sweep', { cluster, error: reason });
        await this.save({ ...record, cursor, error: reason });
        return;
      }
      // Saved after every page, as the call may be killed. If another call saved first, that one carries on.
      if (!(await this.save(cursor ? { ...record, cursor } : { ...record, finishedAt: iso(clock()) }))) return;
    } while (cursor && clock() < stopAt);
    await this.wakeChanged({ sawAll: !unfinished && !cursor });
    log.info(cursor ? 'sweep goes on in the next call' : 'sweep finished', { cluster, enqueued: this.enqueued.size });
    if ([...this.unseen].some((kind) => !known.includes(kind))) log.warn(describeUnseen([...this.unseen]), { cluster });
    if (!cursor) onCompleted(cluster);
  }

  /** Returns the next page's place, or undefined after the last. */
  private async sweepPage({ kind, continueToken }: Cursor, signal: AbortSignal): Promise<Cursor | undefined> {
    const { queue, policies, scanPage, clock } = this.parts;
    const { cluster, healthyRevisions } = this;
    const set = await policies();
    const resting = (this.resting ??= await RestingWorkloads.read(this.parts.table, cluster, set));
    const hints: Hint[] = [];
    const options: ScanOptions = {
      continueToken,
      now: clock(),
      sensitivity: sensitivityOf(set),
      signal,
      onTrouble: (hint, status) => {
        if (!resting.isNews(hint, status)) return;
        if (!this.enqueued.has(hintKey(hint))) hints.push(hint);
        this.enqueued.add(hintKey(hint));
      },
      // Without it, the scan skips healthy pods unparsed.
      onHealthyPod: usesRollback(set) ? healthyRevisions.see.bind(healthyRevisions) : undefined,
    };
    this.unseen.delete(kind);
    const next = await scanPage(cluster, kind, options).catch((error: unknown): { continueToken?: string } => {
      if (KIND_TRAITS[kind].isEssential || !(error instanceof ForbiddenError)) throw error;
      this.unseen.add(kind);
      return {};
    });
    await queue.send(hints.map((hint) => ({ version: 1, type: 'hint', cluster, hint })));
    await healthyRevisions.flush(set);
    if (next.continueToken !== undefined) return { kind, continueToken: next.continueToken };
    const following = WATCHED_KINDS[WATCHED_KINDS.indexOf(kind) + 1];
    return following && { kind: following };
  }

  private async wakeChanged(seen: { sawAll: boolean }): Promise<void> {
    const { cluster } = this;
    const changed = this.resting?.changed(seen) ?? [];
    await this.parts.queue.send(changed.map((workload) => ({ version: 1, type: 'overdue', cluster, workload })));
  }

  private async save(progress: SweepRecord): Promise<boolean> {
    const record = { ...progress, ...(this.unseen.size > 0 && { unseen: [...this.unseen] }) };
    const put = sweeps.put(sweepId(this.cluster), record, this.stored, { expiresAt: this.parts.clock() + KEPT_FOR });
    const saved = await this.parts.table.transact([put]);
    if (saved) this.stored = put;
    return saved;
  }
}

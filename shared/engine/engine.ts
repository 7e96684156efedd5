import { UnavailableError } from '../model/errors.ts';
import type { Hint } from '../model/hint.ts';
import type { Lead } from '../model/incident.ts';
import type { Notice } from '../model/notice.ts';
import { isNodeScope } from '../model/quarantine.ts';
import { workloads } from '../model/records.ts';
import { SECOND } from '../model/time.ts';
import { isDue } from '../model/view.ts';
import { type Workload, workloadId } from '../model/workload.ts';
import type { Committed } from './act/commit.ts';
import { writeEvents } from './act/log-and-events.ts';
import { randomId } from './ids.ts';
import { applyClick, isClickId } from './operator/clicks.ts';
import type { EngineOptions } from './options.ts';
import { runPass, type Worker } from './pass.ts';
import { locate } from './read/locate.ts';
import { type Round, RoundReader } from './read/round.ts';
import { WorkloadState } from './state/workload-state.ts';

export type { EngineOptions } from './options.ts';

const MOST_ROUNDS = 6;
const RETRY_WHILE_LEASED = 3 * SECOND;

export interface PassResult {
  /** By our own clock. Also stored, so a caller that forgets it loses only time. */
  readonly wakeAt?: number;
  /** Already in the outbox. */
  readonly notices: Notice[];
}

/** Treats one cluster. Any number of engines may share a table. No call sleeps, and any may be cut short. */
export class Engine {
  private readonly worker: Worker;
  private readonly toldUnseen = new Set<string>();

  constructor(private readonly options: EngineOptions) {
    this.worker = { id: randomId(), options, rounds: new RoundReader(options, this.sayOnce.bind(this)) };
  }

  locate(hint: Hint): Promise<Lead[]> {
    return locate(this.options, hint);
  }

  async wake(id: string): Promise<PassResult> {
    const { table, clock } = this.options;
    const stored = await workloads.get(table, isClickId(id) ? await applyClick(table, id, clock()) : id);
    return stored ? this.pass(stored.data.scope) : { notices: [] };
  }

  /** Throws if it should be tried again. */
  async pass(scope: Lead): Promise<PassResult> {
    const { table, cluster, clock } = this.options;
    const committed: Committed = { notices: [], events: [] };
    const { notices, events } = committed;
    let spentLease: string | undefined;
    try {
      for (let rounds = 0; rounds < MOST_ROUNDS; rounds++) {
        const state = await WorkloadState.load(table, cluster.name, scope);
        if (this.mustWaitFor(state.workload.lease, spentLease))
          return { wakeAt: clock() + RETRY_WHILE_LEASED, notices };

        const end = await runPass(this.worker, state, committed);
        spentLease = end.spentLease ?? spentLease;
        if (end.isComplete) return { wakeAt: state.wakeAt, notices: [...notices, ...(await this.refer(end.round))] };
      }
    } finally {
      await writeEvents(this.options, events);
    }
    throw new UnavailableError(`the state of ${scope.namespace}/${scope.name} kept changing while it was being read`);
  }

  /** A right that is missing is missing in every namespace, so the first stands for all. */
  private sayOnce(refusal: string): void {
    const what = /\b(?:get|list) [a-z.]+/.exec(refusal)?.[0] ?? 'other';
    if (this.toldUnseen.has(what)) return;
    this.toldUnseen.add(what);
    this.options.log.warn(`Going on without some detail: ${refusal}`, { cluster: this.options.cluster.name });
  }

  /** A sole worker's own leases count: its passes can overlap on a group, and its writes can land late. */
  private mustWaitFor(lease: Workload['lease'], spentLease: string | undefined): boolean {
    if (!lease || lease.holder === spentLease || Date.parse(lease.until) <= this.options.clock()) return false;
    return !this.options.soleWorker || lease.holder.startsWith(`${this.worker.id}/`);
  }

  /** Sees to it that each group looks at the patients that were found to be its own. */
  private async refer({ referrals, cluster }: Round): Promise<Notice[]> {
    const notices: Notice[] = [];
    for (const [id, { group }] of new Map(
      referrals.map((referral) => [workloadId(cluster.name, referral.group), referral]),
    )) {
      // Each of a Node's passes reads all its stuck workloads, so once it is being watched, it keeps its own pace.
      const isUrgent =
        referrals.some((referral) => referral.group.uid === group.uid && isDue(referral.patient)) &&
        !isNodeScope(group);
      const wakeAt = (await workloads.get(this.options.table, id))?.wakeAt ?? Infinity;
      if (isUrgent || wakeAt > this.options.clock() + 60 * SECOND) notices.push(...(await this.pass(group)).notices);
    }
    return notices;
  }
}

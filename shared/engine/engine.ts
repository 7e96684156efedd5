import { touchesCluster } from '../model/action-traits.ts';
import { UnavailableError } from '../model/errors.ts';
import type { Hint } from '../model/hint.ts';
import { isInForce, isPending, type Lead } from '../model/incident.ts';
import type { Notice } from '../model/notice.ts';
import { hasGroups } from '../model/policy.ts';
import { isNodeScope } from '../model/quarantine.ts';
import { workloads } from '../model/records.ts';
import { SECOND } from '../model/time.ts';
import { moreUrgent, type Urgency } from '../model/urgency.ts';
import { isDue } from '../model/view.ts';
import { type Workload, workloadId } from '../model/workload.ts';
import type { Committed } from './act/commit.ts';
import { writeEvents } from './act/log-and-events.ts';
import { randomId } from './ids.ts';
import { applyClick, isClickId } from './operator/clicks.ts';
import type { EngineOptions } from './options.ts';
import { Crowd } from './pace/crowd.ts';
import { LastLooks } from './pace/last-looks.ts';
import { isNews } from './pace/news.ts';
import { urgencyOfHint, urgencyOfOwner } from './pace/urgency.ts';
import { runPass, type Worker } from './pass.ts';
import { locate } from './read/locate.ts';
import { type Round, RoundReader } from './read/round.ts';
import { lastLooks } from './state/collections.ts';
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

/** What is to be done about a hint. */
export interface Triage {
  readonly urgency: Urgency;
  /** Absent until the cluster has been asked. Empty for a hint that brings no news. */
  readonly leads?: readonly Lead[];
}

/** What has been done to a workload is judged on what is read just then. */
const isBeingFollowed = ({ incidents }: WorkloadState): boolean =>
  incidents.some(({ attempts }) => attempts.some((one) => touchesCluster(one) && (isPending(one) || isInForce(one))));

/** Treats one cluster. Any number of engines may share a table. Any call may be cut short. */
export class Engine {
  private readonly worker: Worker;
  private readonly lastLooks: LastLooks;
  private readonly toldUnseen = new Set<string>();

  constructor(private readonly options: EngineOptions) {
    const sayOnce = this.sayOnce.bind(this);
    const rounds = new RoundReader(options, sayOnce);
    this.worker = { id: randomId(), options, rounds, crowd: new Crowd(options, sayOnce) };
    this.lastLooks = new LastLooks(options);
  }

  /** Asks the cluster nothing. */
  async triage(hint: Hint): Promise<Triage> {
    const [policies, look] = await Promise.all([this.options.policies(), this.lastLooks.of(hint)]);
    const urgency = urgencyOfHint(hint, policies, this.options.cluster);
    if (!look) return { urgency };
    if (!isNews(hint, look, policies)) return { urgency, leads: [] };
    // A pod's labels say which groups it is in, and a controller below a custom owner has to lead the pass to itself.
    if (hint.kind !== 'Pod' || hasGroups(policies)) return { urgency };
    this.worker.rounds.note(look.scope, hint);
    const stored = await workloads.get(this.options.table, workloadId(this.options.cluster.name, look.scope));
    return { urgency: moreUrgent(urgency, stored?.data.urgency), leads: [look.scope] };
  }

  async locate(hint: Hint): Promise<Required<Triage>> {
    const { leads, top } = await locate(this.options, hint);
    for (const lead of leads) this.worker.rounds.note(lead, hint);
    const urgency = urgencyOfHint(hint, await this.options.policies(), this.options.cluster);
    return { leads, urgency: moreUrgent(urgency, urgencyOfOwner(top)) };
  }

  /** The pass that a hint asks for. A large workload that has just had one is woken for it a little later. */
  async answer(scope: Lead): Promise<PassResult> {
    const { table, cluster, clock } = this.options;
    const id = workloadId(cluster.name, scope);
    const stored = scope.through ? undefined : await workloads.get(table, id);
    const wakeAt = stored?.data.hasLastLook ? (await lastLooks.get(table, id))?.data.notBefore : undefined;
    if (!stored || wakeAt === undefined || wakeAt <= clock()) return this.pass(scope);
    if ((stored.wakeAt ?? Infinity) <= wakeAt) return { wakeAt: stored.wakeAt, notices: [] };
    const isPutOff = await table.transact([workloads.put(id, stored.data, stored, { wakeAt })]);
    return isPutOff ? { wakeAt, notices: [] } : this.pass(scope);
  }

  async wake(id: string): Promise<PassResult> {
    const { table, clock } = this.options;
    const stored = await workloads.get(table, isClickId(id) ? await applyClick(table, id, clock()) : id);
    if (stored) return this.pass(stored.data.scope);
    // It would otherwise keep the first place among the routine looks.
    if (await table.get({ collection: lastLooks.name, id })) await table.transact([lastLooks.delete(id)]);
    return { notices: [] };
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

        const end = await runPass(this.worker, state, committed, rounds === 0 && !isBeingFollowed(state));
        spentLease = end.spentLease ?? spentLease;
        if (!end.isComplete) continue;
        this.lastLooks.learn(state.id, state.lastLook);
        return { wakeAt: state.wakeAt, notices: [...notices, ...(await this.refer(end.round))] };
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
      if (isUrgent || wakeAt > this.options.clock() + 60 * SECOND) notices.push(...(await this.answer(group)).notices);
    }
    return notices;
  }
}

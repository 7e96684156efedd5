// Turns hints and wake times into passes: what SQS and the schedule do in AWS.
import type { Engine, Triage } from '../../shared/engine/engine.ts';
import { applyClick, isClickId } from '../../shared/engine/operator/clicks.ts';
import { ROUTINE_REQUESTS_A_MINUTE, routineLooks } from '../../shared/engine/pace/routine-looks.ts';
import { overdueWorkloads, urgencyOfOverdue } from '../../shared/engine/state/overdue.ts';
import { messageOf } from '../../shared/model/errors.ts';
import { type Hint, hintKey, newsKey } from '../../shared/model/hint.ts';
import type { Lead } from '../../shared/model/incident.ts';
import { PAUSES_ID } from '../../shared/model/pause.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';
import { pauses, workloads } from '../../shared/model/records.ts';
import { REQUESTS_PER_SECOND } from '../../shared/model/request-limit.ts';
import { type Clock, MINUTE, SECOND } from '../../shared/model/time.ts';
import type { Urgency } from '../../shared/model/urgency.ts';
import { clusterPrefix, workloadId } from '../../shared/model/workload.ts';
import { type Lane, WorkQueue } from './work-queue.ts';

const MOST_AT_ONCE = 12;
/** Work is ranked only until it starts. So under a low cap little starts at once, and the urgent waits behind little. */
const REQUESTS_FOR_EACH = 20;
/** How much of the allowance for routine looks can be saved up. */
const SAVED_UP_FOR = 2 * SECOND;

export interface DispatcherOptions {
  readonly cluster: string;
  readonly engine: Engine;
  readonly table: Table;
  readonly log: Logger;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly requestsPerSecond?: number;
  onNotices(): void;
}

interface Due {
  readonly id: string;
  /** Present if a hint asks for the pass. */
  readonly lead?: Lead;
  /** So that a failure names the workload and not its id. */
  name?: string;
}

const laneOf = (urgency: Urgency, ordinary: Lane): Lane => (urgency === 'ordinary' ? ordinary : urgency);

export class Dispatcher {
  private readonly hints: WorkQueue<Hint>;
  private readonly lookUps: WorkQueue<Hint>;
  private readonly passes: WorkQueue<Due>;
  private pausesStamp: string | undefined;
  /** The routine looks so far have used their allowance up to this time. */
  private routinePaidUntil = -Infinity;

  constructor(private readonly options: DispatcherOptions) {
    const { engine, log, signal, requestsPerSecond = REQUESTS_PER_SECOND.usual } = options;
    const concurrency = Math.min(MOST_AT_ONCE, Math.ceil(requestsPerSecond / REQUESTS_FOR_EACH));
    const complain = (what: string, error: unknown, failures: number): void => {
      // At the 1st, 2nd, 4th, 8th… failure, so that an outage does not fill the log.
      if (Number.isInteger(Math.log2(failures)))
        log.error(`Could not treat ${what}, and will try again: ${messageOf(error)}`);
    };
    const queueOfHints = (weigh: (hint: Hint) => Promise<Triage>): WorkQueue<Hint> =>
      new WorkQueue({
        ...{ concurrency, signal },
        work: async (hint) => {
          this.follow(hint, await weigh(hint));
        },
        onError: (error, { namespace, name }, failures) => {
          complain(`${namespace}/${name}`, error, failures);
        },
      });
    this.hints = queueOfHints((hint) => engine.triage(hint));
    this.lookUps = queueOfHints((hint) => engine.locate(hint));
    this.passes = new WorkQueue({
      ...{ concurrency, signal },
      work: (due) => this.pass(due),
      onError: (error, { id, name }, failures) => {
        complain(name ?? id, error, failures);
      },
    });
  }

  hint(hint: Hint): void {
    this.hints.add(newsKey(hint), hint);
  }

  /** Starts the passes that are overdue, or all of them if a pause has begun or ended. */
  async tick(): Promise<void> {
    const { table, cluster, clock } = this.options;
    const stamp = (await table.get({ collection: pauses.name, id: PAUSES_ID }))?.stamp;
    if (stamp !== this.pausesStamp) await this.wakeAll();
    this.pausesStamp = stamp;
    for (const due of await overdueWorkloads(table, clock())) {
      // A workload stays overdue until its pass has saved, which is no reason for a second pass.
      if (due.cluster !== cluster || this.passes.has(due.id)) continue;
      this.passes.add(due.id, { id: due.id }, laneOf(await urgencyOfOverdue(table, due.id), 'routine'));
    }
    await this.startRoutineLooks();
  }

  async wakeAll(): Promise<void> {
    const { table, cluster } = this.options;
    for (const { id, wakeAt } of await table.list(workloads.name, clusterPrefix(cluster))) {
      if (wakeAt !== undefined) this.passes.add(id, { id }, laneOf(await urgencyOfOverdue(table, id), 'routine'));
    }
  }

  async drained(): Promise<void> {
    await Promise.all([this.hints, this.lookUps, this.passes].map((queue) => queue.drained()));
  }

  private follow(hint: Hint, { leads, urgency }: Triage): void {
    const lane = laneOf(urgency, 'news');
    if (!leads) this.lookUps.add(hintKey(hint), hint, lane);
    for (const lead of leads ?? []) {
      const id = workloadId(this.options.cluster, lead);
      this.passes.add(id, { id, lead }, lane);
    }
  }

  private async pass(due: Due): Promise<void> {
    const { engine, table, clock } = this.options;
    const { id, lead } = due;
    if (isClickId(id)) {
      // Its incident then asks for a pass.
      await applyClick(table, id, clock());
      return;
    }
    const scope = lead ?? (await workloads.get(table, id))?.data.scope;
    due.name = scope && `${scope.namespace}/${scope.name}`;
    const { notices } = await (lead ? engine.answer(lead) : engine.wake(id));
    if (notices.length > 0) this.options.onNotices();
  }

  private async startRoutineLooks(): Promise<void> {
    const { table, cluster, clock } = this.options;
    const now = clock();
    const perRequest = MINUTE / ROUTINE_REQUESTS_A_MINUTE;
    // A clock that is set back must not stop them.
    const paidUntil = Math.min(Math.max(this.routinePaidUntil, now - SAVED_UP_FOR), now + MINUTE);
    const allowance = (now - paidUntil) / perRequest;
    const { ids, cost } = await routineLooks(table, {
      cluster,
      now,
      allowance,
      isUnderWay: (id) => this.passes.has(id),
    });
    this.routinePaidUntil = paidUntil + cost * perRequest;
    for (const id of ids) this.passes.add(id, { id }, 'routine');
  }
}

// Saves what a pass has changed in memory. Nothing is logged or told until it has been saved.
import { refund, spenderOf } from '../../model/budget.ts';
import { isInForce, spendsBudget } from '../../model/incident.ts';
import type { Notice } from '../../model/notice.ts';
import type { Write } from '../../model/ports/cluster.ts';
import type { Operation } from '../../model/ports/table.ts';
import type { Workload } from '../../model/workload.ts';
import { readAllowance } from '../decide/cluster-state.ts';
import type { WorkloadDecision } from '../decide/decide-workload.ts';
import { announce } from '../incident/announce.ts';
import { trimAttempts } from '../incident/attempt-transitions.ts';
import { mayReopen } from '../incident/open-and-resolve.ts';
import type { AttemptProgress } from '../incident/progress.ts';
import type { EngineOptions } from '../options.ts';
import type { Crowd } from '../pace/crowd.ts';
import { planNextLook } from '../pace/plan-next-look.ts';
import type { Round } from '../read/round.ts';
import { logAndMeasure } from './log-and-events.ts';

/** Every workload of a cluster shares the budget, so losing a race for that alone is no reason to start again. */
export const BUDGET_TRIES = 10;

/** What the saves of a pass leave for its caller. */
export interface Committed {
  /** Already in the outbox, and ready to be delivered. */
  readonly notices: Notice[];
  readonly events: Write[];
}

export class Committer {
  constructor(
    private readonly worker: { readonly options: EngineOptions; readonly crowd: Crowd },
    private readonly round: Round,
    private readonly committed: Committed,
    private readonly decided: Pick<WorkloadDecision, 'decisions' | 'storm'> = { decisions: [], storm: undefined },
  ) {}

  /** Saves the state, with `lease` in place of the one held. An attempt that was taken back has spent nothing. */
  async release(results: readonly AttemptProgress[], lease?: Workload['lease']): Promise<boolean> {
    const { round } = this;
    const { options } = this.worker;
    round.state.workload.lease = lease;
    const owed = results.flatMap(({ attempt, progress }) =>
      progress.is === 'withdrawn' && spendsBudget(attempt) ? [attempt] : [],
    );
    if (owed.length === 0) return this.save([]);
    for (let tries = 0; tries < BUDGET_TRIES; tries++) {
      const allowance = await readAllowance(options, round);
      const budget = owed.reduce(
        (left, { policy, startedAt }) => refund(left, spenderOf(policy, round.view.scope), Date.parse(startedAt)),
        allowance.budget,
      );
      if (await this.save([allowance.leave(budget)])) return true;
      if (await round.state.isStale(options.table)) break;
    }
    return false;
  }

  /** One transaction, together with `also`. False if somebody else changed any of its records first. */
  async save(also: readonly Operation[]): Promise<boolean> {
    const { round, committed, decided } = this;
    const { options, crowd } = this.worker;
    const { state, now } = round;
    for (const incident of state.incidents) announce(round, incident, decided.storm);
    const followed = state.incidents.filter(
      (incident) => mayReopen(incident, now) || incident.attempts.some(isInForce),
    );
    state.workload.incidents = followed.map(({ id }) => id);

    const ourTime = options.clock();
    const { wakeAt, routineAt, lastLook, urgency } = await planNextLook(round, decided.decisions, crowd, ourTime);
    Object.assign(state, { routineAt, lastLook });
    state.workload.urgency = urgency;
    state.incidents.forEach(trimAttempts);
    const operations = [...state.operations(wakeAt, ourTime, options.retention), ...round.memory.marks, ...also];
    if (operations.length > 0 && !(await options.table.transact(operations))) return false;

    state.saved(operations, wakeAt);
    committed.notices.push(...state.notices.splice(0));
    committed.events.push(...logAndMeasure(options, state));
    return true;
  }
}

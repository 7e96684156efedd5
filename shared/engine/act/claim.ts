// One conditional write checks the pause, takes the lease, spends the budget and records each step with its target.
import { overBudget } from '../../guards/over-budget.ts';
import { otherNodeClaimedUntil } from '../../guards/safe-quarantine.ts';
import { TRAITS } from '../../model/action-traits.ts';
import { type Budget, spend, spenderOf } from '../../model/budget.ts';
import { spendsBudget } from '../../model/incident.ts';
import { iso, SECOND } from '../../model/time.ts';
import { readAllowance } from '../decide/cluster-state.ts';
import type { Treatment } from '../decide/decision.ts';
import { randomId } from '../ids.ts';
import type { EngineOptions } from '../options.ts';
import type { Round } from '../read/round.ts';
import { BUDGET_TRIES, type Committer } from './commit.ts';

const LEASE = 60 * SECOND;
/** A write is over within 15 s. The rest allows for two workers' clocks to differ. */
const LAST_WRITE_BEFORE_LEASE_ENDS = 25 * SECOND;

export interface Claim {
  readonly lease: { readonly holder: string; readonly until: string };
  /** By our clock. No write starts after this, so none can outlast the lease. */
  readonly writeBy: number;
}

function afterSpending(
  { policies, view, now }: Round,
  budget: Budget,
  treatments: readonly Treatment[],
): Budget | undefined {
  let left = budget;
  for (const { patient, attempt } of treatments.filter((treatment) => spendsBudget(treatment.attempt))) {
    if (overBudget(left, policies.limits, patient.policy, view.scope, now)) return undefined;
    left = spend(left, spenderOf(patient.policy.name, view.scope), now);
    if (TRAITS[attempt.action].reach !== 'node') continue;
    if (otherNodeClaimedUntil(left, view.scope, now) !== undefined) return undefined;
    left = { ...left, lastNode: { uid: view.scope.uid, at: now } };
  }
  return left;
}

/** Undefined if a pause, the budget or another worker got in first. The lease's holder starts with `workerId`. */
export async function claim(
  options: EngineOptions,
  round: Round,
  treatments: readonly Treatment[],
  { workerId, committer }: { readonly workerId: string; readonly committer: Committer },
): Promise<Claim | undefined> {
  for (let tries = 0; tries < BUDGET_TRIES; tries++) {
    const allowance = await readAllowance(options, round);
    const left = afterSpending(round, allowance.budget, treatments);
    if (allowance.pause || !left) return undefined;
    const leaseEnds = options.clock() + LEASE;
    const lease = { holder: `${workerId}/${randomId()}`, until: iso(leaseEnds) };
    round.state.workload.lease = lease;
    const spending = left === allowance.budget ? [] : [allowance.leave(left)];
    if (await committer.save([allowance.stillUnpaused, ...spending]))
      return { lease, writeBy: leaseEnds - LAST_WRITE_BEFORE_LEASE_ENDS };
    if (await round.state.isStale(options.table)) return undefined;
  }
  return undefined;
}

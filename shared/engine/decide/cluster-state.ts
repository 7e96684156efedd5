// What a decision depends on beyond its own workload: pauses, the budget, a storm and past revisions.
import type { Gates } from '../../guards/guard.ts';
import { type Budget, UNSPENT } from '../../model/budget.ts';
import { kindAndName } from '../../model/kubernetes/meta.ts';
import { pauseCovering, PAUSES_ID } from '../../model/pause.ts';
import { mayRollBack } from '../../model/policy.ts';
import type { Operation } from '../../model/ports/table.ts';
import { pauses } from '../../model/records.ts';
import { isDue } from '../../model/view.ts';
import type { ReadOptions } from '../options.ts';
import type { Round } from '../read/round.ts';
import { budgets } from '../state/collections.ts';
import { seenHealthyRevisions } from '../state/healthy-revisions.ts';
import { readStorm } from './outage-marks.ts';

export interface Allowance extends Pick<Gates, 'pause' | 'budget'> {
  /** Holds only while no pause has been added since this was read. */
  readonly stillUnpaused: Operation;
  /** Holds only while nobody else has spent from the budget. */
  leave(budget: Budget): Operation;
}

export async function readPause(
  { table, clock }: ReadOptions,
  { cluster, view, everyMember }: Round,
): Promise<Pick<Allowance, 'pause' | 'stillUnpaused'>> {
  const stored = await pauses.get(table, PAUSES_ID);
  const parts = everyMember.flatMap(({ ref, owners }) => [ref, ...owners.map((owner) => owner.ref)]).map(kindAndName);
  const where = { cluster: cluster.name, namespace: view.scope.namespace, workload: kindAndName(view.scope), parts };
  return {
    pause: pauseCovering(stored?.data.pauses ?? [], where, clock()),
    stillUnpaused: pauses.unchanged(PAUSES_ID, stored),
  };
}

export async function readAllowance(options: ReadOptions, round: Round): Promise<Allowance> {
  const { name } = round.cluster;
  const [pause, stored] = await Promise.all([readPause(options, round), budgets.get(options.table, name)]);
  return { ...pause, budget: stored?.data ?? UNSPENT, leave: (budget) => budgets.put(name, budget, stored) };
}

export interface ClusterState {
  readonly gates: Gates;
  readonly seenHealthy: ReadonlySet<string>;
  /** Whether the storm count is one that an earlier pass made. */
  readonly isBorrowed?: boolean;
}

/** Reads nothing while no patient is due. */
export async function readClusterState(options: ReadOptions, round: Round): Promise<ClusterState> {
  const due = round.patients.filter(isDue);
  if (due.length === 0) return { gates: { budget: UNSPENT }, seenHealthy: new Set() };
  const needsRevisions = due.some(({ policy }) => mayRollBack(policy));
  const [{ pause, budget }, storm, seenHealthy] = await Promise.all([
    readAllowance(options, round),
    readStorm(options.table, round),
    needsRevisions ? seenHealthyRevisions(options.table, round.cluster.name, round.view) : new Set<string>(),
  ]);
  const gates = { pause, budget, storm: storm.size, outageSeenAt: round.state.outage?.firstSeen };
  return { gates, seenHealthy, isBorrowed: storm.isBorrowed };
}

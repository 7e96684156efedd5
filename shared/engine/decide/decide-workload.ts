import { touchesCluster } from '../../model/action-traits.ts';
import { hasCaughtUp } from '../../model/kubernetes/rollout.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import { followChanges } from '../incident/follow-changes.ts';
import { advanceIncidents, type Case } from '../incident/open-and-resolve.ts';
import { recordDecisions } from '../incident/record-decisions.ts';
import type { ReadOptions } from '../options.ts';
import type { Round } from '../read/round.ts';
import { chooseSteps } from './choose-steps.ts';
import { readClusterState } from './cluster-state.ts';
import type { Decision } from './decision.ts';
import { markOutage } from './outage-marks.ts';
import { chooseSequels, type Sequel } from './sequels.ts';

export interface WorkloadDecision {
  readonly cases: readonly Case[];
  readonly decisions: readonly Decision[];
  readonly sequels: readonly Sequel[];
  readonly storm: number | undefined;
  /** Whether it rests on a read that is older than the pass. Nothing may be done on such a decision. */
  readonly isBorrowed: boolean;
}

/** All that a pass decides, in memory. A real pass, a dry run, `why` and `policies test` differ only after this. */
export async function decideWorkload(options: ReadOptions, round: Round): Promise<WorkloadDecision> {
  const { top, currentRevision, deleted } = round.view;
  const { workload } = round.state;
  if (deleted || (top && hasCaughtUp(top) && workload.rolledBackTo !== currentRevision))
    workload.rolledBackTo = undefined;
  if (deleted) workload.undone = [];

  if (deleted) workload.reverted = undefined;
  followChanges(round);
  if (!isNodeScope(workload.scope)) markOutage(round);
  const cases = advanceIncidents(round);
  const clusterState = await readClusterState(options, round);
  const decisions = chooseSteps(cases, round, clusterState);
  const sequels = await chooseSequels(options, round, decisions);
  recordDecisions(round, decisions);
  const isBorrowed = round.view.isBorrowed === true || clusterState.isBorrowed === true;
  return { cases, decisions, sequels, storm: clusterState.gates.storm, isBorrowed };
}

export const wouldAct = ({ decisions, sequels }: WorkloadDecision): boolean =>
  sequels.length > 0 || decisions.some((decision) => decision.outcome === 'act' && touchesCluster(decision.step));

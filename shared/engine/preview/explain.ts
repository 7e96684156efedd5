import type { Incident, Scope } from '../../model/incident.ts';
import type { KubeObject } from '../../model/kubernetes/meta.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import { signsOf } from '../../model/view.ts';
import { fitsMatch } from '../../policy/find-policy.ts';
import { decideWorkload } from '../decide/decide-workload.ts';
import { remember } from '../incident/remember.ts';
import type { ReadOptions } from '../options.ts';
import { leadFrom } from '../read/locate.ts';
import { matchTargetOf } from '../read/match-policy.ts';
import { OwnerReader, scopeOf } from '../read/owners.ts';
import { type Round, RoundReader } from '../read/round.ts';
import { WorkloadState } from '../state/workload-state.ts';
import { type Prediction, predictionsOf } from './prediction.ts';

export interface Explanation {
  readonly scope: Scope;
  readonly pods: number;
  readonly troubled: number;
  /** The policies whose `match` fits, in order. Which of them owns a pod depends on its symptom and cause. */
  readonly candidates: readonly string[];
  /** As stored, and not as the next pass would leave them. */
  readonly incidents: readonly Incident[];
  readonly verdicts: readonly Prediction[];
}

async function predict(options: ReadOptions, round: Round): Promise<Prediction[]> {
  remember(round);
  const { decisions } = await decideWorkload(options, round);
  return predictionsOf(round, decisions);
}

/** What the next pass would decide for the workload that an object belongs to, from the real state. Saves nothing. */
export async function explain(options: ReadOptions, object: KubeObject): Promise<Explanation> {
  const { table, cluster } = options;
  const reader = new RoundReader(options);
  const owners = await new OwnerReader(cluster.api).chainOf(object);
  const scope = scopeOf(object, owners);
  const state = await WorkloadState.load(table, cluster.name, leadFrom(object, owners));
  const incidents = structuredClone(state.incidents);
  const round = await reader.read(state);
  const verdicts = await predict(options, round);

  for (const group of new Map(round.referrals.map((referral) => [referral.group.uid, referral.group])).values()) {
    const groupState = await WorkloadState.load(table, cluster.name, group);
    incidents.push(...structuredClone(groupState.incidents));
    const groupRound = await reader.read(groupState);
    const all = await predict(options, groupRound);
    verdicts.push(...all.filter(({ name }) => round.referrals.some(({ patient }) => patient.ref.name === name)));
  }

  const members = [
    ...round.view.members,
    ...round.referrals.flatMap(({ group, patient }) => (isNodeScope(group) ? [] : patient)),
  ];
  const fitting = round.policies.policies.filter(
    ({ match, mode }) =>
      mode !== 'off' &&
      members.some((member) => fitsMatch(match, matchTargetOf(member, cluster.name, round.view.namespace))),
  );
  return {
    scope,
    pods: members.filter(({ pod }) => pod).length,
    troubled: members.filter((member) => signsOf(member).length > 0).length,
    candidates: fitting.map(({ name }) => name),
    incidents,
    verdicts,
  };
}

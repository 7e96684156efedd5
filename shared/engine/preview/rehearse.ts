// What a set of policies would do to a cluster as it stands, starting from no state.
import pLimit from 'p-limit';
import { KIND_TRAITS, signsIn } from '../../diagnosis/watched-kinds.ts';
import { stormSize } from '../../guards/storm.ts';
import { touchesCluster } from '../../model/action-traits.ts';
import { spend, spenderOf, UNSPENT } from '../../model/budget.ts';
import { ForbiddenError } from '../../model/errors.ts';
import { WATCHED_KINDS, type WatchedKind } from '../../model/hint.ts';
import type { Lead } from '../../model/incident.ts';
import type { KubeObject } from '../../model/kubernetes/meta.ts';
import type { PolicySet } from '../../model/policy.ts';
import { workloadId } from '../../model/workload.ts';
import { fullSensitivityOf } from '../../policy/opt-in.ts';
import { chooseSteps } from '../decide/choose-steps.ts';
import { markOutage } from '../decide/outage-marks.ts';
import { advanceIncidents } from '../incident/open-and-resolve.ts';
import { clusterTime, type ReadOptions } from '../options.ts';
import { scopesOf } from '../read/locate.ts';
import { OwnerReader } from '../read/owners.ts';
import { type Round, RoundReader } from '../read/round.ts';
import { WorkloadState } from '../state/workload-state.ts';
import { type Prediction, predictionsOf } from './prediction.ts';

const READS_AT_ONCE = 6;

export const NO_STATE: ReadOptions['table'] = {
  get: () => Promise.resolve(undefined),
  list: () => Promise.resolve([]),
  due: () => Promise.resolve([]),
};

/** Decides as if each policy that is not off were enforced, so that the canary and the budget show their effect. */
function enforced(set: PolicySet): PolicySet {
  return { ...set, mode: 'enforce', policies: set.policies.map((policy) => ({ ...policy, mode: 'enforce' })) };
}

/** Decides on rounds that have been read, as one cluster with one budget. Outage causes have waited their minute. */
export function rehearseRounds(rounds: readonly Round[]): Prediction[] {
  rounds.forEach(markOutage);
  const onsets = rounds.flatMap(({ state }) => state.outage?.since ?? []);
  let budget = UNSPENT;
  return rounds.flatMap((round) => {
    const storm = stormSize(onsets, round.policies.limits.stormThreshold);
    const asIfEnforced = { ...round, policies: enforced(round.policies) };
    const clusterState = { gates: { budget, storm, outageSeenAt: 0 }, seenHealthy: new Set<string>() };
    const decisions = chooseSteps(advanceIncidents(round), asIfEnforced, clusterState);
    for (const decision of decisions) {
      if (decision.outcome === 'act' && touchesCluster(decision.step))
        budget = spend(budget, spenderOf(decision.attempt.policy, round.view.scope), round.now);
    }
    return predictionsOf(round, decisions);
  });
}

export async function rehearse(
  reading: Omit<ReadOptions, 'table'>,
  namespace?: string,
  onUnseen?: (refusal: string) => void,
): Promise<Prediction[]> {
  const options = { ...reading, table: NO_STATE };
  const { name, api } = options.cluster;
  const policies = await options.policies();
  const sensitivity = fullSensitivityOf(policies);
  const troubledOf = async (kind: WatchedKind): Promise<KubeObject[]> => {
    const objects = await api.list(kind, { namespace }).catch((error: unknown) => {
      if (KIND_TRAITS[kind].isEssential || !(error instanceof ForbiddenError)) throw error;
      onUnseen?.(error.message);
      return [];
    });
    return objects.filter((object) => signsIn(kind, object, clusterTime(options), sensitivity).length > 0);
  };
  const troubled = (await Promise.all(WATCHED_KINDS.map(troubledOf))).flat();

  const limit = pLimit(READS_AT_ONCE);
  const owners = new OwnerReader(api);
  const found = await limit.map(troubled, (object) => scopesOf(options, object, owners));
  const scopes = new Map<string, Lead>(found.flat().map((scope) => [workloadId(name, scope), scope]));
  const reader = new RoundReader(options);
  const rounds = await limit.map([...scopes.values()], async (scope) =>
    reader.read(await WorkloadState.load(NO_STATE, name, scope)),
  );
  return rehearseRounds(rounds);
}

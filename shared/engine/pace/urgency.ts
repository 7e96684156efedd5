// Which looks go first. A wrong guess changes only the order.
import type { ClusterBounds } from '../../guards/guard.ts';
import type { Hint } from '../../model/hint.ts';
import type { Controller } from '../../model/kubernetes/controller.ts';
import { podsWanted } from '../../model/kubernetes/rollout.ts';
import type { Policy, PolicySet } from '../../model/policy.ts';
import type { Urgency } from '../../model/urgency.ts';
import { fitsPlace } from '../../policy/find-policy.ts';
import { effectiveMode } from '../../policy/mode.ts';
import type { Decision } from '../decide/decision.ts';
import { onlyNotifies } from '../decide/ladder.ts';
import { PASSING_HOLDS } from '../incident/record-decisions.ts';
import type { Round } from '../read/round.ts';

const acts = (policy: Policy, policies: PolicySet, { maxMode }: ClusterBounds): boolean =>
  !onlyNotifies(policy) && effectiveMode(policies, policy, maxMode) === 'enforce';

/** By the little that a hint says, before anything has been read. */
export function urgencyOfHint({ namespace, status }: Hint, policies: PolicySet, cluster: ClusterBounds): Urgency {
  const mayBeDue = ({ match, when }: Policy): boolean =>
    fitsPlace(match, cluster.name, namespace) &&
    (when.symptom?.some((symptom) => symptom === status?.symptom) ?? true) &&
    (status?.restarts ?? 0) >= (when.restarts ?? 0);
  const isActing = status && policies.policies.some((policy) => acts(policy, policies, cluster) && mayBeDue(policy));
  return isActing ? 'acting' : 'ordinary';
}

/** By the top owner's own count, before its pods have been read. */
export function urgencyOfOwner(top: Controller | undefined): Urgency {
  const ready = top?.status?.readyReplicas ?? top?.status?.numberReady ?? 0;
  return (podsWanted(top) ?? 0) > 0 && ready === 0 ? 'down' : 'ordinary';
}

/** For the workload's next look. Undefined stands for ordinary. */
export function urgencyAfter(round: Round, decisions: readonly Decision[]): Urgency | undefined {
  const { patients, policies, cluster, health } = round;
  const isComing = patients.some(({ policy, dueness }) => policy && !dueness.due && acts(policy, policies, cluster));
  const isUnderWay = decisions.some(
    (decision) =>
      ['act', 'treated'].includes(decision.outcome) ||
      (decision.outcome === 'held' && PASSING_HOLDS.includes(decision.hold.code)),
  );
  if (isComing || isUnderWay) return 'acting';
  return health.impact === 'down' ? 'down' : undefined;
}

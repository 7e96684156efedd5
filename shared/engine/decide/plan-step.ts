// One step for one patient: what the guards say, and then what the action would do.
import type { Plan } from '../../actions/action.ts';
import { actions } from '../../actions/index.ts';
import { firstHold } from '../../guards/index.ts';
import { forceIsUnsafe } from '../../guards/stateful.ts';
import type { Hold, HoldCode } from '../../model/hold.ts';
import type { Incident } from '../../model/incident.ts';
import type { Step } from '../../model/policy.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import type { DuePatient } from '../../model/view.ts';
import { isNodesVictim } from '../read/other-nodes.ts';
import type { Round } from '../read/round.ts';
import type { ClusterState } from './cluster-state.ts';

export function planFor(
  step: Step,
  patient: DuePatient,
  incident: Incident,
  round: Round,
  around: ClusterState,
): Plan | Hold {
  const { now, cluster, policies, state } = round;
  const view = { ...round.view, members: round.everyMember };
  const action = actions[step.action];
  const situation = { patient, view, step, now, incident, incidents: state.incidents, seenHealthy: around.seenHealthy };
  const { gates } = around;
  const hold = firstHold({
    ...situation,
    action,
    cluster,
    gates,
    limits: policies.limits,
    workload: state.workload,
  });
  if (hold) return hold;
  const gentleBy = guardAgainstForce(patient, step);
  if (gentleBy === undefined) return action.plan(situation);
  const plan = action.plan({ ...situation, step: { ...step, force: false } });
  return 'code' in plan ? plan : { ...plan, description: `${plan.description} without force (guard: ${gentleBy})` };
}

/** A container that works gets its grace period, in which to finish what it is doing. */
function guardAgainstForce(patient: DuePatient, step: Step): HoldCode | undefined {
  if (forceIsUnsafe(patient, step)) return 'stateful';
  const isAtWork = patient.work !== undefined && patient.work.stage !== 'starting';
  return step.force && isAtWork && !step.allow.includes('still-working') ? 'still-working' : undefined;
}

/** In a workload's own incident, a step for its pod's node stands for what is then done about that pod. */
export function stepFor(step: Step, patient: DuePatient, { view }: Round): Step {
  const { forEachPod } = actions[step.action];
  return forEachPod && !isNodeScope(view.scope) && isNodesVictim(patient)
    ? { ...step, action: forEachPod, partOf: step.action, approval: undefined }
    : step;
}

/** Whether the hold would last, while the ladder has a better answer than waiting. */
export function isDeadEnd({ code }: Hold, step: Step, { policy: { then }, diagnosis }: DuePatient): boolean {
  const next = then[then.indexOf(step) + 1];
  // A resize is the same fix by other means, where Git owns the template.
  const leadsToResize =
    diagnosis.edit?.name === 'memory' &&
    step.fixes.includes('memory') &&
    next !== undefined &&
    actions[next.action].kind === 'resize';
  return code === 'at-maximum' || (code === 'gitops' && leadsToResize);
}

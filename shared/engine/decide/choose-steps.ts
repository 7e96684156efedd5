// What to do about each due patient. Pure but for the attempts that it adds to the incident in memory.
import { actions } from '../../actions/index.ts';
import { invalidAnnotation, optedOut } from '../../guards/opted-out.ts';
import { touchesCluster } from '../../model/action-traits.ts';
import { spend, spenderOf } from '../../model/budget.ts';
import { type Attempt, type Incident, isInForce, isPending } from '../../model/incident.ts';
import { isReady } from '../../model/kubernetes/pod.ts';
import { ordinalOf, startsInOrder } from '../../model/kubernetes/stateful-set.ts';
import type { Step } from '../../model/policy.ts';
import { iso } from '../../model/time.ts';
import { type DuePatient, jobOf, statefulSetOf } from '../../model/view.ts';
import { effectiveMode } from '../../policy/mode.ts';
import { randomId } from '../ids.ts';
import { startAttempt, useUpStep } from '../incident/attempt-transitions.ts';
import type { Case } from '../incident/open-and-resolve.ts';
import type { Round } from '../read/round.ts';
import { approvalHold, approvalKey } from './approval.ts';
import type { ClusterState } from './cluster-state.ts';
import type { Decision } from './decision.ts';
import { onlyNotifies, stepsInPlay } from './ladder.ts';
import { isDeadEnd, planFor, stepFor } from './plan-step.ts';

/** So that one claim's writes fit well inside its lease. The rest follow in the next pass, at once. */
export const MOST_CLAIMED = 10;

/** The attempt that a containing step has already made on the patient's Job or pod. */
function earlierAttempt(step: Step, patient: DuePatient, { attempts, retriedAt = '' }: Incident): Attempt | undefined {
  if (actions[step.action].kind !== 'contain') return undefined;
  const uid = (actions[step.action].reach === 'job' ? jobOf(patient)?.metadata : patient.ref)?.uid;
  return attempts.findLast(
    (attempt) =>
      attempt.action === step.action &&
      attempt.target.uid === uid &&
      attempt.state !== 'moot' &&
      (isPending(attempt) || attempt.startedAt > retriedAt),
  );
}

function decideOne(patient: DuePatient, incident: Incident, round: Round, around: ClusterState): Decision {
  const about = { incident, patient };
  const { policy } = patient;
  const steps = stepsInPlay(policy, incident).map((step) => stepFor(step, patient, round));
  const untried = steps.filter((step) => !earlierAttempt(step, patient, incident));
  const [first, ...others] = untried.map((step) => ({ step, plan: planFor(step, patient, incident, round, around) }));
  if (!first) {
    const hold = optedOut(about) ?? invalidAnnotation(about);
    if (hold) return { ...about, outcome: 'held', hold };
    if (onlyNotifies(policy)) return { ...about, outcome: 'notify-only' };
    const isTreated = steps.some((step) => earlierAttempt(step, patient, incident)?.state !== 'failed');
    return { ...about, outcome: isTreated ? 'treated' : 'used-up' };
  }

  const { step, plan } = [first, ...others].find((option) => !('code' in option.plan)) ?? first;
  if ('code' in plan && isDeadEnd(plan, step, patient)) {
    useUpStep(round, incident, { policy: policy.name, action: step.action }, plan);
    return decideOne(patient, incident, round, around);
  }
  if ('code' in plan) return { ...about, outcome: 'held', hold: plan, step };
  if (effectiveMode(round.policies, policy, round.cluster.maxMode) !== 'enforce') {
    return {
      ...about,
      outcome: 'would-act',
      step,
      description: plan.description + (step.approval ? ', once approved' : ''),
    };
  }
  const key = step.approval && approvalKey(step, patient, plan);
  const hold = key && approvalHold(key, incident, plan, round);
  if (hold) {
    const asks = { key, description: plan.description, isOnePod: actions[step.action].kind === 'remove' };
    return { ...about, outcome: 'held', hold, step, ...(hold.code === 'awaiting-approval' && { asks }) };
  }
  const attempt: Attempt = {
    id: randomId(),
    policy: policy.name,
    action: step.action,
    partOf: step.partOf,
    approval: step.approval && incident.approval?.id,
    cause: patient.diagnosis.cause,
    state: 'acting',
    startedAt: iso(round.now),
    related: [],
    ...plan,
  };
  return { ...about, outcome: 'act', step, attempt };
}

/** A set that starts its pods in order is mended from the lowest ordinal up. Any other goes down, as its updates do. */
function byControllersOrder(a: DuePatient, b: DuePatient): number {
  const set = statefulSetOf(a);
  if (!set || set.metadata.uid !== statefulSetOf(b)?.metadata.uid) return 0;
  const ascending = ordinalOf(a.ref.name) - ordinalOf(b.ref.name);
  if (startsInOrder(set)) return ascending;
  return a.work && b.work ? -ascending : 0;
}

/** An interrupted target first, then the pods that are furthest gone. */
function inOrderOfNeed(due: readonly DuePatient[], unfinished: string | undefined): DuePatient[] {
  const isUnfinished = (patient: DuePatient): number => Number(patient.ref.uid === unfinished);
  const isWorking = ({ work }: DuePatient): number => Number(work !== undefined);
  const isServing = ({ pod }: DuePatient): number => Number(pod !== undefined && isReady(pod));
  return due.toSorted(
    (a, b) =>
      isUnfinished(b) - isUnfinished(a) ||
      isWorking(a) - isWorking(b) ||
      byControllersOrder(a, b) ||
      isServing(a) - isServing(b) ||
      b.diagnosis.restarts - a.diagnosis.restarts ||
      a.diagnosis.since - b.diagnosis.since ||
      a.ref.name.localeCompare(b.ref.name),
  );
}

/** A pod from before a fix stays until the fix's own pods are Ready, and only those show what is to be done. */
const awaitsFix = ({ revision, policy }: DuePatient, { attempts }: Incident, { view }: Round): boolean =>
  revision !== view.currentRevision &&
  attempts.some(
    (attempt) =>
      attempt.original &&
      attempt.policy === policy.name &&
      attempt.revision === view.currentRevision &&
      isInForce(attempt),
  );

export function chooseSteps(cases: readonly Case[], round: Round, clusterState: ClusterState): Decision[] {
  const decisions: Decision[] = [];
  let around = clusterState;
  let claimed = 0;
  for (const { incident, due } of cases) {
    for (const patient of inOrderOfNeed(
      due.filter((one) => !awaitsFix(one, incident, round)),
      round.state.workload.unfinished,
    )) {
      if (claimed >= MOST_CLAIMED) break;
      const decision = decideOne(patient, incident, round, around);
      decisions.push(decision);
      if (decision.outcome !== 'act') continue;
      // The guards of the patients that follow must see this attempt, and what it spends.
      claimed += 1;
      startAttempt(incident, decision.attempt);
      if (!touchesCluster(decision.step)) continue;
      const budget = spend(around.gates.budget, spenderOf(patient.policy.name, round.view.scope), round.now);
      around = { ...around, gates: { ...around.gates, budget } };
    }
  }
  return decisions;
}

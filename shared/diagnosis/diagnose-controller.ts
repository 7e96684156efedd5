// Why a workload lacks pods or does not finish its rollout, and why a CronJob starts no runs.
import type { ControllerObservation, Diagnosis, EvidenceLine, Relatives, Trouble } from '../model/diagnosis.ts';
import type { Controller } from '../model/kubernetes/controller.ts';
import { conditionOf, isChildOf } from '../model/kubernetes/meta.ts';
import { podsWanted } from '../model/kubernetes/rollout.ts';
import { formatDuration, iso, MINUTE, SECOND } from '../model/time.ts';
import { secretValuesOf } from '../redaction/object.ts';
import { cannotCreatePods } from './causes/refusal.ts';
import { conclude, targetOf } from './conclude.ts';
import { latest, timeOf } from './containers.ts';
import { bounded, type EventFacts, eventLine, happeningsOf } from './events.ts';
import { line, type RuleResult } from './rule.ts';
import { refusalOf, replicaSetSuspicions } from './suspicions.ts';

/** A controller that is refused tries again within 17 minutes, and the Event can be held back for five more. */
const REFUSAL_GOES_STALE = 25 * MINUTE;
/** These come from a race with a pod or a namespace that is on its way out. */
const NO_REFUSAL = /already exists|because it is being terminated/;

/** The controller that asks for the pods: for a Deployment, the newest of its ReplicaSets that is refused. */
export function refusedAmong(controller: Controller, { replicaSets }: Relatives, now: number): Controller | undefined {
  const own = replicaSets.filter((set) => isChildOf(controller, set));
  if (own.length === 0) return controller;
  const numberOf = ({ metadata }: Controller): number =>
    Number(metadata.annotations?.['deployment.kubernetes.io/revision']);
  return own.filter((set) => replicaSetSuspicions(set, now).length > 0).sort((a, b) => numberOf(b) - numberOf(a))[0];
}

const refusalsIn = (happenings: readonly EventFacts[]): EventFacts[] =>
  happenings.filter(({ reason, message }) => reason === 'FailedCreate' && !NO_REFUSAL.test(message));

/** What was said, and since when it has been so. Undefined if the last refusal is old, or a pod has been made since. */
function standingRefusal(
  { controller, events, relatives }: ControllerObservation,
  { since }: Trouble,
  now: number,
): { said: EvidenceLine; since: number } | undefined {
  const asking = refusedAmong(controller, relatives, now);
  if (!asking) return undefined;
  const happenings = happeningsOf(events);
  const refusals = refusalsIn(happenings);
  const [newest] = refusals;
  // The condition keeps the first refusal's words, also when the reason has changed since.
  const condition = refusalOf(asking);
  if (condition) {
    return { said: newest ? eventLine(newest) : { source: 'status', text: bounded(condition.message) }, since };
  }

  const pods = relatives.pods.filter((pod) => isChildOf(asking, pod));
  const made = latest(
    happenings.find(({ reason, message }) => reason === 'SuccessfulCreate' && !message.includes('Claim'))?.last,
    ...pods.map(({ metadata }) => timeOf(metadata.creationTimestamp)),
  );
  if (!newest || newest.last < (made ?? 0) || now - newest.last > REFUSAL_GOES_STALE) return undefined;
  const first = Math.min(...refusals.filter(({ last }) => last >= (made ?? 0)).map(({ first }) => first));
  return { said: eventLine(newest), since: Math.max(since, first, made ?? 0) };
}

function rolloutStalled(deployment: Controller): RuleResult {
  const { spec, status } = deployment;
  const deadline = formatDuration((spec?.progressDeadlineSeconds ?? 600) * SECOND);
  const counts = `${status?.updatedReplicas ?? 0} of ${podsWanted(deployment) ?? 0} pods are of the new revision`;
  return {
    cause: 'rollout-stalled',
    summary: `The rollout has made no progress for ${deadline}: ${counts}.`,
    evidence: [line('status', bounded(conditionOf(deployment, 'Progressing')?.message))],
  };
}

function scheduleMissed({ controller, events }: ControllerObservation, { since }: Trouble): RuleResult {
  const warning = happeningsOf(events).find((event) => event.warning && event.last >= since);
  const { namespace } = controller.metadata;
  const refusal =
    warning?.reason === 'FailedCreate'
      ? cannotCreatePods(eventLine(warning), { kind: 'CronJob', namespace })
      : undefined;
  return {
    cause: 'schedule-missed',
    summary: `The CronJob has started no run since the one that was due at ${iso(since)}${refusal ? ', because its Jobs are refused' : ''}.`,
    evidence: [warning && eventLine(warning), line('spec', `schedule: ${controller.spec?.schedule ?? ''}`)],
    blame: refusal?.blame,
    step: refusal?.step,
  };
}

export function diagnoseController(
  observation: ControllerObservation,
  suspicion: Trouble,
  now: number,
): Diagnosis | undefined {
  const { controller } = observation;
  const { kind = '', metadata } = controller;
  const by = (trouble: Trouble, verdict: RuleResult): Diagnosis =>
    conclude(trouble, verdict, targetOf(controller), secretValuesOf([controller]), now);
  if (suspicion.symptom === 'no-pods') {
    const refusal = standingRefusal(observation, suspicion, now);
    const verdict = refusal && cannotCreatePods(refusal.said, { kind, namespace: metadata.namespace });
    return verdict && by({ ...suspicion, since: refusal.since }, verdict);
  }
  if (kind !== 'CronJob') return by(suspicion, rolloutStalled(controller));
  // Whether the run that it waits for is hung is for that Job's own diagnosis to say.
  return suspicion.waiting ? undefined : by(suspicion, scheduleMissed(observation, suspicion));
}

/** A late rollout or schedule is reported only where nothing else is found. What is only left over explains nothing. */
export const isLastResort = ({ cause }: Pick<Diagnosis, 'cause'>): boolean =>
  cause === 'rollout-stalled' || cause === 'schedule-missed';

export const explainsDelay = (diagnosis: Pick<Diagnosis, 'cause' | 'symptom'>): boolean =>
  !isLastResort(diagnosis) && diagnosis.symptom !== 'failed' && diagnosis.symptom !== 'job-failed';

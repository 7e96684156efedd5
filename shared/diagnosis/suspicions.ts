// Signs of the opt-in symptoms, by status alone. Each gives reason to look: only a diagnosis says whether it is trouble.
import { ANNOTATIONS } from '../model/annotations.ts';
import type { Symptom, Trouble } from '../model/diagnosis.ts';
import { type Controller, type Job, jobResult, otherManagerOf } from '../model/kubernetes/controller.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { type Condition, conditionOf, ownerOf } from '../model/kubernetes/meta.ts';
import { isFinished, isReady, type Pod } from '../model/kubernetes/pod.ts';
import { hasCaughtUp, podsWanted } from '../model/kubernetes/rollout.ts';
import { startsInOrder } from '../model/kubernetes/stateful-set.ts';
import { DAY, MINUTE } from '../model/time.ts';
import { containersOf, isBatch, lastExitOf, latest, type PodContainer, timeOf } from './containers.ts';
import { isBetweenCrashes } from './impact.ts';
import { recurringCrash } from './recurring.ts';
import { failureOf, isRunOfCronJob, LONG_JOB } from './runs.ts';
import { missedRunsOf, waitsForItsRun } from './schedule.ts';
import type { Sensitivity } from './sensitivity.ts';
import { isKept, podTroubles } from './trouble.ts';

export const LONG_INIT = 30 * MINUTE;
export const FAILURE_MATTERS_FOR = DAY;

const sign = (symptom: Symptom, since: number, waiting = false): Trouble => ({
  symptom,
  container: null,
  since,
  restarts: 0,
  waiting,
});

/** Schedulers such as Airflow report an ordinary failure of their own pods, but seldom tell an OOM kill from one. */
function killedRunOnce(pod: Pod, containers: readonly PodContainer[], now: number): Trouble[] {
  if (pod.spec?.restartPolicy !== 'Never' || builtInKind(ownerOf(pod) ?? {}) === 'Job') return [];
  const killed = containers.find(({ status }) => status.state?.terminated?.reason === 'OOMKilled');
  const exit = killed?.status.state?.terminated;
  const since = timeOf(exit?.finishedAt);
  if (!killed || since === undefined || now - since >= FAILURE_MATTERS_FOR) return [];
  return [{ ...sign('job-failed', since), container: killed.name, exitCode: exit?.exitCode }];
}

function longInit(pod: Pod, containers: readonly PodContainer[], now: number, limit: number): Trouble[] {
  const init = containers.find(({ role, status }) => role === 'init' && status.state?.running);
  const since = timeOf(init?.status.state?.running?.startedAt);
  if (isBatch(pod) || isFinished(pod) || isReady(pod) || !init || since === undefined || now - since < limit) return [];
  return [{ ...sign('overdue', since), container: init.name, restarts: init.status.restartCount ?? 0 }];
}

/** A failed run, a container that has not yet outlasted the run that crashed, and an init container that may only wait. */
function earlySigns(pod: Pod, containers: readonly PodContainer[], now: number): Trouble[] {
  return containers.flatMap((container) => {
    const { name, role, status } = container;
    const exit = lastExitOf(status);
    const about = { container: name, restarts: status.restartCount ?? 0, exitCode: exit?.exitCode };
    const endedAt = timeOf(exit?.finishedAt) ?? now;
    if (pod.status?.phase === 'Failed')
      return exit?.exitCode && now - endedAt < FAILURE_MATTERS_FOR ? { ...sign('job-failed', endedAt), ...about } : [];
    const startedAt = timeOf(status.state?.running?.startedAt);
    if (role === 'init') return startedAt === undefined ? [] : { ...sign('not-starting', startedAt, true), ...about };
    return isBetweenCrashes(container, now) ? { ...sign('crash-loop', endedAt), ...about } : [];
  });
}

export function podSuspicions(pod: Pod, now: number, sensitivity: Sensitivity): Trouble[] {
  if (isKept(pod) || pod.metadata.deletionTimestamp !== undefined) return [];
  const containers = containersOf(pod);
  const early = sensitivity.isEager && podTroubles(pod, now).length === 0 ? earlySigns(pod, containers, now) : [];
  if (pod.status?.phase === 'Failed') return [...killedRunOnce(pod, containers, now), ...early].slice(0, 1);
  return [
    ...early,
    ...containers.flatMap((container) => recurringCrash(pod, container, now, sensitivity) ?? []),
    ...longInit(pod, containers, now, Math.min(LONG_INIT, sensitivity.overdueAfter ?? Infinity)),
  ];
}

/** A Job that has failed lately, or that has been running for long enough to be hung. */
export function jobSuspicions(job: Job, now: number, { overdueAfter = Infinity }: Sensitivity): Trouble[] {
  const { metadata, spec, status } = job;
  if (isKept(job) || metadata.deletionTimestamp !== undefined) return [];
  const failedAt = timeOf(failureOf(job)?.lastTransitionTime);
  const isRunAgain = metadata.annotations?.[ANNOTATIONS.rerun] !== undefined;
  if (failedAt !== undefined)
    return now - failedAt < FAILURE_MATTERS_FOR && !isRunAgain ? [sign('job-failed', failedAt)] : [];

  const since = timeOf(status?.startTime);
  if (since === undefined || jobResult(job) || !status?.active || spec?.suspend || otherManagerOf(job)) return [];
  return now - since >= Math.min(isRunOfCronJob(job) ? LONG_JOB : Infinity, overdueAfter)
    ? [sign('overdue', since)]
    : [];
}

export function cronJobSuspicions(cronJob: Controller, now: number): Trouble[] {
  const missed = missedRunsOf(cronJob);
  if (!missed || now < missed.twiceAt || cronJob.metadata.deletionTimestamp !== undefined) return [];
  const scheduled = timeOf(cronJob.status?.lastScheduleTime) ?? missed.first;
  return [waitsForItsRun(cronJob) ? sign('overdue', scheduled, true) : sign('overdue', missed.first)];
}

/** What a ReplicaSet or a ReplicationController says of a refusal, and a Deployment repeats. */
export function refusalOf(controller: Controller): Condition | undefined {
  const condition = conditionOf(controller, 'ReplicaFailure');
  return condition?.status === 'True' && condition.reason !== 'FailedDelete' ? condition : undefined;
}

const isWanted = (controller: Controller): boolean =>
  controller.metadata.deletionTimestamp === undefined &&
  controller.status !== undefined &&
  podsWanted(controller) !== 0;

const hasFewer = (controller: Controller, pods = 0): boolean => pods < (podsWanted(controller) ?? 0);

export function replicaSetSuspicions(set: Controller, now: number): Trouble[] {
  const refusal = refusalOf(set);
  if (!refusal || !isWanted(set) || !hasFewer(set, set.status?.replicas)) return [];
  return [sign('no-pods', timeOf(refusal.lastTransitionTime) ?? now, true)];
}

export function deploymentSuspicions(deployment: Controller, now: number): Trouble[] {
  const { spec, status } = deployment;
  if (!isWanted(deployment)) return [];
  const [refusal, progress] = [refusalOf(deployment), conditionOf(deployment, 'Progressing')];
  const lacksNewPods = !spec?.paused && hasFewer(deployment, status?.updatedReplicas);
  const found: Trouble[] = [];
  if (refusal && (lacksNewPods || hasFewer(deployment, status?.replicas))) {
    // A rollout that has no room to surge is refused all the way, and still gets there.
    const movedAt = progress?.reason === 'ReplicaSetUpdated' ? timeOf(progress.lastUpdateTime) : undefined;
    found.push(sign('no-pods', latest(timeOf(refusal.lastTransitionTime), movedAt) ?? now, true));
  }
  if (progress?.reason === 'ProgressDeadlineExceeded' && !spec?.paused && hasCaughtUp(deployment)) {
    found.push(sign('overdue', timeOf(progress.lastUpdateTime) ?? timeOf(progress.lastTransitionTime) ?? now));
  }
  return found;
}

/** Only Events tell of a refusal to these two kinds, and status does not say since when a pod has been missing. */
const lacksPod = ({ metadata }: Controller, now: number): Trouble[] => [
  sign('no-pods', timeOf(metadata.creationTimestamp) ?? now, true),
];

export function statefulSetSuspicions(set: Controller, now: number): Trouble[] {
  const { replicas = 0, readyReplicas = 0, availableReplicas = readyReplicas } = set.status ?? {};
  const waitsForEarlierPod = startsInOrder(set) && availableReplicas < replicas;
  return isWanted(set) && hasFewer(set, replicas) && !waitsForEarlierPod ? lacksPod(set, now) : [];
}

export function daemonSetSuspicions(set: Controller, now: number): Trouble[] {
  const { currentNumberScheduled, updatedNumberScheduled, numberUnavailable } = set.status ?? {};
  if (set.metadata.deletionTimestamp !== undefined || set.status === undefined) return [];
  const isRolling = set.spec?.updateStrategy?.type !== 'OnDelete' && hasFewer(set, updatedNumberScheduled);
  const cannotSurge = isRolling && !numberUnavailable;
  return hasFewer(set, currentNumberScheduled) || cannotSurge ? lacksPod(set, now) : [];
}

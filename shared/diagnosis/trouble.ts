// Triage by status alone. It runs on every change of every pod, so it reads no Events and matches no logs.
import { ANNOTATIONS } from '../model/annotations.ts';
import type { Symptom, Trouble } from '../model/diagnosis.ts';
import { type Job, jobResult, otherManagerOf } from '../model/kubernetes/controller.ts';
import { conditionOf, type KubeObject } from '../model/kubernetes/meta.ts';
import { isFinished, isReady, type Pod } from '../model/kubernetes/pod.ts';
import { MINUTE } from '../model/time.ts';
import {
  conditionSince,
  containersOf,
  isBatch,
  isDone,
  lastExitOf,
  latest,
  type PodContainer,
  timeOf,
  turnOf,
} from './containers.ts';
import { isCrashLooping, loopingSince } from './crash-loop.ts';
import { heldOpenBySidecars } from './sidecars.ts';

const PULL_ERRORS =
  /^(?:ErrImage|ImagePullBackOff|ImageInspectError|InvalidImageName|RegistryUnavailable|SignatureValidationFailed)/;
const CREATE_ERRORS = /^(?:CreateContainer|PreCreateHookError)/;
const START_ERRORS = /^(?:RunContainerError|P(?:re|ost)StartHookError)/;
/** `status.reason` of a pod that its node stopped. */
const STOPPED_BY_NODE = /^(?:Evicted|Preempting|Shutdown|NodeShutdown|Terminated|NodeLost)$/;

/** Work that has kept a pod unready for this long is worth a look: its node may be lost, or its wait endless. */
const LONG_WORK = 10 * MINUTE;

export const isKept = ({ metadata }: KubeObject): boolean => metadata.annotations?.[ANNOTATIONS.evidence] !== undefined;

function trouble(symptom: Symptom, since: number, waiting: boolean, container?: PodContainer): Trouble {
  const exitCode = container && lastExitOf(container.status)?.exitCode;
  return {
    symptom,
    container: container?.name ?? null,
    since,
    restarts: container?.status.restartCount ?? 0,
    ...(exitCode !== undefined && { exitCode }),
    waiting,
  };
}

const unreadySince = (pod: Pod, container: PodContainer | undefined, now: number): number =>
  latest(conditionSince(pod, 'Ready', 'False'), turnOf(pod, container)) ?? now;

function finishedTroubles(pod: Pod, now: number): Trouble[] {
  const failed = pod.status?.phase === 'Failed';
  const reason = pod.status?.reason ?? '';
  const disruption = conditionOf(pod, 'DisruptionTarget');
  const stopped =
    STOPPED_BY_NODE.test(reason) || (disruption?.status === 'True' && disruption.reason === 'TerminationByKubelet');
  // A service that exits 0 when its node stops it can end as Succeeded. Batch work that ends, either way, is not stuck.
  const ordinary = isBatch(pod)
    ? !failed || (!stopped && (reason === '' || reason === 'DeadlineExceeded'))
    : !failed && !stopped;
  if (ordinary) return [];
  const since = conditionSince(pod, 'DisruptionTarget', 'True') ?? unreadySince(pod, undefined, now);
  return [trouble('failed', since, !stopped)];
}

function containerTrouble(pod: Pod, container: PodContainer, now: number): Trouble | undefined {
  const reason = container.status.state?.waiting?.reason ?? '';
  if (PULL_ERRORS.test(reason)) return trouble('image-pull', unreadySince(pod, container, now), false, container);
  if (CREATE_ERRORS.test(reason)) return trouble('not-starting', unreadySince(pod, container, now), false, container);
  if (!isCrashLooping(pod, container, now)) return undefined;
  return trouble('crash-loop', loopingSince(pod, container, now), false, container);
}

/** The container whose work, rather than any fault, keeps a pod unready: a running init container, or a Job's. */
export function containerAtWork(pod: Pod, containers: readonly PodContainer[]): PodContainer | undefined {
  const init = containers.find(({ role, status }) => role === 'init' && status.state?.running);
  if (init || !isBatch(pod)) return init;
  const left = containers.filter((container) => container.role === 'main' && !isDone(pod, container));
  return left.every(({ status }) => status.state?.running) ? left[0] : undefined;
}

/** Before that, whatever holds it up is the pod's as a whole. */
const wasTried = ({ status }: PodContainer): boolean =>
  (status.state?.running ?? lastExitOf(status)) !== undefined || START_ERRORS.test(status.state?.waiting?.reason ?? '');

function waitingTrouble(pod: Pod, containers: readonly PodContainer[], now: number): Trouble | undefined {
  if (!pod.spec?.nodeName && containers.length === 0) {
    // Kueue holds pods in its queue with a gate, as it holds Jobs by suspending them.
    if (pod.spec?.schedulingGates?.some(({ name }) => name?.startsWith('kueue.x-k8s.io/'))) return undefined;
    return trouble('not-starting', conditionSince(pod, 'PodScheduled', 'False') ?? turnOf(pod, undefined) ?? now, true);
  }

  const held = heldOpenBySidecars(pod, containers, now);
  if (held) {
    const exits = held.work.map(({ status }) => status.state?.terminated);
    const since = latest(...exits.map((exit) => timeOf(exit?.finishedAt))) ?? unreadySince(pod, undefined, now);
    const exitCode = exits.find((exit) => exit?.exitCode)?.exitCode ?? 0;
    return { ...trouble('job-stalled', since, true, held.sidecars[0]), exitCode };
  }

  const unready = containers.find((container) => !container.status.ready && !isDone(pod, container));
  const since = unreadySince(pod, unready, now);
  // When a node goes silent, its pods are marked unready while their containers still read as ready.
  const markedUnready = containers.length > 0 && containers.every(({ status }) => status.ready);
  if (!markedUnready && containerAtWork(pod, containers) && now - since < LONG_WORK) return undefined;
  return trouble('not-starting', since, true, unready && wasTried(unready) ? unready : undefined);
}

/** What status shows to be wrong, worst first: one trouble for each troubled container, or one for the pod. */
export function podTroubles(pod: Pod, now: number): Trouble[] {
  if (isKept(pod)) return [];
  // This is the end of the grace period, not its start.
  const deadline = timeOf(pod.metadata.deletionTimestamp);
  if (deadline !== undefined) return now < deadline ? [] : [trouble('terminating', deadline, true)];
  if (isFinished(pod)) return finishedTroubles(pod, now);
  // A manifest that was never applied has no status to judge.
  if (!pod.status?.phase && !pod.status?.conditions && !pod.status?.containerStatuses) return [];

  const containers = containersOf(pod);
  const troubles = containers.flatMap((container) => containerTrouble(pod, container, now) ?? []);
  // A container that cannot start at all often makes its neighbours crash.
  const rank = ({ symptom }: Trouble): number => (symptom === 'crash-loop' ? 1 : 0);
  if (troubles.length > 0) return troubles.sort((a, b) => rank(a) - rank(b) || b.restarts - a.restarts);

  const allReady = containers.length > 0 && containers.every(({ status }) => status.ready);
  if (isReady(pod) || (allReady && !conditionOf(pod, 'Ready'))) return [];
  const waiting = waitingTrouble(pod, containers, now);
  return waiting ? [waiting] : [];
}

/** A Job that should have a pod and has none. Only its Events tell a refusal from the pause between two tries. */
export function jobTrouble(job: Job, now: number): Trouble | undefined {
  const { metadata, spec, status } = job;
  if (!status || isKept(job) || metadata.deletionTimestamp || jobResult(job)) return undefined;
  const isHeldBack = spec?.suspend === true || spec?.parallelism === 0 || otherManagerOf(job) !== undefined;
  if (isHeldBack || status.active || status.terminating) return undefined;
  const resumed = timeOf(conditionOf(job, 'Suspended')?.lastTransitionTime);
  return trouble(
    'job-stalled',
    latest(timeOf(metadata.creationTimestamp), timeOf(status.startTime), resumed) ?? now,
    true,
  );
}

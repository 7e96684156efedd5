// What still works in a pod. Trouble says what is wrong with one container; every guard against stopping good work
// asks this instead.
import type { Diagnosis, PodObservation, Work } from '../model/diagnosis.ts';
import { gracePeriodOf, isActive, type Pod } from '../model/kubernetes/pod.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import {
  containersOf,
  isBatch,
  isDone,
  lastExitOf,
  latest,
  type PodContainer,
  runTimeOf,
  timeOf,
} from './containers.ts';
import { isCrashLooping } from './crash-loop.ts';
import { heldOpenBySidecars, ownWorkOf, workersOf } from './sidecars.ts';

/** By so much must a service outlast its last run before this run is taken for more than another turn of the loop. */
const OUTLASTS_LAST_RUN = 30 * SECOND;
/** What the kubelet may need, beyond the grace period of the sidecars, to end a pod whose work is done. */
const WINDS_DOWN = MINUTE;
const ORDINARY_WAITS = ['ContainerCreating', 'PodInitializing'];

export const PULLING: Work = { stage: 'starting', what: 'an image is being pulled' };

function isAtWork(pod: Pod, container: PodContainer, now: number): boolean {
  const { running } = container.status.state ?? {};
  if (!running) return false;
  // Any try of batch work may be the one that succeeds.
  if (isBatch(pod) || !isCrashLooping(pod, container, now)) return true;
  const lastRun = runTimeOf(lastExitOf(container.status)) ?? 0;
  return now - (timeOf(running.startedAt) ?? now) >= lastRun + OUTLASTS_LAST_RUN;
}

/** When the work of a batch pod succeeded. The pod runs on for as long as any sidecar does. */
export function workSucceededAt(pod: Pod): number | undefined {
  const exits = workersOf(pod, containersOf(pod)).map(({ status }) => status.state?.terminated);
  if (!isBatch(pod) || !exits.every((exit) => exit?.exitCode === 0)) return undefined;
  return latest(...exits.map((exit) => timeOf(exit?.finishedAt)));
}

function isWindingDown(pod: Pod, now: number): boolean {
  return now < (workSucceededAt(pod) ?? -Infinity) + gracePeriodOf(pod) + WINDS_DOWN;
}

/** What status alone shows. A pod that has been told to stop has no work left to protect. */
export function workByStatus(pod: Pod, now: number): Work | undefined {
  if (!isActive(pod)) return undefined;
  const containers = containersOf(pod);
  const init = containers.find((container) => container.role === 'init' && isAtWork(pod, container, now));
  if (init) return { stage: 'starting', what: `init container ${init.name} is running` };
  if (heldOpenBySidecars(pod, containers, now)) return undefined;
  if (isWindingDown(pod, now)) return { stage: 'running', what: 'its work has succeeded, and it is about to end' };

  const working = workersOf(pod, containers).filter((container) => isAtWork(pod, container, now));
  const chosen = working.find(({ status }) => status.ready) ?? working[0];
  return chosen && { stage: chosen.status.ready ? 'serving' : 'running', what: `container ${chosen.name} is running` };
}

/** The pod has a node, and nothing in it has failed. Only Events tell a long pull from a missing volume. */
export function isBeingCreated(pod: Pod): boolean {
  const left = containersOf(pod).filter((container) => !isDone(pod, container) && !container.status.state?.running);
  const waitsQuietly = ({ status }: PodContainer): boolean =>
    ORDINARY_WAITS.includes(status.state?.waiting?.reason ?? '');
  return pod.metadata.deletionTimestamp === undefined && left.length > 0 && left.every(waitsQuietly);
}

/** Corrects status by what Events, logs and the node have shown. */
export function workByDiagnosis(
  { pod, events }: PodObservation,
  diagnoses: readonly Diagnosis[],
  now: number,
): Work | undefined {
  // A lost node's containers go on reading as they last did.
  if (diagnoses.some(({ cause }) => cause === 'node-lost')) return undefined;
  const work = workByStatus(pod, now);
  const onlyWaits = diagnoses.some(({ cause, waiting }) => cause === 'dependency-unreachable' && waiting);
  if (work) return work.stage === 'starting' && onlyWaits ? undefined : work;
  const isUnexplained = diagnoses.every(({ cause, waiting }) => cause === 'unknown' && waiting);
  const hasBegunToPull = events.some(({ reason }) => reason === 'Pulling');
  return isUnexplained && hasBegunToPull && isBeingCreated(pod) ? PULLING : undefined;
}

/** The container with which somebody is looking into the pod, by `kubectl debug`, or is about to. */
export function debuggerIn({ spec, status }: Pod): string | undefined {
  const statuses = status?.ephemeralContainerStatuses ?? [];
  const names = [...(spec?.ephemeralContainers ?? []), ...statuses].map(({ name }) => name);
  return names.find((name) => {
    const state = statuses.find((known) => known.name === name)?.state;
    return !state || state.running !== undefined || ORDINARY_WAITS.includes(state.waiting?.reason ?? '');
  });
}

/** When the pod's work last started or succeeded, if it is at work now. */
export function workingSince(pod: Pod, now: number): number | undefined {
  if (!workByStatus(pod, now)) return undefined;
  const own = ownWorkOf(pod, containersOf(pod));
  return latest(workSucceededAt(pod), ...own.map(({ status }) => timeOf(status.state?.running?.startedAt)));
}

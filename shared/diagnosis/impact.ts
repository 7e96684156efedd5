// How much of a workload still works.
import { type Health, UNKNOWN_HEALTH } from '../model/impact.ts';
import type { Controller } from '../model/kubernetes/controller.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { isActive, isReady, type Pod } from '../model/kubernetes/pod.ts';
import { podsWanted } from '../model/kubernetes/rollout.ts';
import { MINUTE } from '../model/time.ts';
import { containersOf, isBatch, lastExitOf, type PodContainer, runTimeOf, timeOf } from './containers.ts';
import { GOOD_RUN } from './crash-loop.ts';
import { exitUnknown } from './exit.ts';

/** With no probe, a container is Ready from the moment it starts. So it must first well outlast the run that crashed. */
export function isBetweenCrashes({ spec, status }: PodContainer, now: number): boolean {
  const exit = lastExitOf(status);
  const [lastRun, startedAt] = [runTimeOf(exit), timeOf(status.state?.running?.startedAt)];
  if (lastRun === undefined || startedAt === undefined || lastRun >= GOOD_RUN || exitUnknown(exit)) return false;
  const hasPassedProbe = spec.readinessProbe !== undefined && (status.restartCount ?? 0) < 2;
  return !hasPassedProbe && now - startedAt < lastRun + Math.max(MINUTE, lastRun);
}

export const isServing = (pod: Pod, now: number): boolean =>
  isActive(pod) && isReady(pod) && !containersOf(pod).some((container) => isBetweenCrashes(container, now));

/** `pods` may be only some of them, as in a dump. The top owner's own count then speaks for the rest. */
function countReady(top: Controller | undefined, pods: readonly Pod[], now: number): number {
  const present = pods.filter(isActive);
  const { replicas, currentNumberScheduled, readyReplicas, numberReady } = top?.status ?? {};
  const unseen = Math.max(0, (replicas ?? currentNumberScheduled ?? 0) - pods.length);
  const readyUnseen = Math.max(0, (readyReplicas ?? numberReady ?? 0) - present.filter(isReady).length);
  return present.filter((pod) => isServing(pod, now)).length + Math.min(unseen, readyUnseen);
}

/** `kind` is that of the top owner, and `top` the owner itself if it could be read. */
export function healthOf(
  { kind, top, pods }: { kind: string | undefined; top?: Controller; pods: readonly Pod[] },
  now: number,
): Health {
  const isBatchWork = kind === 'Job' || kind === 'CronJob' || (pods.length > 0 && pods.every(isBatch));
  if (isBatchWork) return { ...UNKNOWN_HEALTH, impact: 'batch' };
  // A custom resource that scales has `spec.replicas` by convention.
  const wanted = top && builtInKind(top) === 'Pod' ? 1 : (podsWanted(top) ?? top?.spec?.replicas);
  if (wanted === undefined) return UNKNOWN_HEALTH;
  const ready = countReady(top, pods, now);
  const impact = ready >= wanted ? 'none' : ready === 0 ? 'down' : 'degraded';
  return { impact, ready, wanted };
}

// Whether a container is in a crash loop, and since when, from a status that keeps only the last crash.
import type { ContainerStatus, Pod } from '../model/kubernetes/pod.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { conditionSince, isDone, lastExitOf, type PodContainer, runTimeOf, timeOf, turnOf } from './containers.ts';

/** A run this long ends a loop. The kubelet resets its back-off after the same time. */
export const GOOD_RUN = 10 * MINUTE;

/** The kubelet's delay before each restart of one loop. The last repeats. */
const BACK_OFF = [0, 10, 20, 40, 80, 160, 300].map((seconds) => seconds * SECOND);

/** What a restart takes beyond its back-off: the kubelet's sync period, and starting the container. */
const RESTART_OVERHEAD = 15 * SECOND;

/** Whether the container was Ready for ten minutes of the run from `start` to `end`, as far as status can tell. */
function ranWell(pod: Pod, { name, role }: PodContainer, start: number | undefined, end: number | undefined): boolean {
  if (role === 'init' || start === undefined || end === undefined) return false;
  // Readiness is recorded only for the whole pod, so it speaks of this container only if the others are ready.
  const othersReady = (pod.status?.containerStatuses ?? []).every((other) => other.name === name || other.ready);
  const unready = othersReady ? conditionSince(pod, 'Ready', 'False') : undefined;
  return Math.min(end, unready ?? end) - start >= GOOD_RUN;
}

export function isCrashLooping(pod: Pod, container: PodContainer, now: number): boolean {
  const { status, role } = container;
  if ((status.restartCount ?? 0) < 1 || isDone(pod, container)) return false;
  const exit = lastExitOf(status);
  const ended = timeOf(exit?.finishedAt);
  const justEnded = ended !== undefined && now - ended < MINUTE;
  if (status.ready && !justEnded) return false;
  // Init containers that succeeded run again when the pod's sandbox is rebuilt, as after a reboot.
  if (role === 'init' && exit?.exitCode === 0) return false;

  const waiting = status.state?.waiting?.reason;
  if (waiting === 'PodInitializing' || waiting === 'ContainerCreating') return justEnded && !ranLong(status);
  // The first restart after a good run is not delayed, so a long back-off is proof of a loop.
  if (waiting === 'CrashLoopBackOff' && !justEnded) return true;

  const started = timeOf(status.state?.running?.startedAt);
  if (started !== undefined) {
    const outlastedLastRun = now - started >= (runTimeOf(exit) ?? 0) + GOOD_RUN;
    if (outlastedLastRun || ranWell(pod, container, started, now)) return false;
  }
  return !ranWell(pod, container, timeOf(exit?.startedAt), ended);
}

const ranLong = (status: ContainerStatus): boolean => (runTimeOf(lastExitOf(status)) ?? 0) >= GOOD_RUN;

/** The delay that followed the crash in `lastState`: announced while it lasts, and measurable afterwards. */
function delayOf({ state, lastState }: ContainerStatus): number {
  const announced = /^back-off (?:(\d{1,3})m)?(\d{1,3})s/i.exec(state?.waiting?.message ?? '');
  if (announced) return Number(announced[1] ?? 0) * MINUTE + Number(announced[2]) * SECOND;
  const restarted =
    timeOf(state?.running?.startedAt ?? state?.terminated?.startedAt) ?? timeOf(state?.terminated?.finishedAt);
  const crashed = timeOf(lastState?.terminated?.finishedAt);
  return restarted === undefined || crashed === undefined ? 0 : Math.max(0, restarted - crashed);
}

/** The back-off spent on the first `restarts` restarts of a loop whose delay has grown to `delay`. */
function backOffFor(restarts: number, delay: number): number {
  const steps = BACK_OFF.slice(0, Math.max(0, restarts)).map((step) => Math.min(step, delay));
  return steps.reduce((sum, step) => sum + step, 0) + Math.max(0, restarts - steps.length) * (steps.at(-1) ?? 0);
}

/**
 * When the loop began. The Ready condition alone will not do: without a readiness probe it turns true at every
 * restart. Nor will the pod's age or restart count, which may stem from last month. So this takes the earliest of
 * what can be shown: unready ever since; restarts enough to fill the pod's whole life; and the time that the back-off
 * needs to grow to its present length.
 */
export function loopingSince(pod: Pod, container: PodContainer, now: number): number {
  const { status } = container;
  const restarts = status.restartCount ?? 0;
  const crash = status.lastState?.terminated ?? status.state?.terminated;
  const crashed = timeOf(crash?.finishedAt);
  const turn = turnOf(pod, container);
  const unready = conditionSince(pod, 'Ready', 'False');
  if (crashed === undefined) return Math.max(unready ?? now, turn ?? 0);

  // While it waits, the count does not yet include the restart that follows the crash in `lastState`.
  const earlierRestarts = status.state?.waiting ? restarts : restarts - 1;
  if (earlierRestarts <= 0) return crashed;

  const delay = delayOf(status);
  const run = runTimeOf(crash) ?? 0;
  // A measured delay includes overhead, so only steps well below it are sure to have come before.
  const stepsBefore = BACK_OFF.filter((step) => step * 1.8 <= delay - (delay < MINUTE ? RESTART_OVERHEAD : 0)).length;
  const candidates = [crashed - backOffFor(Math.min(stepsBefore, earlierRestarts), delay), unready ?? now];

  if (turn !== undefined && run < GOOD_RUN) {
    const wholeLife = backOffFor(earlierRestarts, delay) + (earlierRestarts + 1) * (run + RESTART_OVERHEAD);
    // The first run was not yet trouble. Whole minutes, so that the result stays put from one crash to the next.
    if (crashed - turn <= wholeLife) candidates.push(turn + Math.floor(run / MINUTE) * MINUTE);
  }
  return Math.max(Math.min(...candidates), Math.min(turn ?? 0, crashed));
}

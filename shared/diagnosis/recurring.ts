// Crashes with long runs between them. Status keeps only the last, so the rest are inferred, or remembered by the engine.
import type { Crash, Trouble } from '../model/diagnosis.ts';
import { isFinished, type Pod } from '../model/kubernetes/pod.ts';
import { HOUR, MINUTE } from '../model/time.ts';
import { isDone, lastExitOf, type PodContainer, runTimeOf, timeOf, turnOf } from './containers.ts';
import { GOOD_RUN, isCrashLooping } from './crash-loop.ts';
import { exitUnknown } from './exit.ts';
import type { Sensitivity } from './sensitivity.ts';

export const RECURRENT = { crashes: 3, within: 6 * HOUR } as const;
/** Long enough for a sweep to see a crash that the exporter has missed. */
export const FRESH_CRASH = 10 * MINUTE;
const MOST_CRASHES_KEPT = 12;

/** The last run began with the crash before it, and no crash came before the container's turn. */
function crashesShownBy(pod: Pod, container: PodContainer): Crash[] {
  const { restartCount = 0, state } = container.status;
  const exit = lastExitOf(container.status);
  const count = state?.running ? restartCount : restartCount + 1;
  const marks = [
    { count: 1, at: turnOf(pod, container) },
    { count: count - 1, at: timeOf(exit?.startedAt) },
    { count, at: timeOf(exit?.finishedAt) },
  ];
  return marks.flatMap(({ count, at }) => (at === undefined || count < 1 ? [] : [{ count, at }]));
}

/** Of two times for one crash, the later is nearer to the truth. */
export function mergeCrashes(...lists: (readonly Crash[])[]): Crash[] {
  const byTime = lists.flat().sort((a, b) => a.at - b.at);
  const byCount = new Map(byTime.map((crash) => [crash.count, crash]));
  return [...byCount.values()].sort((a, b) => a.count - b.count).slice(-MOST_CRASHES_KEPT);
}

/** How many crashes are sure to have come in the last `within`, and when the first of them did. */
export function crashesWithin(crashes: readonly Crash[], within: number, now: number): Crash {
  const recent = crashes.filter(({ at }) => now - at <= within);
  const [first, last] = [recent[0], recent.at(-1)];
  return first && last ? { count: last.count - first.count + 1, at: first.at } : { count: 0, at: now };
}

export const isRecurrent = (crashes: readonly Crash[], now: number): boolean =>
  crashesWithin(crashes, RECURRENT.within, now).count >= RECURRENT.crashes;

/** A container that has crashed after a long run, and not for the first time. */
export function recurringCrash(
  pod: Pod,
  container: PodContainer,
  now: number,
  { crashWindow = FRESH_CRASH }: Sensitivity,
): Trouble | undefined {
  const exit = lastExitOf(container.status);
  if (container.role === 'init' || isFinished(pod) || isDone(pod, container) || exitUnknown(exit)) return undefined;
  if ((runTimeOf(exit) ?? 0) <= GOOD_RUN || isCrashLooping(pod, container, now)) return undefined;
  const crashes = mergeCrashes(crashesShownBy(pod, container));
  const last = crashes.at(-1);
  if (!last || last.count < 2 || (now - last.at >= crashWindow && !isRecurrent(crashes, now))) return undefined;
  return {
    symptom: 'recurring-crash',
    container: container.name,
    since: last.at,
    restarts: container.status.restartCount ?? 0,
    exitCode: exit?.exitCode,
    waiting: false,
    crashes,
  };
}

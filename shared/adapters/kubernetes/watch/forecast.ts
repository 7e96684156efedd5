// An object's trouble can begin or end with no change to the object: a grace period runs out, a crash recedes. Keeping
// the object to look again would cost kilobytes each, so its whole future is worked out when it is seen.
import { containersOf, lastExitOf, runTimeOf, timeOf } from '../../../diagnosis/containers.ts';
import { mostRestarts, standingOf } from '../../../diagnosis/fingerprint.ts';
import type { Sensitivity } from '../../../diagnosis/sensitivity.ts';
import { signsIn } from '../../../diagnosis/watched-kinds.ts';
import type { Trouble } from '../../../model/diagnosis.ts';
import type { WatchedKind } from '../../../model/hint.ts';
import type { Job } from '../../../model/kubernetes/controller.ts';
import type { Pod } from '../../../model/kubernetes/pod.ts';
import { HOUR, instantOf, MINUTE, SECOND } from '../../../model/time.ts';

/** How an object stands from one instant until the next phase. */
export interface Phase {
  readonly from: number;
  /** The worst; absent while the object is healthy. */
  readonly trouble?: Trouble;
  readonly standing: string;
  readonly restarts: number;
  /** Differs whenever a decision about the object could. */
  readonly signature: string;
}

const RESOLUTION = 500;
const MAX_PHASES = 5;
const SHORT_RUN = MINUTE;
const SOON_AFTER = 10 * SECOND;

/** The phases from `now` on, in order, if the object stays as it is. */
export function forecast(
  kind: WatchedKind,
  object: Pod | Job,
  now: number,
  sensitivity: Sensitivity = {},
): [Phase, ...Phase[]] {
  const { deletionTimestamp } = object.metadata;
  const phaseAt = (from: number): Phase => {
    const troubles = signsIn(kind, object, from, sensitivity);
    const standing = standingOf(object, troubles);
    const signature = [standing, ...troubles.map(({ restarts }) => restarts)].join();
    return { from, trouble: troubles[0], standing, restarts: mostRestarts(troubles), signature };
  };

  let current = phaseAt(now);
  const phases: [Phase, ...Phase[]] = [current];
  const last = phaseAt(Math.max(now, instantOf(deletionTimestamp) ?? now) + HOUR);
  // Bisection finds each turn without repeating the rules that cause it.
  while (current.signature !== last.signature && phases.length < MAX_PHASES) {
    let before = current.from;
    let next = last;
    while (next.from - before > RESOLUTION) {
      const middle = phaseAt(Math.round((before + next.from) / 2));
      if (middle.signature === current.signature) before = middle.from;
      else next = middle;
    }
    phases.push((current = next));
  }
  return phases;
}

/**
 * With no probe, a crash loop is Ready for the moments that each run lasts. So its last phase goes on until a short
 * run has outlasted the one before, which saves a report of a recovery and one of a relapse at every restart.
 */
export function pastShortRun(before: Phase, pod: Pod, phases: [Phase, ...Phase[]]): [Phase, ...Phase[]] {
  const [{ from: now, trouble }] = phases;
  if (trouble || before.trouble?.symptom !== 'crash-loop' || pod.metadata.deletionTimestamp !== undefined)
    return phases;
  const status = containersOf(pod).find(({ name }) => name === before.trouble?.container)?.status;
  const [startedAt, lastRun] = [timeOf(status?.state?.running?.startedAt), runTimeOf(status && lastExitOf(status))];
  if (startedAt === undefined || lastRun === undefined || lastRun > SHORT_RUN) return phases;
  const until = Math.min(now, startedAt) + lastRun + SOON_AFTER;
  if (until <= now) return phases;
  return [{ ...before, from: now }, ...phases.map((phase) => ({ ...phase, from: Math.max(phase.from, until) }))];
}

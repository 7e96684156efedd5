// An object's trouble can begin or end with no change to the object: a grace period runs out, a crash recedes. Keeping
// the object to look again would cost kilobytes each, so its whole future is worked out when it is seen.
import type { Sensitivity } from '../../../diagnosis/sensitivity.ts';
import { signsIn } from '../../../diagnosis/watched-kinds.ts';
import { ANNOTATIONS } from '../../../model/annotations.ts';
import type { Trouble } from '../../../model/diagnosis.ts';
import type { WatchedKind } from '../../../model/hint.ts';
import type { Job } from '../../../model/kubernetes/controller.ts';
import { conditionOf } from '../../../model/kubernetes/meta.ts';
import type { Pod } from '../../../model/kubernetes/pod.ts';
import { HOUR, instantOf } from '../../../model/time.ts';

/** How an object stands from one instant until the next phase. */
export interface Phase {
  readonly from: number;
  /** The worst; absent while the object is healthy. */
  readonly trouble?: Trouble;
  /** Differs whenever a decision about the object could. The kubelet's flapping between reasons leaves it alone. */
  readonly signature: string;
}

const RESOLUTION = 500;
const MAX_PHASES = 5;

/** The phases from `now` on, in order, if the object stays as it is. */
export function forecast(
  kind: WatchedKind,
  object: Pod | Job,
  now: number,
  sensitivity: Sensitivity = {},
): [Phase, ...Phase[]] {
  const { annotations = {}, deletionTimestamp, finalizers } = object.metadata;
  const standing = [
    conditionOf(object, 'Ready')?.status,
    deletionTimestamp && `deleted ${finalizers?.length ?? 0}`,
    ...[ANNOTATIONS.ignore, ANNOTATIONS.restarts, ANNOTATIONS.for].map((name) => annotations[name]?.slice(0, 32)),
  ].join();
  const phaseAt = (from: number): Phase => {
    const troubles = signsIn(kind, object, from, sensitivity);
    const parts = troubles.map((one) => [one.symptom, one.container, one.restarts, one.exitCode, one.waiting].join());
    return { from, trouble: troubles[0], signature: [standing, ...parts].join(';') };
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

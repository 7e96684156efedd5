// When a workload is next looked at. As a rule that is at its soonest reason. But in a crowd, or if it is large, one
// to which nothing is being done comes to rest: it keeps its deadlines, takes its turn for routine looks, and is not
// woken by a hint that repeats what this pass saw.
import { touchesCluster } from '../../model/action-traits.ts';
import { isPending } from '../../model/incident.ts';
import { isNodeScope } from '../../model/quarantine.ts';
import { HOUR, MINUTE, SECOND } from '../../model/time.ts';
import type { Urgency } from '../../model/urgency.ts';
import type { Decision } from '../decide/decision.ts';
import type { Round } from '../read/round.ts';
import type { LastLook } from '../state/collections.ts';
import type { Crowd } from './crowd.ts';
import { restOf, sourcesOf } from './news.ts';
import { type NextLook, nextLook } from './next-look.ts';
import { urgencyAfter } from './urgency.ts';

const LARGE = 50;
const GAP = { forEachMember: 30, longest: 15 * SECOND };
const ROUTINE = { soonest: MINUTE, latest: 5 * MINUTE };
/** In case its turn never comes. */
const LONGEST_REST = 6 * HOUR;
/** These holds end soon, at no known time, and perhaps with no hint. */
const ENDS_UNTOLD: readonly string[] = ['ready-pod', 'one-at-a-time', 'awaiting-quarantine'];

/** All times are by our own clock. */
export interface LookPlan {
  readonly wakeAt?: number;
  readonly routineAt?: number;
  readonly lastLook?: LastLook;
  readonly urgency?: Urgency;
}

function isUnderTreatment({ state, view }: Round, decisions: readonly Decision[]): boolean {
  const attempts = state.incidents.flatMap((incident) => incident.attempts);
  const waitsOnItself = decisions.some(
    (decision) => decision.outcome === 'held' && ENDS_UNTOLD.includes(decision.hold.code),
  );
  return isNodeScope(view.scope) || waitsOnItself || attempts.some((one) => isPending(one) && touchesCluster(one));
}

/** The owner, the namespace and the lists; then the Events and logs of each patient. A long list counts for more. */
function costOf({ patients, everyMember, memory: { roster } }: Round): number {
  const byName = roster ? roster.Pod.length + roster.Job.length : 0;
  return 5 + 3 * patients.length + byName + Math.floor(everyMember.length / LARGE);
}

/** No step waits for the gap once it is under way. */
function gapAfter({ everyMember, state }: Round, decisions: readonly Decision[]): number {
  const isActing =
    decisions.some(({ outcome }) => outcome === 'act') ||
    state.incidents.some(({ attempts }) => attempts.some((attempt) => attempt.state === 'acting'));
  return everyMember.length <= LARGE || isActing ? 0 : Math.min(GAP.longest, everyMember.length * GAP.forEachMember);
}

function whileAwake({ state, skew }: Round, next: NextLook, ourTime: number): number {
  const soonest = Math.min(next.deadline, next.retry, next.poll) - skew;
  // A wake time that is still to come, and soon enough, stands. That saves a write for each hint.
  const standing = state.wakeAt !== undefined && state.wakeAt > ourTime ? state.wakeAt : Infinity;
  return soonest === Infinity ? soonest : Math.min(standing, soonest);
}

export async function planNextLook(
  round: Round,
  decisions: readonly Decision[],
  crowd: Crowd,
  ourTime: number,
): Promise<LookPlan> {
  const { view, everyMember, now, skew } = round;
  const next = nextLook(round, decisions);
  const urgency = urgencyAfter(round, decisions);
  const isLarge = everyMember.length > LARGE;
  const hasTrouble = next.poll < Infinity || round.patients.length > 0;
  const rests = hasTrouble && !isUnderTreatment(round, decisions) && (isLarge || (await crowd.isCrowded()));

  const gap = gapAfter(round, decisions);
  const notBefore = gap > 0 ? ourTime + gap : undefined;
  const afterGap = (at: number): number => Math.max(at, notBefore ?? -Infinity);
  const look = (): LastLook => ({
    ...{ version: 1, scope: view.scope, cost: costOf(round), notBefore },
    sources: sourcesOf(round),
  });
  if (!rests) {
    const wakeAt = afterGap(whileAwake(round, next, ourTime));
    return wakeAt === Infinity ? {} : { wakeAt, urgency, lastLook: isLarge ? look() : undefined };
  }
  const poll = Math.min(now + ROUTINE.latest, Math.max(now + ROUTINE.soonest, next.poll));
  return {
    urgency,
    wakeAt: afterGap(Math.min(next.deadline, next.followUp, now + LONGEST_REST) - skew),
    routineAt: afterGap(Math.min(poll, next.retry) - skew),
    lastLook: { ...look(), rest: restOf(round) },
  };
}

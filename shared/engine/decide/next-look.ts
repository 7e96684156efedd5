// When a workload must be looked at again. Hints make that sooner, but nothing depends on their arriving.
import { type Attempt, isInForce, isPending } from '../../model/incident.ts';
import { settlesAt } from '../../model/settled.ts';
import { HOUR, instantOf, MINUTE, SECOND } from '../../model/time.ts';
import { remindAt } from '../incident/announce.ts';
import { ATTEMPT_TIMES_OUT, RELAPSE_WINDOW, settleOf } from '../incident/judge-attempts.ts';
import type { Round } from '../read/round.ts';
import { MOST_CLAIMED } from './choose-steps.ts';
import type { Decision } from './decision.ts';

/** Only Events explain a wait, and they send no hint. Other trouble does, whenever its status changes. */
const FOR_EVENTS = 3 * SECOND;
const FOR_LOST_HINTS = 15 * SECOND;
/** Nothing tells us when a team overtakes a change, and its incident cannot expire until we have seen that. */
const FOR_CHANGES = 6 * HOUR;

/** Young trouble changes quickly. Old trouble seldom does. */
const pollAfter = (age: number, shortest: number): number =>
  age > HOUR ? 5 * MINUTE : Math.min(MINUTE, Math.max(shortest, age / 3));

/** For a change in force. A new pod that lacks its memory sends no hint until it has been killed. */
function looksAfter(attempt: Attempt, now: number): number[] {
  if (!isInForce(attempt)) return [];
  const until = instantOf(attempt.until);
  if (until !== undefined) return [until > now ? Math.min(until, now + 5 * MINUTE) : now + FOR_LOST_HINTS];
  return [now + (attempt.resize ? MINUTE : FOR_CHANGES)];
}

/** By the cluster's clock. Undefined where there is nothing left to watch. */
export function nextLook(round: Round, decisions: readonly Decision[]): number | undefined {
  const { state, view, patients, now } = round;
  if (decisions.filter(({ outcome }) => outcome === 'act').length >= MOST_CLAIMED) return now;
  const unresolved = state.incidents.filter(({ status }) => status !== 'resolved');
  const pending = state.incidents.flatMap(({ attempts }) => attempts.filter(isPending));

  const poll = (since: number, shortest = FOR_LOST_HINTS): number => now + pollAfter(now - since, shortest);

  const moments = [
    ...view.members.flatMap(({ troubles }) =>
      troubles.map(({ since, waiting }) => poll(since, waiting ? FOR_EVENTS : undefined)),
    ),
    // A pod that starts well sends no hint either, and need not be seen before it could have settled.
    ...unresolved.map(({ timeline, openedAt, policy }) =>
      poll(
        Date.parse(timeline.at(-1)?.at ?? openedAt),
        Math.min(FOR_LOST_HINTS, Math.max(FOR_EVENTS, settleOf(round, policy))),
      ),
    ),
    // Nor does a refusal to a StatefulSet or a DaemonSet, which only Events show.
    ...patients.map(({ diagnosis }) => diagnosis.symptom === 'no-pods' && poll(diagnosis.since)),
    state.outage && poll(state.outage.lastSeen),
    ...patients.map(({ dueness }) => (dueness.due ? undefined : dueness.at)),
    ...decisions.map((decision) => (decision.outcome === 'held' ? decision.hold.until : undefined)),
    ...pending.flatMap(({ state: progress, startedAt, policy }) => {
      const started = Date.parse(startedAt);
      const soon =
        progress === 'acting' ? now + Math.min(10 * SECOND, Math.max(SECOND, (now - started) / 4)) : undefined;
      return [soon, started + SECOND, started + settleOf(round, policy), started + ATTEMPT_TIMES_OUT];
    }),
    ...unresolved.flatMap((incident) => [
      instantOf(incident.backOff?.until),
      ...view.members.flatMap((member) => [
        settlesAt(member, settleOf(round, incident.policy)),
        instantOf(member.object.metadata.deletionTimestamp),
      ]),
    ]),
    ...state.incidents.flatMap((incident) => [
      remindAt(round, incident),
      ...incident.attempts.flatMap((attempt) => looksAfter(attempt, now)),
    ]),
    // Whichever workload recovers first tells the others, also one that has no incident.
    ...(view.blockers ?? []).flatMap(({ seenAt }) => [
      poll(seenAt),
      ...view.members.map((member) => settlesAt(member, round.policies.limits.settle)),
    ]),
    ...state.incidents.map(({ resolvedAt }) => resolvedAt && Date.parse(resolvedAt) + RELAPSE_WINDOW),
  ];
  const soonest = moments.reduce<number>(
    (best, at) => (typeof at === 'number' && at > now ? Math.min(best, at) : best),
    Infinity,
  );
  return Number.isFinite(soonest) ? Math.ceil(soonest) : undefined;
}

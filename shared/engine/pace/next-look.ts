// The reasons to look at a workload again. Hints make that sooner, but nothing depends on their arriving.
import { type Attempt, type Incident, isInForce, isPending } from '../../model/incident.ts';
import { createdAt } from '../../model/kubernetes/meta.ts';
import { settlesAt } from '../../model/settled.ts';
import { HOUR, instantOf, MINUTE, SECOND } from '../../model/time.ts';
import { isDue } from '../../model/view.ts';
import { MOST_CLAIMED } from '../decide/choose-steps.ts';
import type { Decision } from '../decide/decision.ts';
import { remindAt } from '../incident/announce.ts';
import { ATTEMPT_TIMES_OUT, RELAPSE_WINDOW, settleOf } from '../incident/judge-attempts.ts';
import type { Round } from '../read/round.ts';

/** Only Events explain a wait, and they send no hint. Other trouble does, whenever its status changes. */
const FOR_EVENTS = 3 * SECOND;
const FOR_LOST_HINTS = 15 * SECOND;
/** Nothing tells us when a team overtakes a change, and its incident cannot expire until we have seen that. */
const FOR_CHANGES = 6 * HOUR;
const UNFOLDS_WITHIN = 10 * MINUTE;

/** These hold any number of workloads until the same moment, which may free one of them or none. */
const SHARED_HOLDS: readonly string[] = ['budget', 'not-cleared'];

/** The soonest of each sort, by the cluster's clock. Infinity where there is none. */
export interface NextLook {
  /** Something is known to happen then. */
  readonly deadline: number;
  /** A hold that many may share could have ended by then. */
  readonly retry: number;
  /** Something may have changed that sends no hint. */
  readonly poll: number;
  /** In place of polls: something is unfolding that sends no hint, and each look waits twice as long as the last. */
  readonly followUp: number;
}

type Moment = number | false | '' | undefined;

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

const unresolvedIn = ({ state }: Round): Incident[] => state.incidents.filter(({ status }) => status !== 'resolved');

const lastEntryOf = ({ timeline, openedAt }: Incident): number => Date.parse(timeline.at(-1)?.at ?? openedAt);

const endsOfHolds = (decisions: readonly Decision[], areShared: boolean): Moment[] =>
  decisions.map(
    (decision) =>
      decision.outcome === 'held' && SHARED_HOLDS.includes(decision.hold.code) === areShared && decision.hold.until,
  );

function deadlines(round: Round, decisions: readonly Decision[]): Moment[] {
  const { state, view, patients, now } = round;
  const pending = state.incidents.flatMap(({ attempts }) => attempts.filter(isPending));
  return [
    ...patients.map(({ dueness }) => (dueness.due ? undefined : dueness.at)),
    ...endsOfHolds(decisions, false),
    ...pending.flatMap(({ state: progress, startedAt, policy }) => {
      const started = Date.parse(startedAt);
      const soon = progress === 'acting' && now + Math.min(10 * SECOND, Math.max(SECOND, (now - started) / 4));
      return [soon, started + SECOND, started + settleOf(round, policy), started + ATTEMPT_TIMES_OUT];
    }),
    ...unresolvedIn(round).flatMap((incident) => [
      instantOf(incident.backOff?.until),
      ...view.members.flatMap((member) => [
        settlesAt(member, settleOf(round, incident.policy)),
        instantOf(member.object.metadata.deletionTimestamp),
      ]),
    ]),
    ...state.incidents.flatMap((incident) => [
      remindAt(round, incident),
      incident.resolvedAt && Date.parse(incident.resolvedAt) + RELAPSE_WINDOW,
      ...incident.attempts.flatMap((attempt) => looksAfter(attempt, now)),
    ]),
    // Whichever workload recovers first tells the others, also one that has no incident.
    ...(view.blockers?.length ? view.members.map((member) => settlesAt(member, round.policies.limits.settle)) : []),
  ];
}

function polls(round: Round): Moment[] {
  const { state, view, patients, now } = round;
  const poll = (since: number, shortest = FOR_LOST_HINTS): number => now + pollAfter(now - since, shortest);
  return [
    ...view.members.flatMap(({ troubles }) =>
      troubles.map(({ since, waiting }) => poll(since, waiting ? FOR_EVENTS : undefined)),
    ),
    // A pod that starts well sends no hint either, and need not be seen before it could have settled.
    ...unresolvedIn(round).map((incident) =>
      poll(lastEntryOf(incident), Math.min(FOR_LOST_HINTS, Math.max(FOR_EVENTS, settleOf(round, incident.policy)))),
    ),
    // Nor does a refusal to a StatefulSet or a DaemonSet, which only Events show.
    ...patients.map(({ diagnosis }) => diagnosis.symptom === 'no-pods' && poll(diagnosis.since)),
    state.outage && poll(state.outage.lastSeen),
    ...(view.blockers ?? []).map(({ seenAt }) => poll(seenAt)),
  ];
}

function followUps(round: Round): Moment[] {
  const { view, patients, now } = round;
  if (patients.some(isDue)) return [];
  const unresolved = unresolvedIn(round);
  const waits = patients.flatMap(({ diagnosis }) => (diagnosis.waiting ? diagnosis.since : []));
  const starts = unresolved.length > 0 ? view.members.map(({ object }) => createdAt(object)) : [];
  return [...waits, ...starts, ...unresolved.map(lastEntryOf)].map(
    (since) => now - since < UNFOLDS_WITHIN && now + Math.max(FOR_LOST_HINTS, now - since),
  );
}

export function nextLook(round: Round, decisions: readonly Decision[]): NextLook {
  const { now } = round;
  const soonest = (moments: readonly Moment[]): number =>
    Math.ceil(
      moments.reduce<number>((best, at) => (typeof at === 'number' && at > now ? Math.min(best, at) : best), Infinity),
    );
  const hasMoreToDo = decisions.filter(({ outcome }) => outcome === 'act').length >= MOST_CLAIMED;
  return {
    deadline: hasMoreToDo ? now : soonest(deadlines(round, decisions)),
    retry: soonest(endsOfHolds(decisions, true)),
    poll: soonest(polls(round)),
    followUp: soonest(followUps(round)),
  };
}

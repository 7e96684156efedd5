// Decides what people and programs are told of an incident, by comparing how it stands with what they last heard.
import { touchesCluster } from '../../model/action-traits.ts';
import { awaitedApproval } from '../../model/approval.ts';
import { suggestsOutage } from '../../model/diagnosis.ts';
import { IMPACTS } from '../../model/impact.ts';
import { type Attempt, fixesNotInSource, type Incident, incidentSummarySchema } from '../../model/incident.ts';
import { kindAndName } from '../../model/kubernetes/meta.ts';
import type { IncidentNotice } from '../../model/notice.ts';
import { DAY, HOUR, instantOf, iso } from '../../model/time.ts';
import { noticeId } from '../ids.ts';
import type { Round } from '../read/round.ts';
import { destinationsOf, leadsOf } from './addressing.ts';
import { REOPENINGS_TOLD } from './incident-transitions.ts';
import { mayReopen } from './open-and-resolve.ts';
import { PASSING_HOLDS } from './record-decisions.ts';
import { isReplaced } from './resolution.ts';
import {
  countActionTold,
  forgetAudience,
  isMarked,
  mark,
  markImpact,
  markPeopleTold,
  markStatusTold,
  newImpactOf,
} from './told-transitions.ts';

/** After so many, a CronJob that is failed every minute is mentioned once an hour. */
const ACTIONS_ALWAYS_TOLD = 4;

const isAcknowledged = ({ now, skew }: Round, { ackedUntil }: Incident): boolean =>
  (instantOf(ackedUntil) ?? 0) > now - skew;

function tell(
  round: Round,
  incident: Incident,
  type: IncidentNotice['type'],
  extra: Partial<IncidentNotice> = {},
): void {
  const ourTime = round.now - round.skew;
  const quiet =
    extra.quiet === true || (isAcknowledged(round, incident) && type !== 'resolved' && type !== 'approval-needed');
  const fixes = fixesNotInSource(incident);
  const newImpact = newImpactOf(incident);
  if (newImpact !== undefined) markImpact(incident, newImpact);
  if (!quiet) markPeopleTold(incident, round.now);
  round.state.notices.push({
    version: 1,
    id: noticeId(ourTime),
    at: iso(ourTime),
    type,
    incident: incidentSummarySchema.parse(incident),
    lines: [...incident.lines],
    actions: [],
    storm: false,
    ...(fixes.length > 0 && { fixesNotInSource: fixes }),
    ...(newImpact !== undefined && { newImpact }),
    impacts: [...(incident.told.impacts ?? [])],
    destinations: destinationsOf(incident, round),
    ...leadsOf(incident, round),
    ...extra,
    quiet,
  });
}

interface News {
  /** The mark by which it is told once. Marks are stored, so their spelling is part of the format. */
  readonly key: string;
  readonly type: IncidentNotice['type'];
}

/** News within a status: what a dry run would do, a lasting reason not to act, or new or worse trouble. */
function newsOf(incident: Incident): News[] {
  const { held, wouldDo, symptom, policy, wentDownAt } = incident;
  const news: News[] = [];
  const awaited = awaitedApproval(incident);
  if (awaited) news.push({ key: `asked:${awaited.id}`, type: 'approval-needed' });
  if (wentDownAt !== undefined) news.push({ key: `down:${wentDownAt}`, type: 'reminder' });
  // A description opens with its verb, which tells the steps of a ladder apart and stays the same from pod to pod.
  const [verb] = wouldDo?.split(' ') ?? [];
  if (verb !== undefined) news.push({ key: `told-would:${policy}:${verb}`, type: 'would-act' });
  if (held && !PASSING_HOLDS.includes(held.code) && held.code !== 'awaiting-approval')
    news.push({ key: `held:${held.code}`, type: 'held' });
  news.push({ key: `symptom:${symptom}`, type: 'reminder' });
  return news.filter(({ key }) => !isMarked(incident, key));
}

export function remindAt(round: Round, incident: Incident): number | undefined {
  const { policies, state } = round;
  const { told, policy, status, held } = incident;
  // The newest open incident speaks for those whose pods it has replaced.
  const newest = state.incidents.findLast((other) => other.status !== 'resolved');
  if (status !== 'resolved' && newest !== incident && isReplaced(incident, round)) return undefined;
  if ((status === 'resolved' && fixesNotInSource(incident).length === 0) || held?.code === 'opted-out')
    return undefined;
  return (instantOf(told.at) ?? 0) + (policies.policies.find(({ name }) => name === policy)?.remind ?? DAY);
}

const isReminderDue = (round: Round, incident: Incident): boolean =>
  !isAcknowledged(round, incident) && (remindAt(round, incident) ?? Infinity) <= round.now;

function announceResolved(round: Round, incident: Incident): void {
  const was = incident.told.status;
  const isFlapping = incident.reopenings > REOPENINGS_TOLD && mayReopen(incident, round.now);
  if (was === 'resolved' && isReminderDue(round, incident)) tell(round, incident, 'fix-reminder');
  if (was === undefined || was === 'resolved' || isFlapping) return;
  markStatusTold(incident);
  // What came in as one digest goes out as one.
  tell(round, incident, 'resolved', { storm: isMarked(incident, 'storm') });
}

/** A workload that flaps after podmedic has given up is given up on at every relapse. People hear of that once. */
function announceGaveUp(round: Round, incident: Incident, storm: boolean): void {
  const isFlapping = incident.reopenings > REOPENINGS_TOLD;
  tell(round, incident, 'gave-up', { storm, quiet: isFlapping && isMarked(incident, 'flapping') });
  if (isFlapping) mark(incident, 'flapping');
}

function hasWorsened(incident: Incident): boolean {
  const { impact, told } = incident;
  const isWorseThan = (other: string): boolean =>
    impact !== null && IMPACTS.indexOf(impact) < IMPACTS.findIndex((known) => known === other);
  return newImpactOf(incident) !== undefined && (told.impacts?.every(isWorseThan) ?? impact === 'down');
}

function announceUnresolved(round: Round, incident: Incident, storm: boolean): void {
  const was = incident.told.status;
  const news = newsOf(incident);
  if (was === 'resolved') forgetAudience(incident);
  markStatusTold(incident);
  // Whichever notice goes out says all of it.
  for (const { key } of news) mark(incident, key);

  if (was === undefined) tell(round, incident, 'opened', { storm });
  else if (incident.status === 'gave-up' && was !== 'gave-up') announceGaveUp(round, incident, storm);
  else if (was === 'resolved') tell(round, incident, 'reopened', { storm });
  else if (news[0]) tell(round, incident, news[0].type, { storm });
  else if (isReminderDue(round, incident)) tell(round, incident, 'reminder', { storm });
  // Only a destination that waits for this impact makes a sound.
  else if (hasWorsened(incident)) tell(round, incident, 'reminder', { storm, quiet: true });
}

export function announce(round: Round, incident: Incident, stormSize: number | undefined): void {
  if (incident.held?.code === 'opted-out') return;
  const isPartOfStorm = stormSize !== undefined && suggestsOutage(incident);
  if (isPartOfStorm) mark(incident, 'storm');
  if (incident.status === 'resolved') announceResolved(round, incident);
  else announceUnresolved(round, incident, isPartOfStorm);
}

export function announceActions(round: Round, incident: Incident, attempts: readonly Attempt[]): void {
  const done = attempts.filter(touchesCluster);
  if (done.length === 0) return;
  countActionTold(incident);
  const { told } = incident;
  const isRoutine =
    told.actions > ACTIONS_ALWAYS_TOLD && done.every(({ change, sequelTo }) => !change && !sequelTo?.reverses);
  tell(round, incident, 'acted', {
    actions: done.map(({ action, target, description }) => ({ action, target: kindAndName(target), description })),
    quiet: isRoutine && round.now - (instantOf(told.at) ?? 0) < HOUR,
  });
}

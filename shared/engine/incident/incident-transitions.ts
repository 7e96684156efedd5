// Every change to an incident, but for its attempts and what it has told. docs/architecture.md has the diagram.
//
//   open > gave-up | resolved        gave-up > open | resolved        resolved > open, within an hour
import type { ActionName } from '../../model/action-traits.ts';
import { backOffDelay } from '../../model/back-off.ts';
import type { Diagnosis } from '../../model/diagnosis.ts';
import type { Hold } from '../../model/hold.ts';
import type { Health } from '../../model/impact.ts';
import type { Incident, IncidentRecord, Scope } from '../../model/incident.ts';
import { kindAndName } from '../../model/kubernetes/meta.ts';
import { formatDuration, HOUR, instantOf, iso, MINUTE, SECOND } from '../../model/time.ts';
import type { Trigger } from '../../model/trigger.ts';
import type { DuePatient } from '../../model/view.ts';
import { incidentId } from '../ids.ts';
import { detachEvidence, dropVerdicts } from './attempt-transitions.ts';
import { addToTimeline, change, type Ledger, record } from './change.ts';
import { isMarked, mark } from './told-transitions.ts';

const MOST_PODS_NAMED = 10;
/** After so many it flaps, and "resolved" waits until it has lasted an hour. */
export const REOPENINGS_TOLD = 2;
const BACK_OFF = { first: 10 * SECOND, longest: 10 * MINUTE };

/** What the patient that speaks for an incident says of it. */
export type Facts = Pick<
  Incident,
  | 'symptom'
  | 'cause'
  | 'subcause'
  | 'culprit'
  | 'remedy'
  | 'fix'
  | 'container'
  | 'summary'
  | 'advice'
  | 'command'
  | 'policy'
  | 'mode'
  | 'lines'
>;

export interface Actor {
  readonly by: string;
  readonly now: number;
}

export function open(
  ledger: Ledger,
  { cluster, scope, health, trigger }: { cluster: string; scope: Scope; health: Health; trigger: Trigger | undefined },
  patient: DuePatient,
  facts: Facts,
): Incident {
  const { now } = ledger;
  const incident: Incident = {
    version: 1,
    id: incidentId(now),
    cluster,
    namespace: scope.namespace,
    workload: kindAndName(scope),
    scope,
    status: 'open',
    ...facts,
    ...health,
    change: trigger ?? null,
    pods: [],
    affected: 0,
    openedAt: iso(now),
    troubleSince: iso(Math.min(now, patient.diagnosis.since)),
    revisions: [patient.revision],
    reopenings: 0,
    failures: [],
    attempts: [],
    evidence: [],
    timeline: [],
    told: { actions: 0, once: [`symptom:${facts.symptom}`] },
  };
  record(ledger, incident, 'opened', `${incident.cause}: ${incident.summary}`);
  ledger.state.measurements.push({ metric: 'incident-opened', cause: incident.cause, impact: incident.impact });
  return incident;
}

/** From `resolved` to `open`. */
export function reopen(
  ledger: Ledger,
  incident: Incident,
  { cause, summary }: Diagnosis,
  trigger: Trigger | undefined,
): void {
  change(incident, {
    change: trigger ?? incident.change,
    ...(incident.reopenings < REOPENINGS_TOLD && { wentDownAt: undefined }),
    status: 'open',
    resolution: undefined,
    resolvedAt: undefined,
    reopenings: incident.reopenings + 1,
  });
  record(ledger, incident, 'reopened', `${cause}: ${summary}`);
}

export function updateFacts(ledger: Ledger, incident: Incident, facts: Facts, troubled: readonly string[]): void {
  if (facts.cause !== incident.cause) record(ledger, incident, 'cause-changed', `${facts.cause}: ${facts.summary}`);
  change(incident, { ...facts, affected: troubled.length, pods: troubled.toSorted().slice(0, MOST_PODS_NAMED) });
}

/** The command names one of its pods. Once that is gone, it gives way to one that shows the pods there are now. */
export function retireCommand(incident: Incident, isGone: (pod: string) => boolean, instead: string): void {
  const named = /\b(?:logs|pod) (\S+)/.exec(incident.command)?.[1];
  if (named !== undefined && isGone(named)) change(incident, { command: instead });
}

/** Turning `down` is news, but no more than once an hour. A pod that is only left over is not the reason for it. */
export function updateHealth(ledger: Ledger, incident: Incident, health: Health, lastGoodServes: boolean): void {
  const turnsDown = health.impact === 'down' && incident.impact !== 'down' && incident.impact !== null;
  change(incident, { ...health, change: incident.change && { ...incident.change, lastGoodServes } });
  if (!turnsDown || incident.symptom === 'failed') return;
  if (ledger.now - (instantOf(incident.wentDownAt) ?? -Infinity) < HOUR) return;
  change(incident, { wentDownAt: iso(ledger.now) });
  record(ledger, incident, 'down', `Down: none of the ${health.wanted ?? 0} pods that it wants is Ready`);
}

/** The reason for an opt-out stays, since it is also the reason for the silence. */
const optOutOf = ({ held }: Incident): Incident['held'] => (held?.code === 'opted-out' ? held : undefined);

/** A no stands for the whole incident. A request or a yes ends with the pods that it was about. */
const rejectionOf = ({ approval }: Incident): Incident['approval'] =>
  approval?.answer?.decision === 'rejected' ? approval : undefined;

/** It stays open until the workload is well, but has no pod left to treat. */
export function awaitNewRevision(ledger: Ledger, incident: Incident): void {
  change(incident, { held: optOutOf(incident), wouldDo: undefined, approval: rejectionOf(incident) });
  noteOnce(ledger, incident, { key: 'replaced', type: 'replaced' }, 'A new revision has taken the place of its pods');
}

/** From `open` or `gave-up` to `resolved`. */
export function resolve(ledger: Ledger, incident: Incident, resolution: NonNullable<Incident['resolution']>): void {
  const { state, now } = ledger;
  change(incident, {
    status: 'resolved',
    resolution,
    resolvedAt: iso(now),
    backOff: undefined,
    held: optOutOf(incident),
    approval: rejectionOf(incident),
  });
  dropVerdicts(incident.attempts, now);
  record(ledger, incident, 'resolved', `Resolved: ${resolution}`);
  state.measurements.push({ metric: 'resolved', resolution, seconds: (now - Date.parse(incident.openedAt)) / 1000 });
}

/** From `open` to `gave-up`. */
export function giveUp(ledger: Ledger, incident: Incident): void {
  clearHold(incident);
  if (incident.status === 'gave-up') return;
  change(incident, { status: 'gave-up', gaveUpAt: iso(ledger.now) });
  record(ledger, incident, 'gave-up', `Gave up: policy ${incident.policy} has no attempt left`);
  ledger.state.measurements.push({ metric: 'gave-up' });
}

/** To `open`, also from `gave-up`: a step is being taken. */
export function goAhead(incident: Incident): void {
  change(incident, { status: 'open', held: undefined, wouldDo: undefined });
}

/** To `open`, also from `gave-up`: a step would be taken, were the policy enforced. */
export function goAheadInDryRun(
  ledger: Ledger,
  incident: Incident,
  step: { policy: string; action: ActionName; description: string },
): void {
  const key = `would:${step.policy}:${step.action}`;
  const isNew = !isMarked(incident, key);
  // The first wording stands, so that a change of pod is no news.
  const wouldDo = isNew ? step.description : (incident.wouldDo ?? step.description);
  change(incident, { status: 'open', held: undefined, wouldDo });
  noteOnce(ledger, incident, { key, type: 'would-act' }, `Dry run: would ${step.description}`);
  if (isNew) ledger.state.measurements.push({ metric: 'action', action: step.action, outcome: 'dry-run' });
}

export function hold(ledger: Ledger, incident: Incident, { code, reason }: Hold): void {
  change(incident, { held: { code, reason }, wouldDo: undefined });
  // A crash-looping pod turns Ready and back at every restart. Each reason is recorded once between two attempts.
  const lastAttempt = incident.timeline.findLastIndex(({ type }) => ['acted', 'reopened', 'retried'].includes(type));
  if (incident.timeline.slice(lastAttempt + 1).some((entry) => entry.code === code)) return;
  record(ledger, incident, 'held', reason, code);
  ledger.state.measurements.push({ metric: 'held', code });
}

export function clearHold(incident: Incident): void {
  change(incident, { held: undefined });
}

/** Holds it for a failure outside our control, and puts off the next try for longer each time. */
export function backOff(ledger: Ledger, incident: Incident, { code, reason }: Hold): void {
  const times = (incident.backOff?.times ?? 0) + 1;
  change(incident, { backOff: { code, reason, times, until: iso(ledger.now + backOffDelay(times, BACK_OFF)) } });
  hold(ledger, incident, { code, reason });
}

export function listEvidence(incident: Incident, key: string, now: number): void {
  change(incident, { evidence: [...incident.evidence, { key, savedAt: iso(now) }] });
}

/** Nothing in the incident names these any more. */
export function unlistEvidence(incident: Incident, keys: readonly string[]): void {
  change(incident, { evidence: incident.evidence.filter(({ key }) => !keys.includes(key)) });
  for (const attempt of incident.attempts) {
    if (attempt.evidence !== undefined && keys.includes(attempt.evidence)) detachEvidence(attempt);
  }
}

/** Adds to the timeline, the first time for each key. */
export function noteOnce(
  ledger: Ledger,
  incident: Incident,
  { key, type }: { key: string; type: string },
  message: string,
): void {
  if (isMarked(incident, key)) return;
  mark(incident, key);
  record(ledger, incident, type, message);
}

/** By a person. It quiets the notices, and holds no action. A duration of 0 ends an earlier acknowledgement. */
export function acknowledge(incident: IncidentRecord, duration: number, { by, now }: Actor, note?: string): void {
  change(incident, { ackedUntil: duration > 0 ? iso(now + duration) : undefined, ackNote: note });
  const message = duration > 0 ? `${by} quieted it for ${formatDuration(duration)}` : `${by} ended the quiet`;
  addToTimeline(incident, {
    at: iso(now),
    type: 'acked',
    message: note === undefined ? message : `${message}: ${note}`,
  });
}

/** By a person. To `open`, also from `gave-up`: its ladder starts again from the first step. */
export function retry(incident: IncidentRecord, { by, now }: Actor): void {
  const told = { ...incident.told, once: [] };
  change(incident, {
    status: 'open',
    failures: [],
    told,
    retriedAt: iso(now),
    backOff: undefined,
    approval: undefined,
  });
  addToTimeline(incident, { at: iso(now), type: 'retried', message: `${by} gave it its attempts back` });
}

/** By a person. The pause itself is a record of its own. */
export function notePause(incident: IncidentRecord, duration: number, { by, now }: Actor): void {
  addToTimeline(incident, { at: iso(now), type: 'paused', message: `${by} paused it for ${formatDuration(duration)}` });
}

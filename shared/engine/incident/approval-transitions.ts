// Every change to an incident's approval, but for its end with the incident or a retry.
import { type Approval, DECISIONS } from '../../model/approval.ts';
import type { Incident, IncidentRecord } from '../../model/incident.ts';
import { iso } from '../../model/time.ts';
import { randomId } from '../ids.ts';
import { addToTimeline, change, type Ledger, record } from './change.ts';
import type { Actor } from './incident-transitions.ts';

export function askForApproval(
  ledger: Ledger,
  incident: Incident,
  request: Pick<Approval, 'key' | 'description' | 'targets'>,
): void {
  change(incident, { status: 'open', approval: { id: randomId(), ...request, askedAt: iso(ledger.now) } });
  record(ledger, incident, 'approval-needed', `Asks for approval to ${request.description}`);
}

/** By a person, once `whyNotAnswerable` has found nothing against it. */
export function answerApproval(
  incident: IncidentRecord,
  decision: (typeof DECISIONS)[number],
  { by, now }: Actor,
): void {
  const { approval } = incident;
  if (!approval) return;
  change(incident, { approval: { ...approval, answer: { decision, by, at: iso(now) } } });
  addToTimeline(incident, { at: iso(now), type: decision, message: `${by} ${decision}: ${approval.description}` });
}

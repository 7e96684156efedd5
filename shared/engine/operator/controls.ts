// What a person can do to one incident.
import { DECISIONS, whyNotAnswerable } from '../../model/approval.ts';
import { UserError } from '../../model/errors.ts';
import type { IncidentRecord } from '../../model/incident.ts';
import type { Table } from '../../model/ports/table.ts';
import { incidentRecords } from '../../model/records.ts';
import { answerApproval } from '../incident/approval-transitions.ts';
import { acknowledge, type Actor, retry } from '../incident/incident-transitions.ts';
import { compareAndSet } from './compare-and-set.ts';
import { findIncident, findKnownIncident } from './history.ts';

/** Changes an incident, and asks the engine for a pass over it. */
export function changeIncident(
  table: Table,
  id: string,
  now: number,
  change: (incident: IncidentRecord) => void,
): Promise<IncidentRecord> {
  return compareAndSet(table, `incident ${id}`, async () => {
    const stored = await findIncident(table, id);
    const incident = structuredClone(stored.data);
    change(incident);
    const wakeAt = incident.status === 'resolved' ? stored.wakeAt : now;
    const write = incidentRecords.put(stored.id, incident, stored, { wakeAt, expiresAt: stored.expiresAt });
    return { writes: [write], result: incident };
  });
}

export function ackIncident(
  table: Table,
  id: string,
  duration: number,
  actor: Actor,
  note?: string,
): Promise<IncidentRecord> {
  return changeIncident(table, id, actor.now, (incident) => {
    acknowledge(incident, duration, actor, note);
  });
}

/** Starts its ladder again from the first step. */
export async function retryIncident(table: Table, id: string, actor: Actor): Promise<IncidentRecord> {
  // What a retry means for a step of a later release is not for this one to guess.
  await findKnownIncident(table, id);
  return changeIncident(table, id, actor.now, (incident) => {
    if (incident.status === 'resolved') {
      throw new UserError(`incident ${incident.id} is resolved, so there is nothing to retry`);
    }
    retry(incident, actor);
  });
}

export interface ApprovalAnswer {
  readonly decision: (typeof DECISIONS)[number];
  /** The request that the person saw. Absent: whichever is waiting. */
  readonly request?: string;
}

/** Of two answers at once, the first stands and the second is refused. */
export function answerIncident(
  table: Table,
  id: string,
  { decision, request }: ApprovalAnswer,
  actor: Actor,
): Promise<IncidentRecord> {
  return changeIncident(table, id, actor.now, (incident) => {
    const refusal = whyNotAnswerable(incident, request);
    if (refusal !== undefined) throw new UserError(`incident ${incident.id} is left as it is: ${refusal}`);
    answerApproval(incident, decision, actor);
  });
}

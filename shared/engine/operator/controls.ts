// What a person can do to one incident.
import { UserError } from '../../model/errors.ts';
import type { IncidentRecord } from '../../model/incident.ts';
import type { Table } from '../../model/ports/table.ts';
import { incidentRecords } from '../../model/records.ts';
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

export function ackIncident(table: Table, id: string, duration: number, actor: Actor): Promise<IncidentRecord> {
  return changeIncident(table, id, actor.now, (incident) => {
    acknowledge(incident, duration, actor);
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

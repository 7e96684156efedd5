// Clears evidence that is past the retention, but for what an incident that is not over still needs.
import type { IncidentRecord } from '../../model/incident.ts';
import { lastingEvidence } from '../../model/kept-evidence.ts';
import type { Table } from '../../model/ports/table.ts';
import { incidentRecords, UnreadableRecordError } from '../../model/records.ts';
import type { EvidenceFile, FileEvidence } from './evidence-files.ts';

interface Times {
  readonly now: number;
  readonly retention: number;
}

/** Without a record that can be read, only the retention applies. */
async function readIncident(table: Table, id: string): Promise<IncidentRecord | undefined> {
  try {
    return (await incidentRecords.get(table, id))?.data;
  } catch (error) {
    if (error instanceof UnreadableRecordError) return undefined;
    throw error;
  }
}

async function toClear(table: Table, id: string, files: EvidenceFile[], times: Times): Promise<EvidenceFile[]> {
  const { now, retention } = times;
  const expired = files.filter(({ savedAt }) => savedAt < now - retention);
  const incident = expired.length > 0 ? await readIncident(table, id) : undefined;
  const lasting = incident ? lastingEvidence(incident, now) : [];
  return expired.filter(({ key }) => !lasting.includes(key));
}

export async function clearEvidence(table: Table, evidence: FileEvidence, times: Times): Promise<void> {
  for await (const id of evidence.incidents()) {
    const files = await evidence.filesOf(id);
    await evidence.remove(id, await toClear(table, id, files, times));
  }
}

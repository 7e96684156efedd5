// Clears evidence that is past the retention, and the heaps that an earlier release left and no incident names.
import type { IncidentRecord } from '../../model/incident.ts';
import { isCrowded, lastingEvidence, namedEvidence } from '../../model/kept-evidence.ts';
import type { Table } from '../../model/ports/table.ts';
import { incidentRecords, UnreadableRecordError } from '../../model/records.ts';
import { HOUR } from '../../model/time.ts';
import type { EvidenceFile, FileEvidence } from './evidence-files.ts';

/** Evidence is saved before the record that names it, and no pass takes this long. */
const NAMED_WITHIN = HOUR;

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
  const isExpired = ({ savedAt }: EvidenceFile): boolean => savedAt < now - retention;
  if (!isCrowded(files.length) && !files.some(isExpired)) return [];
  const incident = await readIncident(table, id);
  if (!incident) return files.filter(isExpired);

  const lasting = new Set(lastingEvidence(incident, now));
  const named = new Set(namedEvidence(incident));
  const isForgotten = ({ key, savedAt }: EvidenceFile): boolean => !named.has(key) && savedAt < now - NAMED_WITHIN;
  return files.filter((file) => !lasting.has(file.key) && (isExpired(file) || isForgotten(file)));
}

export async function clearEvidence(table: Table, evidence: FileEvidence, times: Times): Promise<void> {
  for await (const id of evidence.incidents()) {
    const files = await evidence.filesOf(id);
    await evidence.remove(id, await toClear(table, id, files, times));
  }
}

import type { Table } from '../../model/ports/table.ts';
import { incidentRecords, workloads } from '../../model/records.ts';
import type { Urgency } from '../../model/urgency.ts';
import { workloadId } from '../../model/workload.ts';
import { isClickId } from '../operator/clicks.ts';

/**
 * The workloads whose wake time has come, and those with an incident on which an operator has asked for a pass.
 * A press of a button that is yet to be carried out comes as an id of its own.
 */
export async function overdueWorkloads(table: Table, now: number): Promise<{ cluster: string; id: string }[]> {
  const [woken, asked, clicked] = await Promise.all([
    table.due(workloads.name, now),
    table.due(incidentRecords.name, now),
    table.due('click', now),
  ]);
  const askedFor = (await Promise.all(asked.map((id) => incidentRecords.get(table, id)))).flatMap((stored) =>
    stored && stored.data.status !== 'resolved' ? [workloadId(stored.data.cluster, stored.data.scope)] : [],
  );
  return [...new Set([...clicked, ...woken, ...askedFor])].map((id) => ({
    cluster: decodeURIComponent(id.split('/')[0] ?? ''),
    id,
  }));
}

/** How an id of `overdueWorkloads` ranks. A record that cannot be read is for its pass to report. */
export async function urgencyOfOverdue(table: Table, id: string): Promise<Urgency> {
  if (isClickId(id)) return 'acting';
  const stored = await workloads.get(table, id).catch(() => undefined);
  return stored?.data.urgency ?? 'ordinary';
}

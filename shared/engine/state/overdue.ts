import type { Table } from '../../model/ports/table.ts';
import { incidentRecords, workloads } from '../../model/records.ts';
import { workloadId } from '../../model/workload.ts';

/** The workloads whose wake time has come, and those with an incident on which an operator has asked for a pass. */
export async function overdueWorkloads(table: Table, now: number): Promise<{ cluster: string; id: string }[]> {
  const [woken, asked] = await Promise.all([table.due(workloads.name, now), table.due(incidentRecords.name, now)]);
  const askedFor = (await Promise.all(asked.map((id) => incidentRecords.get(table, id)))).flatMap((stored) =>
    stored && stored.data.status !== 'resolved' ? [workloadId(stored.data.cluster, stored.data.scope)] : [],
  );
  return [...new Set([...woken, ...askedFor])].map((id) => ({
    cluster: decodeURIComponent(id.split('/')[0] ?? ''),
    id,
  }));
}

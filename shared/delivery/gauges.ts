// The figures that are a level and not a count, read from the table.
import pLimit from 'p-limit';
import type * as z from 'zod';
import { incidentRecordSchema } from '../model/incident.ts';
import type { Table } from '../model/ports/table.ts';
import { incidents, workloads } from '../model/records.ts';
import { workloadSchema } from '../model/workload.ts';
import { readQueue } from './delivery-records.ts';

const PARALLEL_READS = 25;
const linksSchema = workloadSchema.pick({ incidents: true });
const standingSchema = incidentRecordSchema
  .pick({
    id: true,
    status: true,
    cluster: true,
    namespace: true,
    workload: true,
    culprit: true,
    impact: true,
    ready: true,
    wanted: true,
  })
  .partial({ id: true, cluster: true, namespace: true, workload: true });
export type Standing = z.infer<typeof standingSchema>;

/** The unresolved incidents. Going by way of the workloads spares reading all of history. */
export async function unresolvedIncidents(table: Table): Promise<Standing[]> {
  const ids = (await table.list(workloads.name)).flatMap(
    ({ data }) => linksSchema.safeParse(data).data?.incidents ?? [],
  );
  const items = await pLimit(PARALLEL_READS).map(ids, (id) => table.get({ collection: incidents.name, id }));
  const found = items.flatMap((item) => standingSchema.safeParse(item?.data).data ?? []);
  return found.filter(({ status }) => status !== 'resolved');
}

/** How long the oldest undelivered notice has waited, or 0. */
export async function backlogAge(table: Table, destination: string, now: number): Promise<number> {
  const waiting = (await readQueue(table, destination, now)).filter(({ data }) => data.task === 'announce');
  return waiting.reduce((age, { data }) => Math.max(age, now - data.queuedAt), 0);
}

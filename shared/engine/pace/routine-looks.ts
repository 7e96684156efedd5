// Workloads at rest take turns, the one that has waited longest first, within a fixed number of requests a minute.
// So a crowd of any size costs the same, and each is seen more often as the crowd thins.
import type { Table } from '../../model/ports/table.ts';
import { UnreadableRecordError } from '../../model/records.ts';
import { clusterPrefix } from '../../model/workload.ts';
import { lastLooks } from '../state/collections.ts';

export const ROUTINE_REQUESTS_A_MINUTE = 360;
const USUAL_COST = 8;

export interface Turns {
  readonly cluster: string;
  readonly now: number;
  /** In requests. The last look may go beyond it. */
  readonly allowance: number;
  readonly isUnderWay?: (id: string) => boolean;
}

/** The pass reports a record that cannot be read. */
async function costOf(table: Table, id: string): Promise<number> {
  try {
    return (await lastLooks.get(table, id))?.data.cost ?? USUAL_COST;
  } catch (error) {
    if (error instanceof UnreadableRecordError) return USUAL_COST;
    throw error;
  }
}

export async function routineLooks(table: Table, turns: Turns): Promise<{ ids: string[]; cost: number }> {
  const { cluster, now, allowance, isUnderWay } = turns;
  const ids: string[] = [];
  let cost = 0;
  for (const id of allowance > 0 ? await table.due(lastLooks.name, now) : []) {
    if (cost >= allowance) break;
    if (!id.startsWith(clusterPrefix(cluster)) || isUnderWay?.(id)) continue;
    ids.push(id);
    cost += await costOf(table, id);
  }
  return { ids, cost };
}

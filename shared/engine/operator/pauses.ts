import { setTimeout as sleep } from 'node:timers/promises';
import { kindAndName } from '../../model/kubernetes/meta.ts';
import { type Pause, pauseCovering, PAUSES_ID } from '../../model/pause.ts';
import type { Table } from '../../model/ports/table.ts';
import { pauses, workloads } from '../../model/records.ts';
import type { Clock } from '../../model/time.ts';
import { type Workload, workloadId } from '../../model/workload.ts';
import { compareAndSet } from './compare-and-set.ts';
import { changeIncident } from './controls.ts';
import { incidentPage, readAll } from './history.ts';

/** An absent field stands for all. */
export type PauseScope = Pick<Pause, 'cluster' | 'namespace' | 'workload'>;

const FIELDS = ['cluster', 'namespace', 'workload'] as const;

const contains = (outer: PauseScope, inner: PauseScope): boolean =>
  FIELDS.every((field) => (outer[field] ?? inner[field]) === inner[field]);

export const overlaps = (a: PauseScope, b: PauseScope): boolean =>
  FIELDS.every((field) => (a[field] ?? b[field]) === (b[field] ?? a[field]));

const unexpired = (all: readonly Pause[] | undefined, now: number): Pause[] =>
  (all ?? []).filter(({ until }) => until === undefined || Date.parse(until) > now);

export async function pausesInForce(table: Table, now: number): Promise<Pause[]> {
  return unexpired((await pauses.get(table, PAUSES_ID))?.data.pauses, now);
}

function exchange(
  table: Table,
  now: number,
  goes: (pause: Pause) => boolean,
  added: readonly Pause[],
): Promise<{ removed: Pause[]; kept: Pause[] }> {
  return compareAndSet(table, 'the list of pauses', async () => {
    const stored = await pauses.get(table, PAUSES_ID);
    const current = unexpired(stored?.data.pauses, now);
    const result = { removed: current.filter(goes), kept: current.filter((pause) => !goes(pause)) };
    const write = pauses.put(PAUSES_ID, { ...stored?.data, version: 1, pauses: [...result.kept, ...added] }, stored);
    return { writes: added.length + result.removed.length > 0 ? [write] : [], result };
  });
}

/** Each takes the place of any pause with the same scope. Returns those that were replaced. */
export async function addPauses(table: Table, added: readonly Pause[], now: number): Promise<Pause[]> {
  const sameScope = (old: Pause): boolean => added.some((pause) => contains(pause, old) && contains(old, pause));
  return (await exchange(table, now, sameScope, added)).removed;
}

/** Ends the pauses that lie wholly inside one of `scopes`. */
export function endPauses(
  table: Table,
  scopes: readonly PauseScope[],
  now: number,
): Promise<{ removed: Pause[]; kept: Pause[] }> {
  return exchange(table, now, (pause) => scopes.some((scope) => contains(scope, pause)), []);
}

/** Asks for a pass over each incident that is held by a pause which is no longer among `kept`. */
export async function wakeUnpaused(table: Table, kept: readonly Pause[], now: number): Promise<void> {
  const unresolved = await incidentPage(table, ({ status }) => status !== 'resolved');
  for (const incident of unresolved.records) {
    if (incident.held?.code !== 'paused') continue;
    if (!pauseCovering(kept, incident, now)) await changeIncident(table, incident.id, now, () => undefined);
  }
}

const POLL_INTERVAL = 200;

/**
 * No claim succeeds once a pause is stored, but one made a moment earlier may not have reached the cluster yet. This
 * waits for those, and returns the workloads whose action is still under way when `patience` runs out.
 */
export async function awaitClaimedActions(
  table: Table,
  scopes: readonly PauseScope[],
  clock: Clock,
  patience: number,
): Promise<Workload[]> {
  const leased = (workload: Workload | undefined): workload is Workload =>
    workload?.lease !== undefined && Date.parse(workload.lease.until) > clock();
  const deadline = clock() + patience;

  let busy = (await readAll(table, workloads)).records
    .filter(({ cluster, scope }) =>
      scopes.some((paused) => contains(paused, { cluster, namespace: scope.namespace, workload: kindAndName(scope) })),
    )
    .filter(leased);
  while (busy.length > 0 && clock() < deadline) {
    await sleep(POLL_INTERVAL);
    const again = await Promise.all(busy.map(({ cluster, scope }) => workloads.get(table, workloadId(cluster, scope))));
    busy = again.map((stored) => stored?.data).filter(leased);
  }
  return busy;
}

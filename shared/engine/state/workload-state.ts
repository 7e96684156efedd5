// One workload's stored state while a pass changes it in memory, and what is to be said once it has been saved.
import { type Incident, isInForce, type Lead, type Scope, type TimelineEntry } from '../../model/incident.ts';
import type { Notice } from '../../model/notice.ts';
import type { ItemContent, Operation } from '../../model/ports/table.ts';
import type { Measurement } from '../../model/ports/telemetry.ts';
import { type Collection, incidents, notices, type Stored, workloads } from '../../model/records.ts';
import { DAY } from '../../model/time.ts';
import { type Workload, workloadId } from '../../model/workload.ts';
import type { ReadOptions } from '../options.ts';
import { type LastLook, lastLooks, type Outage, outages } from './collections.ts';

const DEFAULT_RETENTION = 90 * DAY;

type Times = Omit<ItemContent, 'data'>;
type WithoutCluster<T> = T extends unknown ? Omit<T, 'cluster'> : never;

/** What was last read or written of a record. */
interface Known extends Times {
  readonly stamp: string;
  readonly json: string;
}

export interface Happening extends TimelineEntry {
  readonly incident?: Incident;
}

export class WorkloadState {
  readonly id: string;
  workload: Workload;
  /** Oldest first. */
  incidents: Incident[] = [];
  outage: Outage | undefined;
  /** As stored, by our own clock. */
  wakeAt: number | undefined;
  lastLook: LastLook | undefined;
  /** For a workload at rest: from when it may have a routine look, by our own clock. */
  routineAt: number | undefined;

  /** Not yet saved, and so not yet true. */
  readonly notices: Notice[] = [];
  readonly happenings: Happening[] = [];
  readonly measurements: WithoutCluster<Measurement>[] = [];

  private readonly known = new Map<string, Known>();

  private constructor(cluster: string, scope: Scope) {
    this.id = workloadId(cluster, scope);
    this.workload = { version: 1, cluster, scope, incidents: [], troubledSince: {}, causes: [], undone: [] };
  }

  /** `alsoIncident` is loaded even if it is long over. */
  static async load(
    table: ReadOptions['table'],
    cluster: string,
    { through, ...scope }: Lead,
    alsoIncident?: string,
  ): Promise<WorkloadState> {
    const state = new WorkloadState(cluster, scope);
    const stored = await workloads.get(table, state.id);
    if (stored) state.workload = state.remember(workloads, stored);
    const { controllers = [] } = state.workload;
    if (through && !controllers.some(({ uid }) => uid === through.uid))
      state.workload.controllers = [...controllers, through];
    state.wakeAt = stored?.wakeAt;
    const ids = new Set([...state.workload.incidents, alsoIncident ?? []].flat());
    const [outage, look, ...found] = await Promise.all([
      outages.get(table, state.id),
      // One may also be left of a workload whose own record was lost.
      !stored || stored.data.hasLastLook ? lastLooks.get(table, state.id) : undefined,
      ...[...ids].map((id) => incidents.get(table, id)),
    ]);
    state.outage = outage && state.remember(outages, outage);
    state.lastLook = look && state.remember(lastLooks, look);
    state.routineAt = look?.wakeAt;
    state.incidents = found.flatMap((incident) => (incident ? [state.remember(incidents, incident)] : []));
    return state;
  }

  /** Whether somebody else has written the workload or one of its incidents since they were read. */
  async isStale(table: ReadOptions['table']): Promise<boolean> {
    const keys = [
      { collection: workloads.name, id: this.id },
      ...this.incidents.map(({ id }) => ({ collection: incidents.name, id })),
    ];
    const items = await Promise.all(keys.map((key) => table.get(key)));
    return keys.some(({ collection, id }, at) => items[at]?.stamp !== this.known.get(`${collection}/${id}`)?.stamp);
  }

  /** What would save the changes. All depends on the workload's record, so two passes cannot both succeed. */
  operations(wakeAt: number | undefined, now: number, retention = DEFAULT_RETENTION): Operation[] {
    this.workload.hasLastLook = this.lastLook && true;
    const look = this.change(lastLooks, this.id, this.lastLook, { wakeAt: this.routineAt, expiresAt: now + DAY });
    const others = [
      ...look,
      ...this.incidents.flatMap((incident) => {
        const inForce = incident.attempts.some(isInForce);
        const { resolvedAt } = incident;
        const expiresAt = resolvedAt === undefined || inForce ? undefined : Date.parse(resolvedAt) + retention;
        return this.change(incidents, incident.id, incident, { expiresAt });
      }),
      ...this.change(outages, this.id, this.outage, { expiresAt: (this.outage?.lastSeen ?? 0) + DAY }),
      ...this.notices.map((notice) => notices.put(notice.id, notice, undefined, { wakeAt: now })),
    ];
    const { incidents: live, rolledBackTo, undone, lease, crashes, reverted } = this.workload;
    const isNeeded =
      wakeAt !== undefined || live.length > 0 || undone.length > 0 || (rolledBackTo ?? lease ?? crashes ?? reverted);
    const times = { wakeAt, expiresAt: wakeAt === undefined ? now + DEFAULT_RETENTION : undefined };
    return [
      ...this.change(workloads, this.id, isNeeded ? this.workload : undefined, times, others.length > 0),
      ...others,
    ];
  }

  /** To be called once `operations` have been committed. */
  saved(operations: readonly Operation[], wakeAt: number | undefined): void {
    this.wakeAt = wakeAt;
    for (const operation of operations) {
      const key = `${operation.collection}/${operation.id}`;
      if (operation.op === 'delete') this.known.delete(key);
      if (operation.op !== 'put') continue;
      this.known.set(key, { stamp: operation.stamp, json: JSON.stringify(operation.data), wakeAt: operation.wakeAt });
    }
  }

  private remember<T>({ name }: Collection<T>, { id, stamp, data, wakeAt }: Stored<T>): T {
    this.known.set(`${name}/${id}`, { stamp, json: JSON.stringify(data), wakeAt });
    return data;
  }

  private change<T>(
    collection: Collection<T>,
    id: string,
    data: T | undefined,
    times: Times,
    always = false,
  ): Operation[] {
    const known = this.known.get(`${collection.name}/${id}`);
    if (data === undefined) return known ? [collection.delete(id, known)] : [];
    const isSame = known?.json === JSON.stringify(data) && known.wakeAt === times.wakeAt;
    return isSame && !always ? [] : [collection.put(id, data, known, times)];
  }
}

// Reading what the engine has recorded.
import { UserError } from '../../model/errors.ts';
import type { HeadingTest } from '../../model/incident-heading.ts';
import type { Incident, IncidentRecord } from '../../model/incident.ts';
import { listed, quoted } from '../../model/input/wording.ts';
import { kindAndName } from '../../model/kubernetes/meta.ts';
import type { Item, Table } from '../../model/ports/table.ts';
import {
  type Collection,
  incidentRecords,
  incidents,
  type Stored,
  UnreadableRecordError,
  workloads,
} from '../../model/records.ts';

export interface Readable<T> {
  readonly records: T[];
  /** Ids of records that are damaged, or from a newer podmedic. One of them must not hide all the others. */
  readonly unreadable: string[];
}

function parsed<T>(collection: Collection<T>, item: Item): T | undefined {
  try {
    return collection.parse(item).data;
  } catch (error) {
    if (!(error instanceof UnreadableRecordError)) throw error;
    return undefined;
  }
}

export async function readAll<T>(table: Table, collection: Collection<T>): Promise<Readable<T>> {
  const all: Readable<T> = { records: [], unreadable: [] };
  for (const item of await table.list(collection.name)) {
    const record = parsed(collection, item);
    if (record === undefined) all.unreadable.push(item.id);
    else all.records.push(record);
  }
  return all;
}

export const newestFirst = (a: IncidentRecord, b: IncidentRecord): number =>
  Date.parse(b.openedAt) - Date.parse(a.openedAt);

export interface IncidentPage extends Readable<IncidentRecord> {
  /** Whether an older one is wanted too. */
  readonly hasMore: boolean;
  /** How many were not wanted, of those that were looked at. */
  readonly passedOver: number;
}

/** The newest `limit` of those that are wanted. History beyond them is not read. */
export async function incidentPage(table: Table, isWanted: HeadingTest, limit = Infinity): Promise<IncidentPage> {
  const records: IncidentRecord[] = [];
  const unreadable: string[] = [];
  let passedOver = 0;
  const isWantedCounting: HeadingTest = (heading) => {
    if (isWanted(heading)) return true;
    passedOver++;
    return false;
  };
  for await (const item of table.newestIncidents(isWantedCounting)) {
    const record = parsed(incidentRecords, item);
    if (!record) unreadable.push(item.id);
    else if (records.length < limit) records.push(record);
    else return { records, unreadable, passedOver, hasMore: true };
  }
  return { records, unreadable, passedOver, hasMore: false };
}

export async function allIncidents(table: Table): Promise<Readable<IncidentRecord>> {
  const all = await readAll(table, incidentRecords);
  all.records.sort(newestFirst);
  return all;
}

/** Trouble that has not become an incident, and why. */
export interface Unhandled {
  readonly cluster: string;
  readonly namespace: string;
  readonly workload: string;
  readonly cause: string;
  readonly code: string;
  readonly reason: string;
  readonly at: string;
}

export async function allUnhandled(table: Table): Promise<Readable<Unhandled>> {
  const { records, unreadable } = await readAll(table, workloads);
  return {
    unreadable,
    records: records.flatMap(({ cluster, scope, unhandled }) =>
      unhandled ? [{ cluster, namespace: scope.namespace, workload: kindAndName(scope), ...unhandled }] : [],
    ),
  };
}

const ID_OR_PART = /^[\w-]{4,64}$/;
/** Only the start of an id can look like this: the day, and the dash after it. */
const START_OF_ID = /^\d{8}-/;
const MOST_CANDIDATES = 5;

/** By its id, or by a part of it that no other id has. */
export async function findIncident(table: Table, typed: string): Promise<Stored<IncidentRecord>> {
  const part = typed.trim();
  const missing = new UserError(`there is no incident ${quoted(typed)}; "podmedic incidents list" shows their ids`);
  if (!ID_OR_PART.test(part)) throw missing;
  const exact = await incidentRecords.get(table, part);
  if (exact) return exact;

  const candidates = await table.incidentIds(START_OF_ID.test(part) ? part : '');
  const ids = candidates.filter((id) => id.includes(part)).sort();
  if (ids.length > 1) {
    const some = listed(ids.slice(0, MOST_CANDIDATES), 'and');
    throw new UserError(
      `${ids.length} ids hold ${quoted(part)}, among them ${some}; give more of the one that you mean`,
    );
  }
  const found = ids[0] === undefined ? undefined : await incidentRecords.get(table, ids[0]);
  if (!found) throw missing;
  return found;
}

/** For what must understand every step of the incident. It says to upgrade if a later release took one of them. */
export async function findKnownIncident(table: Table, typed: string): Promise<Incident> {
  const { data, ...item } = await findIncident(table, typed);
  return incidents.parse({ ...item, collection: incidents.name, data }).data;
}

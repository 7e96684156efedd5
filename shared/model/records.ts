// Typed, validated access to the table's collections.
import { randomUUID } from 'node:crypto';
import type * as z from 'zod';
import { UserError } from './errors.ts';
import { type Incident, type IncidentRecord, incidentRecordSchema, incidentSchema } from './incident.ts';
import { quoted } from './input/wording.ts';
import { noticeSchema } from './notice.ts';
import { pausesSchema } from './pause.ts';
import type { CollectionName, Item, ItemContent, Operation, Table } from './ports/table.ts';
import { workloadSchema } from './workload.ts';

export interface Stored<T> extends Omit<Item, 'collection' | 'data'> {
  readonly data: T;
}

export class UnreadableRecordError extends UserError {
  override name = 'UnreadableRecordError';
}

export class NewerRecordError extends UnreadableRecordError {
  override name = 'NewerRecordError';
}

export class Collection<T> {
  constructor(
    readonly name: CollectionName,
    private readonly schema: z.ZodType<T>,
  ) {}

  async get(table: Pick<Table, 'get'>, id: string): Promise<Stored<T> | undefined> {
    const item = await table.get({ collection: this.name, id });
    return item && this.parse(item);
  }

  async list(table: Pick<Table, 'list'>, idPrefix?: string): Promise<Stored<T>[]> {
    return (await table.list(this.name, idPrefix)).map((item) => this.parse(item));
  }

  /** Writes `data` only if the record is still `previous`, or still absent. */
  put(
    id: string,
    data: T,
    previous: Pick<Item, 'stamp'> | undefined,
    times: Omit<ItemContent, 'data'> = {},
  ): Extract<Operation, { op: 'put' }> {
    const { wakeAt, expiresAt } = times;
    const expect = previous?.stamp ?? null;
    return { op: 'put', collection: this.name, id, data, stamp: randomUUID(), expect, wakeAt, expiresAt };
  }

  delete(id: string, previous?: Pick<Item, 'stamp'>): Operation {
    return { op: 'delete', collection: this.name, id, expect: previous?.stamp };
  }

  unchanged(id: string, previous: Pick<Item, 'stamp'> | undefined): Operation {
    return { op: 'check', collection: this.name, id, expect: previous?.stamp ?? null };
  }

  /** Throws UnreadableRecordError. */
  parse({ collection, data, ...rest }: Item): Stored<T> {
    const result = this.schema.safeParse(data, { reportInput: true });
    if (result.success) return { ...rest, data: withUnknownFields(result.data, data) as T };
    const { issues } = result.error;
    const record = `the ${collection} record ${rest.id}`;
    const newer = issues.find(isFromNewerVersion);
    if (newer?.path[0] === 'version') {
      throw new NewerRecordError(`${record} is in a format that this podmedic does not know; upgrade podmedic`);
    }
    if (newer) {
      const found = `${quoted(newer.input)} at "${newer.path.join('.')}"`;
      throw new NewerRecordError(`${record} has ${found}, which this podmedic does not know; upgrade podmedic`);
    }
    const field = issues[0]?.path.join('.') ?? '';
    throw new UnreadableRecordError(`${record} is damaged at "${field}"; restore it from a backup, or delete it`);
  }
}

/** Damage does not leave a well-formed word where another was expected. A later release does. */
function isFromNewerVersion(issue: z.core.$ZodIssue): boolean {
  if (issue.code === 'invalid_union') return issue.discriminator !== undefined;
  return issue.code === 'invalid_value' && (issue.path[0] === 'version' || typeof issue.input === 'string');
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** A later release may have added fields. They ride along unseen by the types, and so are written back. */
function withUnknownFields(known: unknown, stored: unknown): unknown {
  if (!isObject(known) || !isObject(stored)) return known;
  if (Array.isArray(known)) return known.map((item, index) => withUnknownFields(item, stored[index]));
  const parts = Object.entries(known).map(([key, part]) => [key, withUnknownFields(part, stored[key])] as const);
  const unknown = Object.entries(stored).filter(([key]) => !Object.hasOwn(known, key));
  return Object.fromEntries([...parts, ...unknown]);
}

export const incidents = new Collection<Incident>('incident', incidentSchema);
/** The same records, for those who only show them or add a note, and so can do without knowing every action. */
export const incidentRecords = new Collection<IncidentRecord>('incident', incidentRecordSchema);
export const workloads = new Collection('workload', workloadSchema);
export const pauses = new Collection('pause', pausesSchema);
/** The outbox: a notice is stored with the state that it tells of, and removed once it has been handed on. */
export const notices = new Collection('notice', noticeSchema);

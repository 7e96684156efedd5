// What delivery keeps in the table, so that it survives a restart and can be shared between workers.
import * as z from 'zod';
import { noticeSchema } from '../model/notice.ts';
import type { Operation, Table } from '../model/ports/table.ts';
import { Collection, type Stored, UnreadableRecordError } from '../model/records.ts';
import { DAY } from '../model/time.ts';

/** A notice that no one could be given for so long is let go. */
export const QUEUE_RETENTION = 7 * DAY;

const entrySchema = z.object({
  version: z.literal(1),
  notice: noticeSchema,
  queuedAt: z.number(),
  /** `edit`: there is nothing to announce, but the incident's first message should show this state. */
  task: z.enum(['announce', 'edit']),
  /** Tries on which the destination failed, and on which it refused this very message. */
  failures: z.number().default(0),
  refusals: z.number().default(0),
  /** After a refusal. */
  retryAt: z.number().optional(),
});
export type Entry = z.infer<typeof entrySchema>;
export type Queued = Pick<Stored<Entry>, 'id' | 'data'>;

/** One notice that waits for one destination. */
export const queue = new Collection('delivery', entrySchema);
export const queuePrefix = (destination: string): string => `queue/${destination}/`;

/** Needs no condition of its own: it is written together with a new receipt, or under the destination's lease. */
export const putEntry = (id: string, entry: Entry): Operation => ({
  ...queue.put(id, entry, undefined, { expiresAt: entry.queuedAt + QUEUE_RETENTION }),
  expect: undefined,
});

/** In the order in which the notices were made. An entry that cannot be read holds up no other. */
export async function readQueue(table: Table, destination: string, now: number): Promise<Queued[]> {
  return (await table.list(queue.name, queuePrefix(destination))).flatMap(({ id, data }) => {
    const entry = entrySchema.safeParse(data).data;
    return entry && entry.queuedAt + QUEUE_RETENTION > now ? [{ id, data: entry }] : [];
  });
}

/** Proof that a notice has been queued, so that a repeat of it is dropped. */
export const receipts = new Collection('delivery', z.object({ version: z.literal(1) }));
export const receiptId = (noticeId: string): string => `seen/${noticeId}`;

const stateSchema = z.object({
  version: z.literal(1),
  /** Set while a worker is sending. Every change to the queue's entries also rewrites this record. */
  leasedUntil: z.number().optional(),
  /** Nothing is sent before this. */
  notBefore: z.number(),
  /** In a row. */
  failures: z.number(),
  /** Each single message moves this on by a fixed step, so its lead on the clock is the allowance spent. */
  spentUntil: z.number(),
  lastDigest: z.object({ at: z.number(), gap: z.number() }).optional(),
});
export type DestinationState = z.infer<typeof stateSchema>;

export const FRESH_STATE: DestinationState = { version: 1, notBefore: 0, failures: 0, spentUntil: 0 };

/** By destination name. */
export const states = new Collection('destination', stateSchema);

const threadSchema = z.object({
  version: z.literal(1),
  /** The id of the newest notice that has gone out. */
  newest: z.string(),
  /** That notice showed the incident unresolved. */
  isRaised: z.boolean().optional(),
  first: z.object({ threadsIn: z.string(), channel: z.string(), ts: z.string() }).optional(),
});
export type Thread = z.infer<typeof threadSchema>;

/** What one destination has been told of one incident. */
export const threads = new Collection('thread', threadSchema);
export const threadId = (destination: string, incidentId: string): string => `${destination}/${incidentId}`;

/** From the last message. An incident that has been silent for longer starts a new thread. */
const THREAD_RETENTION = 30 * DAY;

/** Written under the destination's lease. */
export const putThread = (id: string, thread: Thread, now: number): Operation => ({
  ...threads.put(id, thread, undefined, { expiresAt: now + THREAD_RETENTION }),
  expect: undefined,
});

/** These records only steer delivery, so one that cannot be read is started afresh and not left to block it. */
export async function readLeniently<T>(
  table: Table,
  collection: Collection<T>,
  id: string,
): Promise<{ stamp: string; data?: T } | undefined> {
  try {
    return await collection.get(table, id);
  } catch (error) {
    if (!(error instanceof UnreadableRecordError)) throw error;
    const item = await table.get({ collection: collection.name, id });
    return item && { stamp: item.stamp };
  }
}

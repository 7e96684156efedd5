// What the functions remember of each cluster. `podmedic doctor` reads both.
import * as z from 'zod';
import { WATCHED_KINDS } from './hint.ts';
import { Collection } from './records.ts';

const timestamp = z.iso.datetime();

/** When an exporter's heartbeat last came all the way through. */
export const heartbeats = new Collection('cluster', z.object({ version: z.literal(1), at: timestamp }));
export const heartbeatId = (cluster: string): string => `heartbeat/${cluster}`;

const sweepSchema = z.object({
  version: z.literal(1),
  startedAt: timestamp,
  /** Where an unfinished sweep goes on. */
  cursor: z.object({ kind: z.enum(WATCHED_KINDS), continueToken: z.string().optional() }).optional(),
  /** When a sweep last got to the end. */
  finishedAt: timestamp.optional(),
  /** The kinds that it may not list, so that it says so once. */
  unseen: z.array(z.enum(WATCHED_KINDS)).optional(),
  /** Why the last call failed, if it did. */
  error: z.string().optional(),
});
export type SweepRecord = z.infer<typeof sweepSchema>;

export const sweeps = new Collection('cluster', sweepSchema);
export const sweepId = (cluster: string): string => `sweep/${cluster}`;

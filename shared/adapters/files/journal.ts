// journal.json holds the last commit. It names the commit before it, so a reader can tell whether it has missed any.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { jsonText } from '../../model/json-text.ts';
import { readIfPresent, readStartIfPresent } from './durable.ts';
import { RECORD_NAME } from './record-files.ts';

/** File name to content, or to null for a delete. */
export type Writes = ReadonlyMap<string, string | null>;

export interface Commit {
  readonly id: string;
  /** The id of the commit that it replaced. An earlier release leaves this out. */
  readonly follows?: string;
  readonly writes: Writes;
}

export const NO_COMMIT: Commit = { id: '', writes: new Map() };

const ID_AT_START = /^\{"id":"([\da-f-]{36})"/;
const START_BYTES = 64;

const contentSchema = jsonText.pipe(
  z.object({
    follows: z.string().optional(),
    writes: z.record(z.string().regex(RECORD_NAME), z.string().nullable()),
  }),
);

const idAtStartOf = (text: string | undefined): string | undefined => ID_AT_START.exec(text ?? '')?.[1];

export function readCommit(path: string): Commit {
  const text = readIfPresent(path);
  if (text === undefined) return NO_COMMIT;
  // It is replaced whole, so one that is damaged was damaged later, long after it had been copied.
  const { follows, writes = {} } = contentSchema.safeParse(text).data ?? {};
  // Where damage has taken the id, the text itself tells it from the next.
  return { id: idAtStartOf(text) ?? text, follows, writes: new Map(Object.entries(writes)) };
}

/** This is asked before every read and every write, and a journal can be large, so only its start is read. */
export const readCommitId = (path: string): string =>
  idAtStartOf(readStartIfPresent(path, START_BYTES)) ?? readCommit(path).id;

export const commitText = (previous: Commit, writes: Writes): string =>
  JSON.stringify({ id: randomUUID(), follows: previous.id, writes: Object.fromEntries(writes) });

import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf, UserError } from '../../model/errors.ts';
import { oneLine } from '../../redaction/printable.ts';
import { Collector } from './collector.ts';
import { Cursor } from './cursor.ts';
import { Paste } from './describe/paste.ts';
import { HOW_TO_SAVE, LIMITS, megabytes } from './limits.ts';
import { logNameOf, tailOfFile } from './logs.ts';
import { SavedReader } from './reader.ts';
import { Store } from './store.ts';
import { type Form, readStream } from './stream.ts';

export interface Saved {
  readonly reader: SavedReader;
  /** The newest time in the input. */
  readonly newest: number | undefined;
  /** About files that were passed over. */
  readonly notes: readonly string[];
}

interface Input {
  readonly path: string;
  readonly size: number;
  /** Named by the user, rather than found in a folder. */
  readonly named: boolean;
}

const DATA_FILE = /\.(?:json|jsonl|ndjson|ya?ml)$/i;
const TEXT_FILE = /\.(?:txt|md|out)$/i;
const LOG_FILE = /\.log$/i;

const WHAT_IT_IS: Readonly<Record<Form, string>> = {
  table: "is kubectl's table output, which leaves out why a pod is stuck",
  describe: 'looks like the text of "kubectl describe", but of nothing that podmedic reads',
  error: 'holds an error from kubectl, and no Kubernetes object',
  other: 'holds no Kubernetes object',
};

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EACCES: 'permission denied',
};

const shown = (path: string): string => (path === '-' ? 'standard input' : oneLine(path, 300));

function unreadable(path: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const reason = FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? oneLine(messageOf(error), 300);
  return new UserError(`Cannot read ${shown(path)}: ${reason}.`, { cause: error });
}

const tooMuch = (): UserError =>
  new UserError(
    `The input is over the limit of ${megabytes(LIMITS.input)}. Save one namespace at a time, or diagnose the live cluster.`,
  );

/** Links to folders are not followed, since they can form a loop. */
async function filesIn(folder: string): Promise<Input[]> {
  const found: Input[][] = [];
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.')) continue;
    if (entry.isDirectory()) found.push(await filesIn(path));
    else if (DATA_FILE.test(path) || TEXT_FILE.test(path) || LOG_FILE.test(path)) {
      const info = await stat(path);
      if (info.isFile()) found.push([{ path, size: info.size, named: false }]);
    }
  }
  return found.flat();
}

async function inputsAt(path: string): Promise<Input[]> {
  if (path === '-') return [{ path, size: 0, named: true }];
  try {
    const info = await stat(path);
    return info.isDirectory() ? await filesIn(path) : [{ path, size: info.size, named: true }];
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** Reads files, folders and `-`. Throws a UserError unless they hold at least one Kubernetes object. `savedAt` dates text that has only ages. */
export async function loadSaved(
  paths: readonly string[],
  stdin?: AsyncIterable<Uint8Array>,
  savedAt = Date.now(),
): Promise<Saved> {
  const found = (await Promise.all([...new Set(paths)].map(inputsAt))).flat();
  const isLog = ({ path, named }: Input): boolean => !named && LOG_FILE.test(path);
  const inputs = found.filter((input) => !isLog(input));
  if (inputs.reduce((sum, { size }) => sum + size, 0) > LIMITS.input) throw tooMuch();

  let bytesRead = 0;
  // A pipe has no size to check beforehand.
  async function* bytesOf(path: string): AsyncGenerator<Uint8Array> {
    const source: AsyncIterable<Uint8Array> = path === '-' ? (stdin ?? process.stdin) : createReadStream(path);
    for await (const chunk of source) {
      if ((bytesRead += chunk.length) > LIMITS.input) throw tooMuch();
      yield chunk;
    }
  }

  const store = new Store();
  const collector = new Collector(store);
  const notes: string[] = [];
  const pastes: Paste[] = [];
  let complaint: string | undefined;
  let damage: string | undefined;
  for (const { path, size } of found.filter(isLog))
    store.logs.add(logNameOf(resolve(path)), () => tailOfFile(path, size));
  for (const { path, named } of inputs) {
    const cursor = new Cursor(shown(path), bytesOf(path));
    const before = collector.found;
    try {
      const paste = new Paste(collector.log.bind(collector));
      const form = await readStream(cursor, collector, paste);
      if (paste.descriptions.length > 0) pastes.push(paste);
      if (collector.found > before || paste.descriptions.length > 0) continue;
      // An empty list is no fault beside other files: a dump has one for each kind.
      if (form === 'other' && !named) continue;
      complaint ??= `${cursor.name} ${WHAT_IT_IS[form]}`;
      notes.push(`Passed over ${cursor.name}: it ${WHAT_IT_IS[form]}.`);
    } catch (error) {
      if (named || bytesRead > LIMITS.input || store.isFull()) throw unreadable(path, error);
      // A text file in a folder may be anything. A support bundle's redaction breaks some of its data files.
      const isData = DATA_FILE.test(path) || collector.found > before;
      const { message } = unreadable(path, error);
      if (isData) damage ??= message;
      notes.unshift(
        isData
          ? `Skipped what cannot be read, so trouble in it goes unseen. ${message}`
          : `Passed over ${cursor.name}: it ${WHAT_IT_IS.other}.`,
      );
    } finally {
      await cursor.close();
    }
  }
  if (pastes.length > 0) {
    const { objects, present } = (await import('./describe/objects.ts')).objectsIn(pastes, store.newest ?? savedAt);
    for (const object of objects) collector.described(object);
    store.newest = Math.max(store.newest ?? 0, present);
  }
  if (store.isEmpty() && damage !== undefined) throw new UserError(damage);
  if (store.isEmpty())
    throw new UserError(`${complaint ?? `${paths.map(shown).join(', ')} ${WHAT_IT_IS.other}`}. ${HOW_TO_SAVE}`);
  return { reader: new SavedReader(store), newest: store.newest, notes };
}

// One record, one file, and a spare copy beside it: a forgotten record would mean acting twice.
import { createHash } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import * as z from 'zod';
import { jsonText } from '../../model/json-text.ts';
import type { CollectionName, Item, ItemKey } from '../../model/ports/table.ts';
import { UnreadableRecordError } from '../../model/records.ts';
import { SECOND } from '../../model/time.ts';
import { namesIn, readIfPresent, replaceFile } from './durable.ts';

const SPARE = '.spare';
/** Some file systems keep times so roughly that two writes within this can look like one. */
const COARSEST_FILE_TIME = 2 * SECOND;
export const RECORD_NAME = /^[a-z]+-[0-9a-f]{32}\.json$/;

const itemSchema = jsonText.pipe(
  z.object({
    collection: z.custom<CollectionName>((value) => typeof value === 'string'),
    id: z.string(),
    stamp: z.string(),
    wakeAt: z.number().optional(),
    expiresAt: z.number().optional(),
    data: z.unknown(),
  }),
);

/** A hash, since ids hold names from the cluster, and can be longer than a file name. */
export const fileNameOf = ({ collection, id }: ItemKey): string =>
  `${collection}-${createHash('sha256').update(id).digest('hex').slice(0, 32)}.json`;

export const collectionOf = (name: string): CollectionName => name.slice(0, name.indexOf('-')) as CollectionName;

export const parseItem = (text: string | undefined): Item | undefined => itemSchema.safeParse(text).data;

export class RecordFiles {
  constructor(readonly folder: string) {}

  *names(): Generator<string> {
    for (const name of namesIn(this.folder)) if (name.endsWith('.json') && RECORD_NAME.test(name)) yield name;
  }

  /** Differs once the file has been written again. Undefined if it is gone, or too new for that to be sure. */
  fingerprint(name: string): string | undefined {
    // This is called for every incident, and `join` is slow.
    const stats = statSync(this.folder + sep + name, { throwIfNoEntry: false });
    if (!stats || Math.abs(Date.now() - stats.mtimeMs) < COARSEST_FILE_TIME) return undefined;
    return `${stats.ino}-${stats.size}-${Math.floor(stats.mtimeMs)}`;
  }

  read(name: string): Item | undefined {
    const path = join(this.folder, name);
    const text = readIfPresent(path);
    const item = text === undefined ? undefined : (parseItem(text) ?? parseItem(readIfPresent(path + SPARE)));
    if (text === undefined || item) return item;
    throw new UnreadableRecordError(
      `${path} and its spare copy are both damaged; restore it from a backup, or delete it and podmedic forgets that record`,
    );
  }

  /** `null` deletes. */
  async write(name: string, text: string | null, onlyIf: () => boolean): Promise<void> {
    const path = join(this.folder, name);
    const copies = [path, path + SPARE];
    if (text !== null) {
      await Promise.all(copies.map((file) => replaceFile(file, text, { flush: file === path, onlyIf })));
    } else if (onlyIf()) {
      for (const file of copies) rmSync(file, { force: true });
    }
  }
}

// A transaction commits when it replaces journal.json, and is then copied to the records' own files. Readers lay the
// journal over those files, and the next writer finishes the copying first, so a crash at any point loses nothing.
// A writer that stalls loses its lock without knowing, so every change also depends on the journal being as it was read.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import { jsonText } from '../../model/json-text.ts';
import { checkOperations, conditionHolds, dueIds, inIdOrder } from '../../model/ports/table-rules.ts';
import type { CollectionName, Item, ItemKey, Operation, Table } from '../../model/ports/table.ts';
import { UnreadableRecordError } from '../../model/records.ts';
import { readIfPresent, replaceFile, syncFolder } from './durable.ts';
import { explained } from './folder-errors.ts';
import { whileWriting } from './locks.ts';
import { fileNameOf, parseItem, RECORD_NAME, RecordFiles } from './record-files.ts';

/** File name to content, or to null for a delete. */
type Writes = Readonly<Record<string, string | null>>;

const journalSchema = jsonText.pipe(
  z.object({ writes: z.record(z.string().regex(RECORD_NAME), z.string().nullable()) }),
);

/** An item without its data, which can be large and is read when it is asked for. */
type Entry = Omit<Item, 'data'>;

const entryOf = ({ data, ...entry }: Item): Entry => entry;

/** A damaged record fails only the transactions that depend on it. */
type CommitResult = boolean | UnreadableRecordError;

/** Transactions that arrive during a commit share the next, since most of its time goes on waiting for the disk. */
interface CommitBatch {
  readonly transactions: (readonly Operation[])[];
  readonly outcomes: Promise<CommitResult[]>;
}

export class FileTable implements Table {
  private readonly files: RecordFiles;
  private readonly journalPath: string;
  private readonly oneAtATime = pLimit(1);
  private waiting: CommitBatch | undefined;
  private journal: { text?: string; writes: Writes; isCopied: boolean } = { writes: {}, isCopied: true };
  /** The journal that this process is in the middle of writing. */
  private writing: string | undefined;
  /** By collection and file name. Dropped when another process has written. */
  private readonly indexes = new Map<CollectionName, Map<string, Entry>>();

  constructor(private readonly folder: string) {
    this.files = new RecordFiles(join(folder, 'records'));
    this.journalPath = join(folder, 'journal.json');
  }

  get(key: ItemKey): Promise<Item | undefined> {
    return this.reading(() => this.read(fileNameOf(key)));
  }

  list(collection: CollectionName, idPrefix = ''): Promise<Item[]> {
    return this.reading(() => {
      const names = [...this.indexOf(collection)].flatMap(([name, { id }]) => (id.startsWith(idPrefix) ? name : []));
      return inIdOrder(names.flatMap((name) => this.readOrStandIn(collection, name) ?? []));
    });
  }

  due(collection: CollectionName, now: number): Promise<string[]> {
    return this.reading(() => dueIds(this.indexOf(collection).values(), now));
  }

  /** Deletes for the records whose time is up, each on condition that it has not been written since. */
  expired(now: number): Promise<Operation[]> {
    return this.reading(() => {
      const collections = new Set(this.files.names().map((name) => name.split('-')[0] as CollectionName));
      return [...collections]
        .flatMap((collection) => [...this.indexOf(collection).values()])
        .filter(({ expiresAt }) => expiresAt !== undefined && expiresAt <= now)
        .map(({ collection, id, stamp }) => ({ op: 'delete', collection, id, expect: stamp }));
    });
  }

  async transact(operations: readonly Operation[]): Promise<boolean> {
    checkOperations(operations);
    const group = (this.waiting ??= this.newGroup());
    const place = group.transactions.push(operations) - 1;
    const outcome = (await group.outcomes)[place];
    if (outcome instanceof Error) throw outcome;
    return outcome === true;
  }

  private newGroup(): CommitBatch {
    const transactions: CommitBatch['transactions'] = [];
    const outcomes = this.oneAtATime(() => {
      this.waiting = undefined;
      return explained('write to', this.folder, () => whileWriting(this.folder, () => this.commit(transactions)));
    });
    return { transactions, outcomes };
  }

  private async commit(transactions: CommitBatch['transactions']): Promise<CommitResult[]> {
    this.readJournal();
    const isUnchanged = this.whileJournalIs(this.journal.text);
    await this.copyJournal();
    const pending = new Map<string, Item | null>();
    const outcomes = transactions.map((operations) => this.stage(operations, pending));
    if (pending.size === 0) return outcomes;

    const writes = Object.fromEntries([...pending].map(([name, item]) => [name, item && JSON.stringify(item)]));
    this.writing = JSON.stringify({ id: randomUUID(), writes });
    // To its callers, this is a race that was lost like any other: they read again.
    if (!(await replaceFile(this.journalPath, this.writing, { onlyIf: isUnchanged }))) return outcomes.map(() => false);
    await syncFolder(this.folder);
    this.readJournal();
    // It has taken effect. If the disk fills up now, the next transaction is the one to fail.
    await this.copyJournal().catch(() => undefined);
    return outcomes;
  }

  /** Adds a transaction's writes to those of the group, if its conditions hold after them. */
  private stage(operations: readonly Operation[], pending: Map<string, Item | null>): CommitResult {
    const stampOf = (name: string): string | undefined =>
      (pending.has(name) ? pending.get(name) : this.read(name))?.stamp;
    const holds = (operation: Operation): boolean =>
      operation.expect === undefined || conditionHolds(operation, stampOf(fileNameOf(operation)));
    try {
      if (!operations.every(holds)) return false;
    } catch (error) {
      if (error instanceof UnreadableRecordError) return error;
      throw error;
    }
    for (const operation of operations) {
      if (operation.op === 'delete') pending.set(fileNameOf(operation), null);
      if (operation.op !== 'put') continue;
      const { op, expect, ...item } = operation;
      pending.set(fileNameOf(item), item);
    }
    return true;
  }

  private async copyJournal(): Promise<void> {
    const { journal } = this;
    if (journal.isCopied) return;
    const isLatest = this.whileJournalIs(journal.text);
    const results = await Promise.allSettled(
      Object.entries(journal.writes).map(([name, text]) => this.files.write(name, text, isLatest)),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    await syncFolder(this.files.folder);
    journal.isCopied = true;
  }

  private whileJournalIs(text: string | undefined): () => boolean {
    return () => readIfPresent(this.journalPath) === text;
  }

  private reading<T>(read: () => T): Promise<T> {
    return explained('read', this.folder, () => {
      this.readJournal();
      return Promise.resolve(read());
    });
  }

  private readJournal(): void {
    const text = readIfPresent(this.journalPath);
    if (text === this.journal.text) return;
    // It is replaced whole, so one that is damaged was damaged later, long after it had been copied.
    const writes = journalSchema.safeParse(text).data?.writes ?? {};
    this.journal = { text, writes, isCopied: false };
    if (text !== this.writing) this.indexes.clear();
    for (const [name, content] of Object.entries(writes)) {
      const index = this.indexes.get(name.split('-')[0] as CollectionName);
      const item = index && parseItem(content ?? undefined);
      if (item) index.set(name, entryOf(item));
      else index?.delete(name);
    }
  }

  private read(name: string): Item | undefined {
    const written = this.journal.writes[name];
    return written === undefined ? this.files.read(name) : parseItem(written ?? undefined);
  }

  /** In a list, a damaged record has its file's name for an id and no data, so that it does not hide the others. */
  private readOrStandIn(collection: CollectionName, name: string): Item | undefined {
    try {
      return this.read(name);
    } catch (error) {
      if (!(error instanceof UnreadableRecordError)) throw error;
      return { collection, id: join(this.files.folder, name), stamp: '', data: undefined };
    }
  }

  private indexOf(collection: CollectionName): Map<string, Entry> {
    let index = this.indexes.get(collection);
    if (!index) {
      const names = new Set([...this.files.names(), ...Object.keys(this.journal.writes)]);
      const entries = [...names].flatMap((name) => {
        const item = name.startsWith(`${collection}-`) ? this.readOrStandIn(collection, name) : undefined;
        return item ? [[name, entryOf(item)] as const] : [];
      });
      this.indexes.set(collection, (index = new Map(entries)));
    }
    return index;
  }
}

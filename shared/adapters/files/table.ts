// A transaction commits when it replaces journal.json, and is then copied to the records' own files. Readers lay the
// journal over those files, and the next writer finishes the copying first, so a crash at any point loses nothing.
// A writer that stalls loses its lock without knowing, so every change also depends on the journal being as it was read.
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { HeadingTest } from '../../model/incident-heading.ts';
import { checkOperations, conditionHolds, dueIds, inIdOrder } from '../../model/ports/table-rules.ts';
import type { CollectionName, Item, ItemKey, Operation, Table } from '../../model/ports/table.ts';
import { UnreadableRecordError } from '../../model/records.ts';
import { Catalogue } from './catalogue.ts';
import { replaceFile, syncFolder } from './durable.ts';
import { explained, explanationOf } from './folder-errors.ts';
import { type Commit, commitText, NO_COMMIT, readCommit, readCommitId } from './journal.ts';
import { whileWriting } from './locks.ts';
import { collectionOf, fileNameOf, parseItem, RecordFiles } from './record-files.ts';

export const INDEX_FOLDER = 'index';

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
  private journal: Commit & { isCopied: boolean } = { ...NO_COMMIT, isCopied: true };
  private readonly catalogue: Catalogue;

  constructor(private readonly folder: string) {
    this.files = new RecordFiles(join(folder, 'records'));
    this.journalPath = join(folder, 'journal.json');
    this.catalogue = new Catalogue(join(folder, INDEX_FOLDER), {
      names: () => this.names(),
      fingerprint: (name) => (this.journal.writes.has(name) ? undefined : this.files.fingerprint(name)),
      read: (name) => this.readOrStandIn(name),
    });
  }

  get(key: ItemKey): Promise<Item | undefined> {
    return this.reading(() => this.read(fileNameOf(key)));
  }

  list(collection: CollectionName, idPrefix = ''): Promise<Item[]> {
    return this.reading(() => inIdOrder(this.catalogue.items(collection, idPrefix)));
  }

  async *newestIncidents(isWanted: HeadingTest): AsyncGenerator<Item> {
    try {
      this.readJournal();
      yield* this.catalogue.incidents.newest(isWanted);
    } catch (error) {
      throw explanationOf('read', this.folder, error);
    }
  }

  incidentIds(idPrefix = ''): Promise<string[]> {
    return this.reading(async () => (await this.catalogue.incidents.ids()).filter((id) => id.startsWith(idPrefix)));
  }

  due(collection: CollectionName, now: number): Promise<string[]> {
    return this.reading(async () => dueIds(await this.catalogue.wakeTimes(collection), now));
  }

  /** Deletes for the records whose time is up, each on condition that it has not been written since. */
  expired(now: number): Promise<Operation[]> {
    return this.reading(async () => {
      const expired = await this.catalogue.expired(now);
      return expired.map(({ collection, id, stamp }) => ({ op: 'delete', collection, id, expect: stamp }));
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
    const previous = this.journal;
    const isUnchanged = this.whileJournalIs(previous);
    await this.copyJournal();
    const pending = new Map<string, Item | null>();
    const outcomes = transactions.map((operations) => this.stage(operations, pending));
    if (pending.size === 0) return outcomes;

    const writes = new Map([...pending].map(([name, item]) => [name, item && JSON.stringify(item)]));
    const text = commitText(previous, writes);
    // To its callers, this is a race that was lost like any other: they read again.
    if (!(await replaceFile(this.journalPath, text, { onlyIf: isUnchanged }))) return outcomes.map(() => false);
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
    const isLatest = this.whileJournalIs(journal);
    const results = await Promise.allSettled(
      [...journal.writes].map(([name, text]) => this.files.write(name, text, isLatest)),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    await syncFolder(this.files.folder);
    journal.isCopied = true;
  }

  private whileJournalIs({ id }: Commit): () => boolean {
    return () => readCommitId(this.journalPath) === id;
  }

  private reading<T>(read: () => T | Promise<T>): Promise<T> {
    return explained('read', this.folder, () => {
      this.readJournal();
      return Promise.resolve(read());
    });
  }

  private readJournal(): void {
    const known = this.journal.id;
    if (readCommitId(this.journalPath) === known) return;
    this.journal = { ...readCommit(this.journalPath), isCopied: false };
    if (this.journal.follows === known) this.catalogue.noteWrites(this.journal.writes);
    else this.catalogue.forget();
  }

  private *names(): Generator<string> {
    const { writes } = this.journal;
    for (const name of this.files.names()) if (!writes.has(name)) yield name;
    for (const [name, text] of writes) if (text !== null) yield name;
  }

  private read(name: string): Item | undefined {
    const written = this.journal.writes.get(name);
    return written === undefined ? this.files.read(name) : parseItem(written ?? undefined);
  }

  /** In a list, a damaged record has its file's name for an id and no data, so that it does not hide the others. */
  private readOrStandIn(name: string): Item | undefined {
    try {
      return this.read(name);
    } catch (error) {
      if (!(error instanceof UnreadableRecordError)) throw error;
      return { collection: collectionOf(name), id: join(this.files.folder, name), stamp: '', data: undefined };
    }
  }
}

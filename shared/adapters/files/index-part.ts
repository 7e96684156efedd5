// A sixteenth of the index of incidents, held against the records that it describes.
import { listingOf } from '../../model/incident-heading.ts';
import { compareIds } from '../../model/ports/table-rules.ts';
import type { Item } from '../../model/ports/table.ts';
import { type Details, type Identity, type IndexFile, readIndexFile, writeIndexFile } from './index-file.ts';

/** Fewer records than this are read again sooner than the file is written, so a short history has no index. */
const CHANGES_WORTH_SAVING = 16;
/** The time of opening of a record that cannot be read. It goes first, so that no page keeps quiet about it. */
const UNKNOWN = Infinity;

/** Records as they are now. */
export interface RecordSource {
  /** The file names, in no order. */
  names(): string[];
  /** Differs once the record has been written again. Undefined where that cannot be promised. */
  fingerprint(name: string): string | undefined;
  read(name: string): Item | undefined;
}

/** A record that is damaged, or in a newer format, has no heading. */
export type Glance = Pick<Details, 'wakeAt' | 'expiresAt'> & Partial<Pick<Details, 'heading'>>;

/** One incident. Until its record has been read, one that the index lacks has only a name. */
export interface Row {
  readonly part: IndexPart;
  readonly name: string;
  id: string;
  openedAt: number;
  /** A number is their position in the file. */
  details: Details | number | undefined;
}

export const newestFirst = (a: Identity, b: Identity): number =>
  a.openedAt === b.openedAt ? compareIds(a.id, b.id) : b.openedAt - a.openedAt;

export class IndexPart {
  /** One for each record, whether or not the index knows it. */
  readonly rows: Row[] = [];
  private readonly file: IndexFile;
  private changes = 0;

  constructor(
    private readonly path: string,
    private readonly records: RecordSource,
    names: readonly string[],
  ) {
    this.file = readIndexFile(path);
    const { ids, openedAts } = this.file;
    const unknown = new Set(names);
    this.file.names.forEach((name, at) => {
      const exists = unknown.delete(name);
      if (exists)
        this.rows.push({ part: this, name, id: ids[at] ?? '', openedAt: openedAts[at] ?? UNKNOWN, details: at });
      else this.changes++;
    });
    for (const name of unknown) this.rows.push({ part: this, name, id: '', openedAt: UNKNOWN, details: undefined });
  }

  /** All rows, each with its id and time of opening. Only the records that the index lacks are read. */
  identified(): Row[] {
    return this.rows.filter((row) => row.details !== undefined || this.glanceAt(row));
  }

  /** What is true of the record now. It is read only if it has changed. Undefined if it is gone. */
  glanceAt(row: Row): Glance | undefined {
    // The fingerprint is taken first. If a write comes in between, the details only look older than they are.
    const fingerprint = this.records.fingerprint(row.name);
    const known = this.detailsOf(row);
    if (known && known.fingerprint === fingerprint) return known;

    const item = this.records.read(row.name);
    if (!item) return undefined;
    const { id, wakeAt, expiresAt } = item;
    const listing = listingOf(item.data);
    row.id = id;
    row.openedAt = listing?.openedAt ?? UNKNOWN;
    row.details = listing && { fingerprint: fingerprint ?? '', wakeAt, expiresAt, heading: listing.heading };
    if (row.details?.fingerprint !== known?.fingerprint) this.changes++;
    return row.details ?? { wakeAt, expiresAt };
  }

  async save(): Promise<void> {
    if (this.changes < CHANGES_WORTH_SAVING) return;
    this.changes = 0;
    // Stored in order, the sixteen parts take little sorting together.
    const known = this.rows.toSorted(newestFirst).flatMap((row) => {
      const details = this.detailsOf(row);
      return details ? [[row, details] as const] : [];
    });
    await writeIndexFile(this.path, known);
  }

  private detailsOf({ details }: Row): Details | undefined {
    return typeof details === 'number' ? this.file.detailsAt(details) : details;
  }
}

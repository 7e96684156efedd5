// One part of the index of incidents, held against the records that it describes.
import { listingOf } from '../../model/incident-heading.ts';
import { compareIds } from '../../model/ports/table-rules.ts';
import type { Item } from '../../model/ports/table.ts';
import {
  type Details,
  detailsIn,
  detailsText,
  EMPTY,
  type Identity,
  type IndexFile,
  readIndexFile,
  writeIndexFile,
} from './index-file.ts';

/** A smaller share of its records is read again sooner than the file is written. */
const SHARE_WORTH_SAVING = 0.02;
/** The time of opening of a record that cannot be read. It goes first, so that no page keeps quiet about it. */
const UNKNOWN = Infinity;

/** Records as they are now. */
export interface RecordSource {
  /** The file names, in no order. */
  names(): Iterable<string>;
  /** Differs once the record has been written again. Undefined where that cannot be promised. */
  fingerprint(name: string): string | undefined;
  read(name: string): Item | undefined;
}

/** A record that is damaged, or in a newer format, has no heading. */
export type Glance = Pick<Details, 'wakeAt' | 'expiresAt'> & Partial<Pick<Details, 'heading'>>;

/**
 * One incident. Until its record has been read, one that the index lacks has only a name.
 * It holds no object literal and is none: V8 may take those for long-lived, and then lets 50 MB of them pile up.
 */
export class Row {
  constructor(
    readonly part: IndexPart,
    readonly name: string,
    public id = '',
    public openedAt = UNKNOWN,
    /** Their position in the file or, once the record has been read, their text. */
    public details?: number | string,
  ) {}
}

export const newestFirst = (a: Identity, b: Identity): number =>
  a.openedAt === b.openedAt ? compareIds(a.id, b.id) : b.openedAt - a.openedAt;

export class IndexPart {
  /** One for each record, whether or not the index knows it. */
  readonly rows: Row[] = [];
  private readonly file: IndexFile;
  private changes = 0;

  /** With no `path`, it knows nothing and keeps nothing. */
  constructor(
    private readonly path: string | undefined,
    private readonly records: RecordSource,
    names: readonly string[],
  ) {
    this.file = path === undefined ? EMPTY : readIndexFile(path);
    const { ids, openedAts } = this.file;
    const unknown = new Set(names);
    this.file.names.forEach((name, at) => {
      const exists = unknown.delete(name);
      if (exists) this.rows.push(new Row(this, name, ids[at], openedAts[at], at));
      else this.changes++;
    });
    for (const name of unknown) this.rows.push(new Row(this, name));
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
    const fresh = listing && { fingerprint: fingerprint ?? '', wakeAt, expiresAt, heading: listing.heading };
    row.details = fresh && detailsText(fresh);
    if (fresh?.fingerprint !== known?.fingerprint) this.changes++;
    return fresh ?? { wakeAt, expiresAt };
  }

  async save(): Promise<void> {
    if (this.path === undefined || this.changes <= this.rows.length * SHARE_WORTH_SAVING) return;
    this.changes = 0;
    // Stored in order, the parts take less sorting together.
    const known = this.rows.filter(({ details }) => details !== undefined).sort(newestFirst);
    await writeIndexFile(
      this.path,
      known,
      known.flatMap((row) => this.textOf(row) ?? []),
    );
  }

  private detailsOf({ details }: Row): Details | undefined {
    if (details === undefined) return undefined;
    return typeof details === 'number' ? this.file.detailsAt(details) : detailsIn(details);
  }

  private textOf(row: Row): string | undefined {
    if (typeof row.details === 'string') return row.details;
    const details = this.detailsOf(row);
    return details && detailsText(details);
  }
}

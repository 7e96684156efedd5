// A record's file name says nothing of its age, so without this the newest incident could be in any file.
// The index is a cache that readers keep, and no transaction touches it. It cannot hide an incident, whoever wrote it:
// the folder's listing says which there are, and what it says of one is believed only while the file is unchanged.
// The exceptions are the id and the time of opening, which never change.
import { join } from 'node:path';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { type HeadingTest, listingOf } from '../../model/incident-heading.ts';
import type { Item } from '../../model/ports/table.ts';
import { type Glance, IndexPart, newestFirst, type RecordSource, type Row } from './index-part.ts';

/** A part for each first digit of the hash, so that `run` holds only one of them at a time. */
const DIGIT_AT = 'incident-'.length;
/** Some milliseconds' work. A pass in the same process waits no longer than that. */
const GLANCES_AT_A_STRETCH = 200;
/** Reading this many records takes less time than parsing the index's details, and is enough for most pages. */
const READ_OUTRIGHT = 500;

export class IncidentIndex {
  constructor(
    private readonly folder: string,
    private readonly records: RecordSource,
  ) {}

  /** In no order. Each is shown as it is at the moment of the call to `visit`. */
  async forEach(visit: (row: Pick<Row, 'name' | 'id'>, glance: Glance) => void): Promise<void> {
    let glances = 0;
    for (const part of this.parts()) {
      for (const row of part.rows) {
        const glance = part.glanceAt(row);
        if (glance) visit(row, glance);
        if (++glances % GLANCES_AT_A_STRETCH === 0) await letOthersRun();
      }
      await part.save();
    }
  }

  /** In no order. */
  async ids(): Promise<string[]> {
    const ids: string[] = [];
    for (const part of this.parts()) {
      for (const { id } of part.identified()) ids.push(id);
      await part.save();
    }
    return ids;
  }

  async *newest(isWanted: HeadingTest): AsyncGenerator<Item> {
    const parts = [...this.parts()];
    const rows = ([] as Row[]).concat(...parts.map((part) => part.identified())).sort(newestFirst);
    try {
      for (const [position, row] of rows.entries()) {
        const item = position < READ_OUTRIGHT ? this.readThenAsk(row, isWanted) : this.askThenRead(row, isWanted);
        if (item) yield item;
      }
    } finally {
      for (const part of parts) await part.save();
    }
  }

  private readThenAsk({ name }: Row, isWanted: HeadingTest): Item | undefined {
    const item = this.records.read(name);
    const heading = listingOf(item?.data)?.heading;
    return !heading || isWanted(heading) ? item : undefined;
  }

  private askThenRead(row: Row, isWanted: HeadingTest): Item | undefined {
    const heading = row.part.glanceAt(row)?.heading;
    return !heading || isWanted(heading) ? this.records.read(row.name) : undefined;
  }

  private *parts(): Generator<IndexPart> {
    const namesByDigit = new Map<string, string[]>([...'0123456789abcdef'].map((digit) => [digit, []]));
    for (const name of this.records.names()) namesByDigit.get(name.charAt(DIGIT_AT))?.push(name);
    for (const [digit, names] of namesByDigit) {
      yield new IndexPart(join(this.folder, `incidents-${digit}.txt`), this.records, names);
    }
  }
}

// A record's file name says nothing of its age, so without this the newest incident could be in any file.
// The index is a cache that readers keep, and no transaction touches it. It cannot hide an incident, whoever wrote it:
// the folder's listing says which there are, and what it says of one is believed only while the file is unchanged.
// The exceptions are the id and the time of opening, which never change.
import { join } from 'node:path';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { type HeadingTest, listingOf } from '../../model/incident-heading.ts';
import type { Item } from '../../model/ports/table.ts';
import { type Glance, IndexPart, newestFirst, type RecordSource, type Row } from './index-part.ts';

/** There is a part for each first two digits of the hash. `run` holds one at a time, so its heap need not grow. */
const PART_IN_NAME = ['incident-'.length, 'incident-00'.length] as const;
/** A shorter history is read in no time, and gets no index. */
const WORTH_AN_INDEX = 500;
/** Reading this many records takes less time than parsing the index's details, and is enough for most pages. */
const READ_OUTRIGHT = 500;

export class IncidentIndex {
  constructor(
    private readonly folder: string,
    private readonly records: RecordSource,
  ) {}

  /** In no order. Each is shown as it is at the moment of the call to `visit`. */
  async forEach(visit: (row: Pick<Row, 'name' | 'id'>, glance: Glance) => void): Promise<void> {
    for (const part of this.parts()) {
      for (const row of part.rows) {
        const glance = part.glanceAt(row);
        if (glance) visit(row, glance);
      }
      await part.save();
      // A part is some milliseconds' work. A pass in the same process waits no longer than that.
      await letOthersRun();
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
    const namesByPart = new Map<string, string[]>();
    let count = 0;
    for (const name of this.records.names()) {
      const digits = name.slice(...PART_IN_NAME);
      const names = namesByPart.get(digits);
      if (names) names.push(name);
      else namesByPart.set(digits, [name]);
      count++;
    }
    for (const [digits, names] of namesByPart) {
      const path = count < WORTH_AN_INDEX ? undefined : join(this.folder, `incidents-${digits}.txt`);
      yield new IndexPart(path, this.records, names);
    }
  }
}

// An incident's id starts with the day on which it opened, and the rest is random. So the table, read backwards, gives
// the newest day first, and a day is in order once all of it has been read.
import type { HeadingTest } from '../../model/incident-heading.ts';
import { wantedNewestFirst } from '../../model/ports/table-rules.ts';
import type { Item } from '../../model/ports/table.ts';

const dayOf = ({ id }: Item): string | undefined => /^\d{8}(?=-)/.exec(id)?.[0];

export async function* newestByDay(lastIdFirst: AsyncIterable<Item>, isWanted: HeadingTest): AsyncGenerator<Item> {
  let day: string | undefined;
  let ofDay: Item[] = [];
  for await (const item of lastIdFirst) {
    const itsDay = dayOf(item) ?? day;
    if (day !== undefined && itsDay !== day) {
      yield* wantedNewestFirst(ofDay, isWanted);
      ofDay = [];
    }
    day = itsDay;
    ofDay.push(item);
  }
  yield* wantedNewestFirst(ofDay, isWanted);
}

// What every Table has in common. The limits are DynamoDB's, so that what works with a state folder works in AWS.
import { type HeadingTest, listingOf } from '../incident-heading.ts';
import type { Item, Operation } from './table.ts';

const MAX_OPERATIONS = 100;
const MAX_ID_BYTES = 512;
const MAX_DATA_BYTES = 350 * 1024;

export function checkOperations(operations: readonly Operation[]): void {
  if (operations.length > MAX_OPERATIONS) {
    throw new RangeError(`a transaction has ${operations.length} operations; the limit is ${MAX_OPERATIONS}`);
  }
  const seen = new Set<string>();
  for (const operation of operations) {
    const name = `${operation.collection} record ${operation.id}`;
    if (seen.has(name)) throw new RangeError(`a transaction names the ${name} twice`);
    seen.add(name);
    if (operation.id === '' || Buffer.byteLength(operation.id) > MAX_ID_BYTES) {
      throw new RangeError(`the id of a ${operation.collection} record must have 1 to ${MAX_ID_BYTES} bytes`);
    }
    if (operation.op === 'put' && Buffer.byteLength(JSON.stringify(operation.data)) > MAX_DATA_BYTES) {
      throw new RangeError(`the ${name} is over ${MAX_DATA_BYTES / 1024} KB`);
    }
  }
}

/** `stamp` is the item's, or undefined if there is none. */
export const conditionHolds = ({ expect }: Operation, stamp: string | undefined): boolean =>
  expect === undefined || expect === (stamp ?? null);

/** By UTF-8 bytes, as DynamoDB sorts. */
export const inIdOrder = <T extends Pick<Item, 'id'>>(items: readonly T[]): T[] =>
  items
    .map((item) => ({ item, bytes: Buffer.from(item.id) }))
    .sort((a, b) => Buffer.compare(a.bytes, b.bytes))
    .map(({ item }) => item);

export const compareIds = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** What `newestIncidents` gives of these. */
export function wantedNewestFirst(incidents: readonly Item[], isWanted: HeadingTest): Item[] {
  const unreadable: Item[] = [];
  const wanted: { item: Item; openedAt: number }[] = [];
  for (const item of inIdOrder(incidents)) {
    const listing = listingOf(item.data);
    if (!listing) unreadable.push(item);
    else if (isWanted(listing.heading)) wanted.push({ item, openedAt: listing.openedAt });
  }
  return [...unreadable, ...wanted.sort((a, b) => b.openedAt - a.openedAt).map(({ item }) => item)];
}

export function dueIds(items: Iterable<Pick<Item, 'id' | 'wakeAt'>>, now: number): string[] {
  const due: { id: string; wakeAt: number }[] = [];
  for (const { id, wakeAt } of items) if (wakeAt !== undefined && wakeAt <= now) due.push({ id, wakeAt });
  return inIdOrder(due)
    .sort((a, b) => a.wakeAt - b.wakeAt)
    .map(({ id }) => id);
}

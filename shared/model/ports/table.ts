// The one store for state. The file and DynamoDB adapters hold no rule, and of a record's data they know only an
// incident's heading: history is the one collection that is too long to read whole.
import type { HeadingTest } from '../incident-heading.ts';

/** In DynamoDB, the partition key, which lets IAM grant one collection and not another. */
export type CollectionName =
  | 'workload'
  | 'incident'
  | 'pause'
  | 'budget'
  | 'outage'
  | 'look'
  | 'healthy'
  | 'blocker'
  | 'click'
  | 'notice'
  | 'delivery'
  | 'destination'
  | 'thread'
  | 'policies'
  | 'cluster';

export interface ItemKey {
  readonly collection: CollectionName;
  /** Any text of up to 512 bytes. */
  readonly id: string;
}

export interface ItemContent {
  /** JSON of up to 350 KB. */
  readonly data: unknown;
  /** When `due` starts to return it. */
  readonly wakeAt?: number;
  /** When the store may clear it away. It can still be read for some time after. */
  readonly expiresAt?: number;
}

export interface Item extends ItemKey, ItemContent {
  /** Changes with every write. */
  readonly stamp: string;
}

/** `expect` is the stamp that the item must have, `null` if it must not exist, or undefined for no condition. */
export type Operation = ItemKey &
  (
    | ({ readonly op: 'put'; readonly stamp: string; readonly expect?: string | null } & ItemContent)
    | { readonly op: 'delete'; readonly expect?: string | null }
    | { readonly op: 'check'; readonly expect: string | null }
  );

export interface Table {
  /** Sees every finished write. */
  get(key: ItemKey): Promise<Item | undefined>;
  /** In order of id. Sees every finished write. */
  list(collection: CollectionName, idPrefix?: string): Promise<Item[]>;
  /**
   * The incidents that are wanted, the last opened first, and by id where two opened together. It reads little more than
   * the caller takes. `isWanted` is asked once of each. A record with no heading is handed over unasked, out of order.
   */
  newestIncidents(isWanted: HeadingTest): AsyncIterable<Item>;
  /** In no order. */
  incidentIds(idPrefix?: string): Promise<string[]>;
  /** The ids whose `wakeAt` is `now` or earlier, the longest overdue first. May lag behind writes. */
  due(collection: CollectionName, now: number): Promise<string[]>;
  /**
   * All or nothing, for up to 100 operations on different items. False if a condition failed or another writer got
   * in the way: read again and retry. If it throws, it may or may not have taken effect.
   */
  transact(operations: readonly Operation[]): Promise<boolean>;
}

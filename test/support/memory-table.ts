import type { HeadingTest } from '../../shared/model/incident-heading.ts';
import type { CollectionName, Item, ItemKey, Operation, Table } from '../../shared/model/ports/table.ts';
import {
  checkOperations,
  conditionHolds,
  dueIds,
  inIdOrder,
  wantedNewestFirst,
} from '../../shared/model/ports/table-rules.ts';

const keyOf = ({ collection, id }: ItemKey) => `${collection}/${id}`;

/** Keeps items as JSON, as the real tables do, so that nothing is shared with the caller. */
export class MemoryTable implements Table {
  private readonly items = new Map<string, string>();

  async get(key: ItemKey): Promise<Item | undefined> {
    return this.read(key);
  }

  async list(collection: CollectionName, idPrefix = ''): Promise<Item[]> {
    return this.all(collection, idPrefix);
  }

  async *newestIncidents(isWanted: HeadingTest): AsyncGenerator<Item> {
    yield* wantedNewestFirst(this.all('incident', ''), isWanted);
  }

  async incidentIds(idPrefix = ''): Promise<string[]> {
    return this.all('incident', idPrefix).map(({ id }) => id);
  }

  async due(collection: CollectionName, now: number): Promise<string[]> {
    return dueIds(this.all(collection, ''), now);
  }

  async transact(operations: readonly Operation[]): Promise<boolean> {
    checkOperations(operations);
    if (!operations.every((operation) => conditionHolds(operation, this.read(operation)?.stamp))) return false;
    for (const operation of operations) {
      const { op, expect, ...item } = operation;
      if (op === 'put') this.items.set(keyOf(item), JSON.stringify(item));
      if (op === 'delete') this.items.delete(keyOf(item));
    }
    return true;
  }

  private read(key: ItemKey): Item | undefined {
    const json = this.items.get(keyOf(key));
    return json === undefined ? undefined : JSON.parse(json);
  }

  private all(collection: CollectionName, id: string): Item[] {
    const prefix = keyOf({ collection, id });
    return inIdOrder([...this.items].filter(([key]) => key.startsWith(prefix)).map(([, json]) => JSON.parse(json)));
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import {
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryCommandInput,
  type QueryCommandOutput,
  TransactionCanceledException,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import { jitteredDelay } from '../../model/back-off.ts';
import { TABLE_LAYOUT } from '../../model/deployment.ts';
import type { HeadingTest } from '../../model/incident-heading.ts';
import type { CollectionName, Item, ItemKey, Operation, Table } from '../../model/ports/table.ts';
import { newestByDay } from './dynamo-history.ts';
import { type Attributes, idOf, itemOf, itemOrStandIn, keyOf, writeOf } from './dynamo-items.ts';
import { AwsUnavailableError, callAws, errorName, explainAwsError, wasRetried } from './errors.ts';

const { partitionKey, sortKey, dueIndex } = TABLE_LAYOUT;
const TRIES = 4;
const BACK_OFF = { first: 60, longest: 240 };
const FIRST_READ_OF_HISTORY = 128;
const LONGEST_READ_OF_HISTORY = 1024;

type Query = Omit<QueryCommandInput, 'TableName'>;

function within(collection: CollectionName, idPrefix: string): Query {
  // DynamoDB refuses an empty string in a key condition.
  const narrowed = idPrefix !== '';
  return {
    ConsistentRead: true,
    KeyConditionExpression: `${partitionKey} = :collection${narrowed ? ` AND begins_with(${sortKey}, :prefix)` : ''}`,
    ExpressionAttributeValues: { ':collection': { S: collection }, ...(narrowed && { ':prefix': { S: idPrefix } }) },
  };
}

/** Why DynamoDB turned a write down without applying any of it. */
function refusalOf(error: unknown): 'condition' | 'conflict' | 'throttled' | undefined {
  const codes =
    error instanceof TransactionCanceledException
      ? (error.CancellationReasons ?? []).map(({ Code }) => Code)
      : [errorName(error).replace(/Exception$/, '')];
  if (codes.includes('ConditionalCheckFailed')) return 'condition';
  if (codes.includes('TransactionConflict')) return 'conflict';
  // The SDK retries a throttled call, but not a transaction that was cancelled because one item was throttled.
  const throttled = codes.includes('ThrottlingError') || codes.includes('ProvisionedThroughputExceeded');
  return throttled && error instanceof TransactionCanceledException ? 'throttled' : undefined;
}

export class DynamoTable implements Table {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly name: string,
  ) {}

  async get(key: ItemKey): Promise<Item | undefined> {
    const { Item: found } = await callAws(`read the table ${this.name}`, () =>
      this.client.send(new GetItemCommand({ TableName: this.name, Key: keyOf(key), ConsistentRead: true })),
    );
    return found && itemOf(key.collection, found);
  }

  async list(collection: CollectionName, idPrefix = ''): Promise<Item[]> {
    const found = await this.query(within(collection, idPrefix));
    return found.map((attributes) => itemOf(collection, attributes));
  }

  newestIncidents(isWanted: HeadingTest): AsyncIterable<Item> {
    return newestByDay(this.incidentsBackwards(), isWanted);
  }

  async incidentIds(idPrefix = ''): Promise<string[]> {
    const found = await this.query({ ...within('incident', idPrefix), ProjectionExpression: sortKey });
    return found.map(idOf);
  }

  async due(collection: CollectionName, now: number): Promise<string[]> {
    const found = await this.query({
      IndexName: dueIndex.name,
      KeyConditionExpression: `${dueIndex.partitionKey} = :collection AND ${dueIndex.sortKey} <= :now`,
      ExpressionAttributeValues: { ':collection': { S: collection }, ':now': { N: String(now) } },
    });
    return found.map(idOf);
  }

  async transact(operations: readonly Operation[]): Promise<boolean> {
    if (operations.length === 0) return true;
    for (let tries = 1; ; tries++) {
      try {
        await this.write(operations);
        return true;
      } catch (error) {
        const refusal = refusalOf(error);
        if (refusal !== undefined && wasRetried(error) && (await this.tookEffect(operations, error))) return true;
        if (refusal === 'condition' || (refusal === 'conflict' && tries === TRIES)) return false;
        if (refusal === undefined || tries === TRIES) throw explainAwsError(`write to the table ${this.name}`, error);
      }
      // Transactions conflict even where they only check the same item, as all claims do with the pauses.
      await sleep(jitteredDelay(tries, BACK_OFF));
    }
  }

  /** A lone write costs half as much outside a transaction. */
  private write(operations: readonly Operation[]): Promise<unknown> {
    const writes = operations.map((operation) => writeOf(this.name, operation));
    const only = writes.length === 1 ? writes[0] : undefined;
    if (only?.Put) return this.client.send(new PutItemCommand(only.Put));
    if (only?.Delete) return this.client.send(new DeleteItemCommand(only.Delete));
    return this.client.send(new TransactWriteItemsCommand({ TransactItems: writes }));
  }

  /**
   * When a reply is lost, the SDK sends the write again, and its condition then fails on its own first try. Answering
   * false would have the caller do the same thing twice. The stamp shows that it worked. Only for a transaction does
   * the refusal show that it did not: the SDK gives it a token, with which the repeat of an applied one succeeds.
   */
  private async tookEffect(operations: readonly Operation[], cause: unknown): Promise<boolean> {
    const put = operations.find((operation) => operation.op === 'put');
    if (put && (await this.get(put))?.stamp === put.stamp) return true;
    if (cause instanceof TransactionCanceledException) return false;
    throw new AwsUnavailableError(`cannot tell whether a write to the table ${this.name} took effect`, { cause });
  }

  /** The first read is enough for a page of quiet days. Each further one is twice as long, up to DynamoDB's 1 MB. */
  private async *incidentsBackwards(): AsyncGenerator<Item> {
    const backwards = { ...within('incident', ''), ScanIndexForward: false };
    let limit = FIRST_READ_OF_HISTORY;
    let start: Attributes | undefined;
    do {
      const page = await this.queryPage({ ...backwards, Limit: limit }, start);
      for (const attributes of page.Items ?? []) yield itemOrStandIn('incident', attributes);
      start = page.LastEvaluatedKey;
      limit = Math.min(2 * limit, LONGEST_READ_OF_HISTORY);
    } while (start);
  }

  private async query(input: Query): Promise<Attributes[]> {
    const found: Attributes[] = [];
    let start: Attributes | undefined;
    do {
      const page = await this.queryPage(input, start);
      found.push(...(page.Items ?? []));
      start = page.LastEvaluatedKey;
    } while (start);
    return found;
  }

  private queryPage(input: Query, start: Attributes | undefined): Promise<QueryCommandOutput> {
    const command = new QueryCommand({ ...input, TableName: this.name, ExclusiveStartKey: start });
    return callAws(`read the table ${this.name}`, () => this.client.send(command));
  }
}

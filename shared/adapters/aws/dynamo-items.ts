// How the table's items and operations are written in DynamoDB's terms.
import type { AttributeValue, TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { TABLE_LAYOUT } from '../../model/deployment.ts';
import type { CollectionName, Item, ItemKey, Operation } from '../../model/ports/table.ts';
import { UnreadableRecordError } from '../../model/records.ts';
import { SECOND } from '../../model/time.ts';

export type Attributes = Record<string, AttributeValue>;

const { partitionKey, sortKey, timeToLive, dueIndex } = TABLE_LAYOUT;

export const keyOf = ({ collection, id }: ItemKey): Attributes => ({
  [partitionKey]: { S: collection },
  [sortKey]: { S: id },
});

export const idOf = (attributes: Attributes): string => attributes[sortKey]?.S ?? '';

export function itemOf(collection: CollectionName, attributes: Attributes): Item {
  const id = idOf(attributes);
  const wakeAt = attributes[dueIndex.sortKey]?.N;
  const expiresAt = attributes.expiresAt?.N;
  let data: unknown;
  try {
    data = JSON.parse(attributes.data?.S ?? '');
  } catch (cause) {
    const message = `the ${collection} record ${id} holds no JSON; restore it from a backup, or delete it`;
    throw new UnreadableRecordError(message, { cause });
  }
  return {
    collection,
    id,
    stamp: attributes.stamp?.S ?? '',
    data,
    ...(wakeAt !== undefined && { wakeAt: Number(wakeAt) }),
    ...(expiresAt !== undefined && { expiresAt: Number(expiresAt) }),
  };
}

/** One that holds no JSON has no data, so that it does not hide the others. */
export function itemOrStandIn(collection: CollectionName, attributes: Attributes): Item {
  try {
    return itemOf(collection, attributes);
  } catch (error) {
    if (!(error instanceof UnreadableRecordError)) throw error;
    return { collection, id: idOf(attributes), stamp: '', data: undefined };
  }
}

function attributesOf(put: Extract<Operation, { op: 'put' }>): Attributes {
  const { stamp, data, wakeAt, expiresAt } = put;
  return {
    ...keyOf(put),
    stamp: { S: stamp },
    data: { S: JSON.stringify(data) },
    ...(wakeAt !== undefined && { [dueIndex.sortKey]: { N: String(wakeAt) } }),
    ...(expiresAt !== undefined && {
      expiresAt: { N: String(expiresAt) },
      [timeToLive]: { N: String(Math.ceil(expiresAt / SECOND)) },
    }),
  };
}

interface Condition {
  readonly ConditionExpression: string;
  readonly ExpressionAttributeValues?: Attributes;
}

const conditionOf = (expect: string | null): Condition =>
  expect === null
    ? { ConditionExpression: `attribute_not_exists(${partitionKey})` }
    : { ConditionExpression: 'stamp = :stamp', ExpressionAttributeValues: { ':stamp': { S: expect } } };

export function writeOf(TableName: string, operation: Operation): TransactWriteItem {
  if (operation.op === 'check') {
    return { ConditionCheck: { TableName, Key: keyOf(operation), ...conditionOf(operation.expect) } };
  }
  const condition = operation.expect !== undefined && conditionOf(operation.expect);
  return operation.op === 'put'
    ? { Put: { TableName, Item: attributesOf(operation), ...condition } }
    : { Delete: { TableName, Key: keyOf(operation), ...condition } };
}

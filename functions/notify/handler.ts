import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { DynamoTable } from '../../shared/adapters/aws/dynamo-table.ts';
import { parseNotifyEnvironment } from '../../shared/deploy/notify-function.ts';
import { cloudWatchMeter } from '../common/meter.ts';
import { oncePerKey } from '../common/once.ts';
import { createLogger } from '../common/telemetry.ts';
import { loadDestinations } from './destinations.ts';
import { notify, type NotifyContext } from './notify.ts';

const settings = parseNotifyEnvironment(process.env);

const destinationsFor = oncePerKey(loadDestinations);
const context: Omit<NotifyContext, 'destinations'> = {
  table: new DynamoTable(new DynamoDBClient(clientConfig()), settings.tableName),
  log: createLogger('notify'),
  record: cloudWatchMeter(settings.name).record,
  clock: Date.now,
  sleep,
};

export const handler = async (event: SQSEvent): Promise<SQSBatchResponse> =>
  notify({ ...context, destinations: await destinationsFor(settings) }, event);

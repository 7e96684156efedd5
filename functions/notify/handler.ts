import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SNSClient } from '@aws-sdk/client-sns';
import { SSMClient } from '@aws-sdk/client-ssm';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { DynamoTable } from '../../shared/adapters/aws/dynamo-table.ts';
import { parseNotifyEnvironment } from '../../shared/deploy/notify-function.ts';
import { cloudWatchMeter } from '../common/meter.ts';
import { oncePerKey } from '../common/once.ts';
import { createLogger } from '../common/telemetry.ts';
import { destinationsOf } from './destinations.ts';
import { notify, type NotifyContext } from './notify.ts';

const settings = parseNotifyEnvironment(process.env);

const clients = {
  secretsManager: oncePerKey((region: string | undefined) =>
    Promise.resolve(new SecretsManagerClient(clientConfig({ region }))),
  ),
  ssm: new SSMClient(clientConfig()),
  sns: (region: string) => new SNSClient(clientConfig({ region })),
};

const context: NotifyContext = {
  table: new DynamoTable(new DynamoDBClient(clientConfig()), settings.tableName),
  destinations: destinationsOf(settings, clients, Date.now),
  log: createLogger('notify'),
  record: cloudWatchMeter(settings.name).record,
  clock: Date.now,
  sleep,
};

export const handler = (event: SQSEvent): Promise<SQSBatchResponse> => notify(context, event);

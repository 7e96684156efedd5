// What the stack and the notify function agree on. Its queue gets the whole of each outcome event and of each
// exporter heartbeat, and the inputs of NOTIFY_SCHEDULES.
import * as z from 'zod';
import { deploymentNameSchema } from '../model/deployment.ts';
import { type DestinationConfig, destinationsSchema } from '../model/destination.ts';
import type { Environment } from '../model/environment.ts';
import { jsonText } from '../model/json-text.ts';
import { parseFunctionEnvironment } from './function-environment.ts';
import type { Access } from './iam-access.ts';

export interface NotifySettings {
  readonly name: string;
  readonly tableName: string;
  /** Gets every outcome. */
  readonly topicArn: string;
  /** The first few. */
  readonly destinations: readonly DestinationConfig[];
  /** A digest of the parts in SSM that hold the rest, if there are any. A new one starts the function afresh. */
  readonly moreSettings?: string;
}

export function notifyEnvironment(settings: NotifySettings): Record<string, string> {
  return {
    PODMEDIC_NAME: settings.name,
    PODMEDIC_TABLE: settings.tableName,
    PODMEDIC_TOPIC_ARN: settings.topicArn,
    // Only IAM needs the key, and Lambda allows 4 KB of environment.
    PODMEDIC_DESTINATIONS: JSON.stringify(settings.destinations.map(({ kmsKeyArn, ...rest }) => rest)),
    ...(settings.moreSettings !== undefined && { PODMEDIC_MORE_SETTINGS: settings.moreSettings }),
  };
}

const environmentSchema = z.object({
  PODMEDIC_NAME: deploymentNameSchema,
  PODMEDIC_TABLE: z.string().min(1),
  PODMEDIC_TOPIC_ARN: z.string().min(1),
  PODMEDIC_DESTINATIONS: jsonText.pipe(destinationsSchema),
  PODMEDIC_MORE_SETTINGS: z.string().optional(),
  /** In place of https://slack.com/api/. The stack does not set it. */
  PODMEDIC_SLACK_API_URL: z.url().optional(),
});

export function parseNotifyEnvironment(env: Environment): NotifySettings & { readonly slackApiUrl?: string } {
  const data = parseFunctionEnvironment(environmentSchema, env);
  return {
    name: data.PODMEDIC_NAME,
    tableName: data.PODMEDIC_TABLE,
    topicArn: data.PODMEDIC_TOPIC_ARN,
    destinations: data.PODMEDIC_DESTINATIONS,
    moreSettings: data.PODMEDIC_MORE_SETTINGS,
    slackApiUrl: data.PODMEDIC_SLACK_API_URL,
  };
}

/** It runs outside any VPC, since it must reach Slack. */
export const NOTIFY_FUNCTION = { memoryMb: 256, timeoutSeconds: 90 } as const;
/** A standard queue, read with ReportBatchItemFailures and no batching window. */
export const NOTIFY_QUEUE = { batchSize: 10, maxConcurrency: 10, visibilitySeconds: 540, maxReceiveCount: 5 } as const;

export const notifyTickSchema = z.object({ type: z.enum(['deliver', 'measure']) });

/** `deliver` sends retries and digests that have come due; `measure` emits the gauges. */
export const NOTIFY_SCHEDULES = [
  { minutes: 1, input: { type: 'deliver' } },
  { minutes: 5, input: { type: 'measure' } },
] as const satisfies readonly { minutes: number; input: z.infer<typeof notifyTickSchema> }[];

/** Beside these: `sns:Publish` on the topics, and the right to read each secret that a destination names. */
export const NOTIFY_ACCESS = {
  tableRead: ['dynamodb:GetItem', 'dynamodb:Query'],
  tableWrite: ['dynamodb:PutItem', 'dynamodb:DeleteItem'],
  writtenCollections: ['cluster', 'delivery', 'destination', 'thread'],
  queue: ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'],
} as const satisfies Access;

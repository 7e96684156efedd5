import { ChangeMessageVisibilityCommand, SendMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { SECOND } from '../../model/time.ts';
import type { WorkMessage } from '../../model/work-message.ts';
import { inBatches } from './batches.ts';
import { AwsUnavailableError, callAws } from './errors.ts';
import { sqsJson } from './sqs-json.ts';

export const MAX_DELAY = 900 * SECOND;
const MESSAGES_PER_CALL = 10;
const TRIES = 3;

export interface WorkSender {
  /** `delay` is at most MAX_DELAY. If it throws, some may have been sent. */
  send(messages: readonly WorkMessage[], delay?: number): Promise<void>;
  /** Has a received message delivered again after `delay`, and not only after the queue's visibility timeout. */
  redeliver(receiptHandle: string, delay: number): Promise<void>;
}

const seconds = (duration: number): number => Math.max(0, Math.ceil(duration / SECOND));

export class SqsWorkQueue implements WorkSender {
  constructor(
    private readonly client: SQSClient,
    private readonly url: string,
  ) {}

  async send(messages: readonly WorkMessage[], delay = 0): Promise<void> {
    for (const batch of inBatches(messages, MESSAGES_PER_CALL)) await this.sendBatch(batch, delay);
  }

  async redeliver(receiptHandle: string, delay: number): Promise<void> {
    const input = { QueueUrl: this.url, ReceiptHandle: receiptHandle, VisibilityTimeout: seconds(delay) };
    await callAws(`hand a message back to ${this.url}`, () =>
      this.client.send(new ChangeMessageVisibilityCommand(input)),
    );
  }

  /** Entries fail one by one inside a successful reply. */
  private async sendBatch(batch: readonly WorkMessage[], delay: number): Promise<void> {
    const task = `send to ${this.url}`;
    let Entries = batch.map((message, index) => ({
      Id: String(index),
      MessageBody: sqsJson(message),
      DelaySeconds: seconds(delay),
      // On a standard queue this orders nothing. It keeps one cluster's backlog from delaying the others.
      MessageGroupId: message.cluster,
    }));
    for (let tries = 1; ; tries++) {
      const command = new SendMessageBatchCommand({ QueueUrl: this.url, Entries });
      const { Failed = [] } = await callAws(task, () => this.client.send(command));
      const [first] = Failed;
      if (!first) return;
      if (tries === TRIES) throw new AwsUnavailableError(`cannot ${task}: ${first.Code ?? ''} ${first.Message ?? ''}`);
      Entries = Entries.filter(({ Id }) => Failed.some((failure) => failure.Id === Id));
    }
  }
}

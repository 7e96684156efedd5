// Turns a batch from the work queue into passes of the engine, and says which messages are to come again.
import { BatchProcessor, EventType, processPartialResponse } from '@aws-lambda-powertools/batch';
import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { WORK_QUEUE } from '../../shared/deploy/function-sizes.ts';
import { backOffDelay } from '../../shared/model/back-off.ts';
import { messageOf, UnavailableError, UserError } from '../../shared/model/errors.ts';
import { SECOND } from '../../shared/model/time.ts';
import { Batch, type BatchParts } from './batch.ts';
import { type QueuedWork, readWork } from './read-work.ts';

const BACK_OFF = { first: 5 * SECOND, longest: WORK_QUEUE.visibilitySeconds * SECOND };

export async function remediate(parts: BatchParts, event: SQSEvent): Promise<SQSBatchResponse> {
  const works = new Map(event.Records.map(({ body }) => [body, readWork(body)]));
  const batch = new Batch(
    parts,
    [...works.values()].filter((work) => 'version' in work),
  );
  const handleRecord = async (record: SQSRecord): Promise<void> => {
    const work = works.get(record.body) ?? readWork(record.body);
    try {
      await handle(parts, batch, work);
    } catch (error) {
      await fail(parts, record, work, error);
    }
  };
  // A batch of one that fails is no failure of the function, and must not raise that alarm.
  return processPartialResponse(event, handleRecord, new BatchProcessor(EventType.SQS), {
    throwOnFullBatchFailure: false,
  });
}

async function handle({ engines, log }: BatchParts, batch: Batch, work: QueuedWork): Promise<void> {
  if (work.type === 'malformed') throw new UserError(`the message is malformed: ${work.reason}`);
  if (work.type === 'ignored') return;
  if (engines.has(work.cluster)) return batch.handle(work);
  log.warn('dropped a message about a cluster that this function does not serve', { cluster: work.cluster });
}

/** Throws if the message is to come again. */
async function fail({ queue, log }: BatchParts, record: SQSRecord, work: QueuedWork, error: unknown): Promise<void> {
  const receives = Number(record.attributes.ApproximateReceiveCount);
  // The schedule sends an overdue workload every minute, so retries of its own would pile up while a cluster is down.
  const scheduled = (work.type === 'wake' || work.type === 'overdue') && error instanceof UnavailableError;
  log[error instanceof UnavailableError ? 'warn' : 'error'](scheduled ? 'left to the schedule' : 'a message failed', {
    messageId: record.messageId,
    cluster: 'cluster' in work ? work.cluster : undefined,
    receives,
    error: messageOf(error),
    stack: error instanceof Error && !(error instanceof UserError) ? error.stack : undefined,
  });
  if (scheduled) return;

  // No wait mends a malformed message, so it uses up its deliveries at once and moves to the dead-letter queue.
  const delay = work.type === 'malformed' ? 0 : backOffDelay(receives, BACK_OFF);
  await queue.redeliver(record.receiptHandle, delay).catch((reason: unknown) => {
    log.warn('the message comes again only after the visibility timeout', { error: messageOf(reason) });
  });
  throw error;
}

import { setTimeout as sleep } from 'node:timers/promises';
import { type EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { jitteredDelay } from '../../model/back-off.ts';
import { messageOf, UnavailableError, UserError } from '../../model/errors.ts';
import { sqsJson } from './sqs-json.ts';

export const MAX_BATCH_ENTRIES = 10;
/** Well under the 1 MiB that a call may hold, which an event of any size below that can still have to itself. */
const MAX_BATCH_BYTES = 256 * 1000;
const ATTEMPTS = 3;

/** Codes of single entries that sending again cannot cure. Any other code is taken to be passing. */
const LASTING = new Set([
  'AccessDeniedException',
  'InvalidAccountIdException',
  'InvalidArgument',
  'MalformedDetail',
  'RedactionFailure',
  'NotAuthorizedForSourceException',
  'NotAuthorizedForDetailTypeException',
]);

export interface BusEvent {
  readonly source: string;
  readonly detailType: string;
  readonly detail: object;
}

export interface Rejection<E extends BusEvent> {
  readonly event: E;
  readonly reason: string;
  readonly lasting: boolean;
}

type Client = Pick<EventBridgeClient, 'send'>;

/** One call, of at most ten events. Entries fail one by one inside a successful reply: those are returned. */
export async function putBatch<E extends BusEvent>(
  client: Client,
  bus: string,
  events: readonly E[],
  abortSignal?: AbortSignal,
): Promise<Rejection<E>[]> {
  const Entries = events.map(({ source, detailType, detail }) => ({
    EventBusName: bus,
    Source: source,
    DetailType: detailType,
    // EventBridge would take the event, and then fail to put it on a queue.
    Detail: sqsJson(detail),
  }));
  const reply = await client.send(new PutEventsCommand({ Entries }), { abortSignal });
  const results = reply.Entries ?? [];
  // A reply that counts failures without placing them leaves every entry in doubt.
  const unplaced = (reply.FailedEntryCount ?? 0) > results.filter((result) => result.ErrorCode).length;
  return events.flatMap((event, index) => {
    const { ErrorCode: code, ErrorMessage: message, EventId: id } = results[index] ?? {};
    if (!code && (id !== undefined || !unplaced)) return [];
    return [
      { event, reason: [code ?? 'no result', message].filter(Boolean).join(': '), lasting: LASTING.has(code ?? '') },
    ];
  });
}

/** Publishes every event, resending those that fail. If it throws, some may have been published. */
export async function putEvents(client: Client, bus: string, events: readonly BusEvent[]): Promise<void> {
  for (const batch of batchesOf(events)) {
    let unsent = batch;
    for (let attempt = 1; unsent.length > 0; attempt++) {
      const rejections = await putBatch(client, bus, unsent).catch((error: unknown) => {
        throw new UnavailableError(`Cannot publish to event bus ${bus}: ${messageOf(error)}`, { cause: error });
      });
      const lasting = rejections.find((rejection) => rejection.lasting);
      if (lasting)
        throw new UserError(`Event bus ${bus} refuses events from ${lasting.event.source}: ${lasting.reason}`);
      if (rejections[0] && attempt === ATTEMPTS) {
        throw new UnavailableError(
          `Event bus ${bus} did not take ${rejections.length} events: ${rejections[0].reason}`,
        );
      }
      unsent = rejections.map(({ event }) => event);
      if (unsent.length > 0) await sleep(jitteredDelay(attempt, { first: 150, longest: 1000 }));
    }
  }
}

function batchesOf(events: readonly BusEvent[]): BusEvent[][] {
  const batches: BusEvent[][] = [];
  let batch: BusEvent[] = [];
  let bytes = 0;
  for (const event of events) {
    const size = Buffer.byteLength(event.source + event.detailType + JSON.stringify(event.detail));
    if (batches.length === 0 || batch.length === MAX_BATCH_ENTRIES || bytes + size > MAX_BATCH_BYTES) {
      batches.push((batch = []));
      bytes = 0;
    }
    batch.push(event);
    bytes += size;
  }
  return batches;
}

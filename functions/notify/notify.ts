// One call of the notify function. A notice is safe once it is in the table, so no destination can fail a record.
import { BatchProcessor, EventType, processPartialResponse } from '@aws-lambda-powertools/batch';
import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { deliver } from '../../shared/delivery/deliver.ts';
import { enqueue } from '../../shared/delivery/enqueue.ts';
import { backlogAge, unresolvedIncidents } from '../../shared/delivery/gauges.ts';
import { route } from '../../shared/delivery/routing.ts';
import { NOTIFY_FUNCTION } from '../../shared/deploy/notify-function.ts';
import { heartbeatId, heartbeats } from '../../shared/model/cluster-records.ts';
import { messageOf } from '../../shared/model/errors.ts';
import type { DeliveryMeter } from '../../shared/model/metrics.ts';
import { type Destination, SEND_TIMEOUT } from '../../shared/model/ports/destination.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';
import { type Clock, iso, SECOND } from '../../shared/model/time.ts';
import type { CloudWatchMeter } from '../common/meter.ts';
import { type Input, readInput } from './input.ts';

/** No message is begun later than this into a call, so that each is recorded before the function times out. */
const WORKING_TIME = NOTIFY_FUNCTION.timeoutSeconds * SECOND - SEND_TIMEOUT - 10 * SECOND;
/** A call for new notices waits only for what is about to be due. The schedule's call waits as long as it may. */
const SHORT_WAIT = 2 * SECOND;

export interface NotifyContext {
  readonly table: Table;
  readonly destinations: readonly Destination[];
  readonly log: Logger;
  readonly record: CloudWatchMeter['record'];
  readonly clock: Clock;
  readonly sleep: (duration: number) => Promise<void>;
}

export async function notify(context: NotifyContext, event: SQSEvent): Promise<SQSBatchResponse> {
  const deadline = context.clock() + WORKING_TIME;
  const seen = new Set<Input['type']>();
  const addressed = new Set<Destination>();
  const handle = async ({ body, messageId }: SQSRecord): Promise<void> => {
    try {
      const input = readInput(body);
      await accept(context, input);
      seen.add(input.type);
      if (input.type === 'notice')
        for (const destination of route(input.notice, context.destinations).to) addressed.add(destination);
    } catch (error) {
      context.log.error('a message could not be handled', { messageId, reason: messageOf(error) });
      throw error;
    }
  };
  const response = await processPartialResponse(event, handle, new BatchProcessor(EventType.SQS), {
    throwOnFullBatchFailure: false,
  });

  if (seen.has('notice') || seen.has('deliver')) {
    const longestWait = seen.has('deliver') ? Infinity : SHORT_WAIT;
    const served = seen.has('deliver') ? context.destinations : [...addressed];
    await Promise.all(served.map((destination) => serve(context, destination, deadline, longestWait)));
  }
  return response;
}

async function accept(context: NotifyContext, input: Input): Promise<void> {
  const { table, destinations, record, clock } = context;
  if (input.type === 'notice') await enqueue(context, [input.notice]);
  if (input.type === 'heartbeat') {
    record('ExporterHeartbeats', 1, input.cluster);
    const put = heartbeats.put(heartbeatId(input.cluster), { version: 1, at: iso(clock()) }, undefined);
    await table.transact([{ ...put, expect: undefined }]);
  }
  if (input.type === 'measure') {
    const ages = await Promise.all(destinations.map(({ name }) => backlogAge(table, name, clock())));
    record('NoticeBacklogAge', Math.round(Math.max(0, ...ages) / SECOND));
    const unresolved = await unresolvedIncidents(table);
    record('IncidentsOpen', unresolved.length);
    record('IncidentsDown', unresolved.filter(({ impact }) => impact === 'down').length);
  }
}

async function serve(
  { table, log, record, clock, sleep }: NotifyContext,
  destination: Destination,
  deadline: number,
  longestWait: number,
): Promise<void> {
  const meter: DeliveryMeter = (name, outcome, notices) => {
    if (outcome === 'delivered') record('NoticesDelivered', notices, name);
    else record('DeliveryFailures', 1, name);
  };
  try {
    for (;;) {
      const wakeAt = await deliver({ table, log, meter, clock, shouldStop: () => clock() >= deadline }, destination);
      if (wakeAt === undefined || wakeAt >= deadline || wakeAt - clock() > longestWait) return;
      await sleep(Math.max(0, wakeAt - clock()));
    }
  } catch (error) {
    log.error('delivery stopped, and goes on within a minute', {
      destination: destination.name,
      reason: messageOf(error),
    });
  }
}

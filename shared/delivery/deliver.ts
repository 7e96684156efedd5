// Serves one destination's queue. Destinations share nothing, so one that is down delays no other.
import type { DeliveryMeter } from '../model/metrics.ts';
import { DeliveryError, type Destination, type Posted } from '../model/ports/destination.ts';
import type { Operation, Table } from '../model/ports/table.ts';
import type { Logger } from '../model/ports/telemetry.ts';
import { type Clock, formatDuration, SECOND } from '../model/time.ts';
import { type DestinationState, readQueue } from './delivery-records.ts';
import { Lease } from './lease.ts';
import { afterDigest, afterFailure, afterSingle, BETWEEN_MESSAGES } from './pacing.ts';
import { type Parcel, plan } from './plan.ts';
import { Shipment } from './shipment.ts';

/** A queue of this length is not read again for each notice that joins it. */
const LONG_QUEUE = { entries: 100, rest: 5 * SECOND };
/** Of failures in a row, the first is logged and then one in so many. */
const LOG_EVERY = 15;

export interface DeliveryContext {
  readonly table: Table;
  readonly clock: Clock;
  readonly log: Logger;
  readonly meter?: DeliveryMeter;
  /** No other process serves these destinations, so a lease can only be left from a run that died. */
  readonly soleWorker?: boolean;
  /** Asked before each message. */
  readonly shouldStop?: () => boolean;
}

/** Sends all that is due, and returns when to call again. It never sleeps. */
export async function deliver(context: DeliveryContext, destination: Destination): Promise<number | undefined> {
  const { table, clock, soleWorker, shouldStop } = context;
  // A worker that finds the lease taken leaves its notices to the holder, who looks again after giving it back.
  while (!shouldStop?.()) {
    const lease = await Lease.read(table, destination.name, clock);
    const { notBefore, leasedUntil = 0 } = lease.state;
    const blockedUntil = Math.max(notBefore, soleWorker ? 0 : leasedUntil);
    if (blockedUntil > clock()) return blockedUntil;

    const queue = await readQueue(table, destination.name, clock());
    const { parcels, wakeAt } = plan(destination.audience, lease.state, queue, clock());
    if (parcels.length === 0) {
      if (wakeAt !== undefined && queue.length >= LONG_QUEUE.entries) {
        await lease.rest(Math.min(wakeAt, clock() + LONG_QUEUE.rest));
      }
      return wakeAt;
    }
    if (!(await lease.take())) return clock() + BETWEEN_MESSAGES;
    await sendAll(context, destination, lease, parcels);
  }
  return clock();
}

async function sendAll(
  context: DeliveryContext,
  destination: Destination,
  lease: Lease,
  parcels: readonly Parcel[],
): Promise<void> {
  for (const [index, parcel] of parcels.entries()) {
    const shipment = await Shipment.prepare(context.table, destination, parcel);
    const { state, writes } = await send(context, destination, lease.state, shipment);
    const goOn = index < parcels.length - 1 && state.notBefore <= context.clock() && !context.shouldStop?.();
    await lease.record(state, writes, goOn ? 'keep' : 'release');
    if (!goOn) return;
  }
}

interface DeliveryResult {
  readonly state: DestinationState;
  readonly writes: readonly Operation[];
}

async function send(
  context: DeliveryContext,
  destination: Destination,
  before: DestinationState,
  shipment: Shipment,
): Promise<DeliveryResult> {
  const { clock, log, meter } = context;
  const { message } = shipment;
  if (!message) return { state: before, writes: shipment.delivered(undefined, clock()) };

  let posted: Posted | undefined;
  try {
    posted = await destination.send(message);
  } catch (error) {
    // What an adapter did not mean to throw may quote its secret, so only its type is told.
    const type = error instanceof Error ? error.name : 'error';
    const failure = error instanceof DeliveryError ? error : new DeliveryError(`unexpected ${type}`, 'destination');
    return failed(context, destination, before, shipment, failure);
  }

  const now = clock();
  if (shipment.kind !== 'edit') meter?.(destination.name, 'delivered', shipment.entries.length);
  if (before.failures > 0) log.info('notices get through again', { destination: destination.name });
  let state = { ...before, failures: 0 };
  if (destination.audience === 'people') {
    state.notBefore = now + BETWEEN_MESSAGES;
    if (shipment.kind === 'single') state = afterSingle(state, now);
    if (shipment.kind === 'digest') state = afterDigest(state, now);
  }
  return { state, writes: shipment.delivered(posted, now) };
}

function failed(
  { clock, log, meter }: DeliveryContext,
  { name, audience }: Destination,
  before: DestinationState,
  shipment: Shipment,
  error: DeliveryError,
): DeliveryResult {
  const now = clock();
  const { writes, dropped } = shipment.failed(error, now);
  const fields = { destination: name, reason: error.message };
  meter?.(name, 'failed', shipment.entries.length);

  if (error.fault === 'message') {
    if (dropped.length > 0) {
      log.error('gave up on a notice that was refused for an hour', { ...fields, notices: dropped.join(' ') });
    } else if (shipment.kind === 'edit') {
      log.warn("an incident's first message could not be brought up to date", fields);
    } else {
      log.warn('a message was refused, and is set aside for later', fields);
    }
    return { state: { ...before, notBefore: audience === 'people' ? now + BETWEEN_MESSAGES : now }, writes };
  }

  const failures = before.failures + 1;
  const wait = afterFailure(failures, error.retryAfter);
  if (failures % LOG_EVERY === 1) {
    log.warn('notices cannot be delivered, and are kept', { ...fields, retryIn: formatDuration(wait) });
  }
  return { state: { ...before, failures, notBefore: now + wait }, writes };
}

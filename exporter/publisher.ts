import { type BusEvent, MAX_BATCH_ENTRIES, type Rejection } from '../shared/adapters/aws/event-bridge.ts';
import type { TroubleReport } from '../shared/adapters/kubernetes/watch/watcher.ts';
import { jitteredDelay } from '../shared/model/back-off.ts';
import { messageOf } from '../shared/model/errors.ts';
import type { Logger } from '../shared/model/ports/telemetry.ts';
import { MINUTE, SECOND } from '../shared/model/time.ts';
import { Backlog } from './backlog.ts';
import { troubleEvent } from './events.ts';

const CALLS_AT_ONCE = 4;
/** How long a batch that is not full waits for more. */
const LINGER = 50;
const FIRST_RETRY = 200;
const LONGEST_RETRY = 10 * SECOND;
const LONGEST_RETRY_WHEN_FLUSHING = SECOND;

export interface PublisherOptions {
  readonly cluster: string;
  /** One PutEvents call. */
  readonly put: (events: readonly BusEvent[]) => Promise<Rejection<BusEvent>[]>;
  readonly log: Logger;
}

export interface PublisherStatus {
  readonly queued: number;
  readonly sent: number;
  readonly merged: number;
  readonly dropped: number;
  /** Entries that failed, alone or with their call. */
  readonly failures: number;
  /** When a heartbeat was last accepted. */
  readonly heartbeatAt?: number;
  /** Why the last call got nothing through. */
  readonly problem?: string;
}

/** Sends reports in batches, and keeps trying for as long as EventBridge might still take them. */
export class Publisher {
  readonly #backlog = new Backlog();
  readonly #counts = { sent: 0, refused: 0, failures: 0 };
  #heartbeat: BusEvent | undefined;
  #heartbeatAt: number | undefined;
  #calls = 0;
  /** Calls in a row that got nothing through. */
  #failedCalls = 0;
  #problem: string | undefined;
  #warnedAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;
  #resting = false;
  #onEmpty: (() => void) | undefined;
  #closed = false;

  constructor(private readonly options: PublisherOptions) {}

  get status(): PublisherStatus {
    const { size: queued, merged, dropped } = this.#backlog;
    const { sent, refused, failures } = this.#counts;
    return {
      queued,
      sent,
      merged,
      dropped: dropped + refused,
      failures,
      heartbeatAt: this.#heartbeatAt,
      problem: this.#problem,
    };
  }

  report(report: TroubleReport): void {
    this.#backlog.add(report);
    this.#pump();
  }

  heartbeat(event: BusEvent): void {
    this.#heartbeat = event;
    this.#pump();
  }

  /** Sends what is left for up to `limit`, then stops for good. Resolves to the number of reports left unsent. */
  async close(limit: number): Promise<number> {
    this.#heartbeat = undefined;
    let deadline: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      deadline = setTimeout(resolve, limit);
      this.#onEmpty = resolve;
      this.#wait(0, false);
    });
    this.#closed = true;
    clearTimeout(deadline);
    clearTimeout(this.#timer);
    return this.#backlog.size;
  }

  #pump(lingered = false): void {
    if (this.#backlog.size === 0) this.#onEmpty?.();
    if (this.#resting || this.#closed) return;
    // While EventBridge is failing, one call at a time is enough to learn that it is back.
    while (this.#calls < (this.#failedCalls > 0 ? 1 : CALLS_AT_ONCE)) {
      const heartbeat = this.#heartbeat;
      if (!heartbeat && this.#backlog.waiting === 0) return;
      if (!lingered && this.#backlog.waiting < MAX_BATCH_ENTRIES) {
        if (!this.#timer) this.#wait(LINGER, false);
        return;
      }
      const reports = this.#backlog.take(MAX_BATCH_ENTRIES - (heartbeat ? 1 : 0));
      if (!heartbeat && reports.length === 0) return;
      this.#heartbeat = undefined;
      void this.#send(reports, heartbeat);
    }
  }

  #wait(delay: number, resting: boolean): void {
    clearTimeout(this.#timer);
    if (this.#closed) return;
    this.#resting = resting;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#resting = false;
      this.#pump(true);
    }, delay);
  }

  async #send(reports: readonly TroubleReport[], heartbeat: BusEvent | undefined): Promise<void> {
    const entries = new Map(reports.map((report) => [troubleEvent(this.options.cluster, report), report]));
    const events = [...entries.keys(), ...(heartbeat ? [heartbeat] : [])];
    this.#calls++;
    // A call that is denied as a whole is tried again too: a new role takes a while to work, and a wrong one gets mended.
    const rejections = await this.options
      .put(events)
      .catch((error: unknown) => events.map((event) => ({ event, reason: reasonOf(error), lasting: false })));
    this.#calls--;

    const rejected = new Map(rejections.map((rejection) => [rejection.event, rejection]));
    for (const [event, report] of entries) {
      const rejection = rejected.get(event);
      this.#backlog.settle(report, rejection?.lasting === false);
      if (rejection?.lasting) this.#counts.refused++;
    }
    if (heartbeat && !rejected.has(heartbeat)) this.#heartbeatAt = Date.now();
    else if (heartbeat) this.#heartbeat ??= heartbeat;
    this.#counts.sent += events.length - rejections.length;
    this.#counts.failures += rejections.length;
    this.#pace(rejections, rejections.length === events.length);
    this.#pump();
  }

  #pace(rejections: readonly Rejection<BusEvent>[], allFailed: boolean): void {
    const { log } = this.options;
    const worst = rejections.find(({ lasting }) => lasting) ?? rejections[0];
    if (worst && performance.now() - this.#warnedAt >= MINUTE) {
      this.#warnedAt = performance.now();
      const fields = { reason: worst.reason, queued: this.#backlog.size };
      if (worst.lasting)
        log.error('EventBridge refuses events, so they are dropped; check the role and the bus', fields);
      else log.warn('cannot publish to EventBridge; trying again', fields);
    }
    if (!allFailed && this.#problem !== undefined) log.info('publishing again', { queued: this.#backlog.size });
    this.#problem = allFailed ? worst?.reason : undefined;
    this.#failedCalls = allFailed ? this.#failedCalls + 1 : 0;
    // Single entries fail when the account is near its quota, so those slow us down too, if only a little.
    const longest = !allFailed ? FIRST_RETRY / 4 : this.#onEmpty ? LONGEST_RETRY_WHEN_FLUSHING : LONGEST_RETRY;
    if (worst) this.#wait(jitteredDelay(Math.max(1, this.#failedCalls), { first: FIRST_RETRY, longest }), true);
  }
}

const reasonOf = (error: unknown): string =>
  error instanceof Error && error.name !== 'Error' ? `${error.name}: ${error.message}` : messageOf(error);

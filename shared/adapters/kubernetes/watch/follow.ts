// List, then watch, for ever: one kind, all namespaces.
import { setTimeout as sleep } from 'node:timers/promises';
import { jitteredDelay } from '../../../model/back-off.ts';
import { ForbiddenError, messageOf, UnavailableError, UserError } from '../../../model/errors.ts';
import type { WatchedKind } from '../../../model/hint.ts';
import { KINDS } from '../../../model/kubernetes/kinds.ts';
import type { Logger } from '../../../model/ports/telemetry.ts';
import { formatDuration, MINUTE, SECOND } from '../../../model/time.ts';
import { errorFor, ExpiredError, ForeignReplyError, OverloadedError, statusOf } from '../http/failures.ts';
import { MalformedError, membersOf, type RawObject, textMember } from '../http/json-scan.ts';
import { type WatchEvent, WatchSplitter } from '../http/json-streams.ts';
import { listPage, namingCluster } from '../http/list-page.ts';
import { parseMembers } from '../http/parse-object.ts';
import { describe, pathOf } from '../http/paths.ts';
import type { Transport } from '../http/transport.ts';

export interface Timing {
  /** The server is asked to end each watch after this. One that says nothing for `stall` longer has stalled. */
  readonly watch: number;
  readonly stall: number;
  readonly firstRetry: number;
  readonly longestRetry: number;
  /** Between full lists, which mend whatever a watch has missed. */
  readonly relist: number;
}

export const DEFAULT_TIMING: Timing = {
  watch: 20 * SECOND,
  stall: 10 * SECOND,
  firstRetry: SECOND / 4,
  longestRetry: 15 * SECOND,
  relist: 15 * MINUTE,
};

/** A first request that fails within this gets one more try. */
const QUICK_FAILURE = 8 * SECOND;

export interface Listener {
  onListBegin(): void;
  onListed(object: RawObject): void;
  onListEnd(): void;
  /** `metadata` is the object's, already split. */
  onChange(object: RawObject, metadata: RawObject, deleted: boolean): void;
  /** A watch has opened, or a request has failed. */
  onContact(watching: boolean): void;
}

export interface FollowOptions {
  readonly transport: Transport;
  readonly kind: WatchedKind;
  readonly listener: Listener;
  readonly timing: Timing;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

export class Follower {
  /** Where the next watch begins; undefined while a list is needed. */
  #version: string | undefined;
  /** Where a list that was interrupted goes on. */
  #continueToken: string | undefined;
  #listed = 0;
  readonly #startedAt = performance.now();
  #relistAt = 0;
  #failures = 0;
  #hasWatched = false;
  #warned = false;

  constructor(private readonly options: FollowOptions) {}

  /** The next request is a list. The watch that is open runs its course first. */
  listAgain(): void {
    this.#relistAt = 0;
  }

  /** Resolves when aborted. Rejects only for what stops the first watch from opening and will not pass by itself. */
  async run(): Promise<void> {
    const { signal } = this.options;
    while (!signal.aborted) {
      try {
        if (performance.now() >= this.#relistAt) this.#version = undefined;
        await (this.#version === undefined ? this.#list() : this.#watch());
      } catch (error) {
        if (error !== signal.reason) await this.#recover(error);
      }
    }
  }

  async #list(): Promise<void> {
    const { transport, kind, listener, timing, signal } = this.options;
    if (this.#continueToken === undefined) {
      this.#listed = 0;
      listener.onListBegin();
    }
    const idleTimeout = transport.answered ? timing.watch + timing.stall : undefined;
    const options = { continueToken: this.#continueToken, listed: this.#listed, signal, idleTimeout };
    const page = await listPage(transport, kind, options, (item) => {
      this.#listed++;
      listener.onListed(item);
    });
    this.#continueToken = page.continueToken;
    if (page.continueToken !== undefined) return;
    listener.onListEnd();
    // With no version to go on from, a watch begins with the present state, so nothing is missed.
    this.#version = page.resourceVersion ?? '';
    this.#relistAt = performance.now() + timing.relist * (1 + Math.random() / 5);
  }

  async #watch(): Promise<void> {
    const { transport, kind, listener, timing, log, signal } = this.options;
    const { apiVersion, resource } = KINDS[kind];
    const doing = describe('watch', { apiVersion, resource });
    const request = {
      path: pathOf({ apiVersion, resource }),
      query: {
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion: this.#version,
        timeoutSeconds: Math.ceil(timing.watch / SECOND),
      },
      idleTimeout: timing.watch + timing.stall,
      signal,
    };
    const splitter = new WatchSplitter((event) => {
      this.#handle(event, doing);
    });
    const [started, from] = [performance.now(), this.#version];
    let opened = Infinity;
    // Only a watch that lasts resets the back-off. One that opens and fails at once would otherwise make a storm.
    const lasted = (since: number): boolean => performance.now() - since >= Math.min(SECOND, timing.watch / 2);
    try {
      await namingCluster(transport, doing, async () => {
        await transport.stream(request, doing, {
          onOpen: () => {
            opened = performance.now();
            if (this.#warned) log.info(`back in touch with cluster ${transport.connection.name}`, { resource });
            this.#warned = false;
            this.#hasWatched = true;
            listener.onContact(true);
          },
          onText: (text) => {
            splitter.push(text);
          },
        });
        splitter.end();
      });
    } finally {
      if (lasted(opened)) this.#failures = 0;
    }
    if (lasted(started)) return;
    await this.#pause(this.#version === from ? this.#nextDelay() : timing.firstRetry);
  }

  #handle({ type, object }: WatchEvent, doing: string): void {
    const { transport, listener } = this.options;
    if (type === 'ERROR') throw errorFor(transport.connection.name, doing, statusOf(parseMembers(object)));
    const metadata = membersOf(object.get('metadata'));
    if (['ADDED', 'MODIFIED', 'DELETED'].includes(type)) listener.onChange(object, metadata, type === 'DELETED');
    this.#version = textMember(metadata, 'resourceVersion') ?? this.#version;
  }

  async #recover(error: unknown): Promise<void> {
    const { kind, listener, log } = this.options;
    if (!this.#hasWatched && !this.#worthWaitingFor(error)) throw error;
    if (!canResumeAfter(error)) this.#version = this.#continueToken = undefined;

    const asked = error instanceof OverloadedError ? (error.retryAfter ?? 0) : 0;
    const delay = Math.max(this.#nextDelay(), Math.min(MINUTE, asked));
    const fields = { resource: KINDS[kind].resource, retryIn: formatDuration(delay) };
    listener.onContact(false);
    if (error instanceof ExpiredError) {
      log.info('the watch has fallen behind what the cluster keeps; listing again', fields);
    } else {
      this.#warned = true;
      log[error instanceof UserError ? 'warn' : 'error'](messageOf(error), fields);
    }
    await this.#pause(delay);
  }

  /** At the start someone is waiting to hear what is wrong, so only a cluster that is evidently there is given time. */
  #worthWaitingFor(error: unknown): boolean {
    if (!(error instanceof UnavailableError)) return false;
    const foreign = error instanceof MalformedError || error instanceof ForeignReplyError;
    if (this.options.transport.answered && !foreign) return true;
    return this.#failures === 0 && performance.now() - this.#startedAt < QUICK_FAILURE;
  }

  #nextDelay(): number {
    const { firstRetry, longestRetry } = this.options.timing;
    return jitteredDelay(++this.#failures, { first: firstRetry, longest: longestRetry });
  }

  async #pause(delay: number): Promise<void> {
    await sleep(delay, undefined, { signal: this.options.signal }).catch(() => undefined);
  }
}

/** Whether the fault lay outside the stream. Otherwise, going on from the same place would only meet it again. */
function canResumeAfter(error: unknown): boolean {
  if (error instanceof ExpiredError || error instanceof MalformedError) return false;
  return error instanceof UnavailableError || error instanceof ForbiddenError;
}

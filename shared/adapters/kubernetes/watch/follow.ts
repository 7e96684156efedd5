// List, then watch, for ever: one kind, all namespaces.
import { setTimeout as sleep } from 'node:timers/promises';
import { jitteredDelay } from '../../../model/back-off.ts';
import { ForbiddenError, messageOf, UnavailableError, UserError } from '../../../model/errors.ts';
import type { WatchedKind } from '../../../model/hint.ts';
import { KINDS } from '../../../model/kubernetes/kinds.ts';
import type { Logger } from '../../../model/ports/telemetry.ts';
import { formatDuration, MINUTE, SECOND } from '../../../model/time.ts';
import {
  codeOf,
  errorFor,
  ExpiredError,
  ForeignReplyError,
  OverloadedError,
  statusOf,
  unreachable,
} from '../http/failures.ts';
import { MalformedError, membersOf, type RawObject, textMember } from '../http/json-scan.ts';
import { type WatchEvent, WatchSplitter } from '../http/json-streams.ts';
import { listPage, namingCluster } from '../http/list-page.ts';
import { parseMembers } from '../http/parse-object.ts';
import { describe, pathOf } from '../http/paths.ts';
import type { Receiver, Transport } from '../http/transport.ts';
import { SilenceAlarm } from './silence-alarm.ts';

export interface Timing {
  /** The server is asked to end each watch after between this and twice this. */
  readonly watch: number;
  /** How long the server may take to open a watch, to end it when its time is up, or to go on with a list. */
  readonly answer: number;
  /** Once a watch has sent anything, it sends a bookmark each minute. One that is then quiet for this long is dead. */
  readonly silence: number;
  readonly firstRetry: number;
  readonly longestRetry: number;
  /** Between full lists, which mend whatever a watch has missed. */
  readonly relist: number;
}

export const DEFAULT_TIMING: Timing = {
  watch: 5 * MINUTE,
  answer: 30 * SECOND,
  silence: 90 * SECOND,
  firstRetry: SECOND / 4,
  longestRetry: 15 * SECOND,
  relist: 15 * MINUTE,
};

/** A first request that fails within this gets one more try. */
const QUICK_FAILURE = 8 * SECOND;

/** The reason with which a sound watch is aborted. */
const LIST_WANTED = new Error('a new list is wanted');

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
  #listWanted = false;
  #openWatch: AbortController | undefined;
  #failures = 0;
  #hasWatched = false;
  #warned = false;

  constructor(private readonly options: FollowOptions) {}

  /** Ends the watch that is open, and lists. A list that is under way starts over after its present page. */
  listAgain(): void {
    this.#listWanted = true;
    this.#openWatch?.abort(LIST_WANTED);
  }

  /** Resolves when aborted. Rejects only for what stops the first watch from opening and will not pass by itself. */
  async run(): Promise<void> {
    const { signal } = this.options;
    while (!signal.aborted) {
      try {
        if (this.#listWanted) this.#version = this.#continueToken = undefined;
        this.#listWanted = false;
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
    const idleTimeout = transport.answered ? timing.answer : undefined;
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
    const { timing, signal } = this.options;
    const [started, from] = [performance.now(), this.#version];
    let opened = Infinity;
    // Only a watch that lasts resets the back-off. One that opens and fails at once would otherwise make a storm.
    const lasted = (since: number): boolean => performance.now() - since >= Math.min(SECOND, timing.watch / 2);
    const watch = new AbortController();
    const stop = (): void => {
      watch.abort(signal.reason);
    };
    signal.addEventListener('abort', stop);
    this.#openWatch = watch;
    try {
      await this.#stream(watch, () => (opened = performance.now()));
    } catch (error) {
      if (error === LIST_WANTED) return;
      throw error;
    } finally {
      signal.removeEventListener('abort', stop);
      this.#openWatch = undefined;
      if (lasted(opened)) this.#failures = 0;
    }
    if (lasted(started)) return;
    await this.#pause(this.#version === from ? this.#nextDelay() : timing.firstRetry);
  }

  /** Hands on the events of one watch, until it ends or is aborted. */
  async #stream(watch: AbortController, onOpen: () => void): Promise<void> {
    const { transport, kind, listener, timing, log } = this.options;
    const { name, server } = transport.connection;
    const { apiVersion, resource } = KINDS[kind];
    const doing = describe('watch', { apiVersion, resource });
    const timeoutSeconds = this.#nextWatchSeconds();
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion: this.#version, timeoutSeconds };
    const request = { path: pathOf({ apiVersion, resource }), query, signal: watch.signal };
    const splitter = new WatchSplitter((event) => {
      this.#handle(event, doing);
    });
    const silence = new SilenceAlarm((length) => {
      watch.abort(unreachable(name, server, new Error(`it sent nothing for ${formatDuration(length)}`)));
    });
    const receiver: Receiver = {
      onOpen: () => {
        onOpen();
        // The API server sends no bookmark until something of this kind has changed, so a sound watch may say nothing
        // to its end. Until then, only TCP's keep-alive can tell that the connection has died.
        silence.allow(timeoutSeconds * SECOND + timing.answer);
        if (this.#warned) log.info(`back in touch with cluster ${name}`, { resource });
        this.#warned = false;
        this.#hasWatched = true;
        listener.onContact(true);
      },
      onText: (text) => {
        silence.allow(timing.silence);
        splitter.push(text);
      },
    };

    silence.allow(timing.answer);
    try {
      await namingCluster(transport, doing, async () => {
        await transport.stream(request, doing, receiver);
        splitter.end();
      });
    } catch (error) {
      // Many a proxy cuts a connection that has been idle for a minute. If more is wrong, the next watch will show it.
      const wasCutWhileIdle = isReset(error) && silence.length >= timing.answer;
      if (!wasCutWhileIdle) throw error;
    } finally {
      silence.cancel();
    }
  }

  /** Random, as client-go's is, so that watches which began together do not end together. */
  #nextWatchSeconds(): number {
    const length = this.options.timing.watch * (1 + Math.random());
    const untilRelist = this.#relistAt - performance.now();
    return Math.max(1, Math.ceil(Math.min(length, untilRelist) / SECOND));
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

const isReset = (error: unknown): boolean => error instanceof UnavailableError && codeOf(error.cause) === 'ECONNRESET';

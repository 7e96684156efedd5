import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import type { HttpMethod } from '@kubernetes/client-node';
import { UnavailableError, UserError } from '../../../model/errors.ts';
import type { RequestLimit } from '../../../model/request-limit.ts';
import { formatDuration, SECOND } from '../../../model/time.ts';
import type { Connection, Credentials } from '../connect/connection.ts';
import { estimateSkew } from './clock-skew.ts';
import { codeOf, errorFor, isTlsError, type Status, statusOf, unreachable } from './failures.ts';
import { inflate } from './inflate.ts';
import { SocketPool } from './socket-pool.ts';

const CONNECT_TIMEOUT = 10 * SECOND;
/** The kernel probes a connection that has been quiet this long, and gives it up after ten probes a second apart. */
const PROBE_AFTER = 15 * SECOND;
const MAX_ERROR_LENGTH = 64 * 1024;

export interface ApiRequest {
  readonly method?: `${HttpMethod}`;
  /** Already escaped: see paths.ts. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  /** Sent as JSON. */
  readonly body?: unknown;
  readonly contentType?: string;
  readonly accept?: string;
  /** For the whole exchange. */
  readonly timeout?: number;
  /** For any one silence. */
  readonly idleTimeout?: number;
  /** Lets the server compress. For lists: it is the many small reads of a plain one that cost the most CPU. */
  readonly compress?: boolean;
  /** It is part of a write, and does not wait for its turn under the cap. */
  readonly isOfWrite?: boolean;
  readonly signal?: AbortSignal;
}

export interface Receiver {
  /** The server has said yes. */
  onOpen?(): void;
  /** The next piece of the body. What it throws ends the request, and is thrown to the caller. */
  onText(text: string): void;
}

export interface HttpResult {
  readonly code: number;
  /** Present unless the code is 2xx. The receiver has then been given nothing. */
  readonly refusal?: Status & { readonly body: unknown };
}

/** HTTP to one API server: credentials, keep-alive and timeouts. It throws UnavailableError if no whole answer comes. */
export class Transport {
  readonly #pool: SocketPool;
  #skew = 0;
  #answered = false;

  constructor(
    readonly connection: Connection,
    private readonly limit?: RequestLimit,
  ) {
    this.#pool = new SocketPool(connection);
  }

  get clockSkew(): number {
    return this.#skew;
  }

  /** Whether the server has ever replied. */
  get answered(): boolean {
    return this.#answered;
  }

  /** Like `send`, but a refusal is thrown. `doing` names the verb and resource. */
  async stream(request: ApiRequest, doing: string, receiver: Receiver): Promise<void> {
    const { refusal } = await this.send(request, receiver);
    if (refusal) throw errorFor(this.connection.name, doing, refusal);
  }

  /** A request is repeated only where it cannot have taken effect: once, with new credentials. */
  async send(request: ApiRequest, receiver: Receiver): Promise<HttpResult> {
    if (request.isOfWrite) this.limit?.count();
    else await this.limit?.wait();
    const credentials = await this.connection.credentials();
    const started = performance.now();
    try {
      const outcome = await this.#exchange(request, credentials, receiver);
      if (outcome.code !== 401 || !this.connection.refresh) return outcome;
      this.connection.refresh();
    } catch (error) {
      if (!(error instanceof WorthRepeatingError)) throw error;
      if (isTlsError(error.cause)) this.connection.refresh?.();
    }
    const timeout = request.timeout && Math.max(SECOND, request.timeout - (performance.now() - started));
    return this.#exchange({ ...request, timeout }, await this.connection.credentials(), receiver);
  }

  /** Ends every open connection. */
  close(): void {
    this.#pool.close();
  }

  async #exchange(request: ApiRequest, credentials: Credentials, receiver: Receiver): Promise<HttpResult> {
    const { method = 'GET', timeout, idleTimeout, signal } = request;
    const { ca, cert, key, servername, rejectUnauthorized = true, server = this.connection.server } = credentials;
    const tls = { ca, cert, key, ...(servername && { servername }), rejectUnauthorized, allowPartialTrustChain: true };
    const url = urlOf(server, request);
    const secure = url.protocol === 'https:';
    const agent = await this.#pool.agentFor(tls, secure);
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    signal?.throwIfAborted();
    if (/[^ -~]/.test(credentials.token ?? '')) {
      throw new UserError(
        `The credentials for cluster ${this.connection.name} hold a token with a line break or another character that none can have. Copy it again.`,
      );
    }

    const sent = Date.now();
    const timers: NodeJS.Timeout[] = [];
    return new Promise<HttpResult>((resolve, reject) => {
      const headers = headersOf(request, credentials, body);
      // A SOCKS agent takes its TLS settings from the request.
      const settings = this.connection.createAgent && tls;
      const outgoing = (secure ? https : http).request(url, { ...settings, method, agent, headers, signal });
      let connected = false;
      let reply: Readable | undefined;

      const stop = (error: unknown): void => {
        reject(error instanceof Error ? error : new Error(String(error)));
        outgoing.destroy();
        reply?.destroy();
      };
      const fail = (error: unknown): void => {
        if (signal?.aborted) {
          stop(signal.reason);
          return;
        }
        // What broke this connection has most likely broken its idle siblings.
        this.#pool.dropIdle();
        const failure = unreachable(this.connection.name, server, error);
        const stale = method === 'GET' && outgoing.reusedSocket && /ECONNRESET|EPIPE/.test(codeOf(error));
        const repeatable = !reply && (stale || (isTlsError(error) && (method === 'GET' || !connected)));
        stop(repeatable ? new WorthRepeatingError(failure.message, { cause: error }) : failure);
      };
      const limit = (duration: number | undefined, what: string): NodeJS.Timeout | undefined => {
        if (duration === undefined) return undefined;
        const timer = setTimeout(() => {
          fail(new Error(`${what} ${formatDuration(duration)}`));
        }, duration);
        timers.push(timer);
        return timer;
      };
      limit(timeout, 'no answer within');
      const silence = limit(idleTimeout, 'it sent nothing for');
      const connecting = limit(CONNECT_TIMEOUT, 'no connection within');
      const onConnected = (): void => {
        connected = true;
        clearTimeout(connecting);
        // Not earlier: a socket that is still connecting does not keep the delay.
        outgoing.socket?.setKeepAlive(true, PROBE_AFTER);
      };

      outgoing.on('error', fail);
      outgoing.on('socket', (socket) => {
        if (socket.connecting) socket.once(secure ? 'secureConnect' : 'connect', onConnected);
        else onConnected();
      });
      outgoing.on('response', (incoming) => {
        this.#answered = true;
        this.#skew = estimateSkew(this.#skew, incoming.headers.date, sent, Date.now());
        const zipped = incoming.headers['content-encoding'] === 'gzip';
        reply = zipped ? inflate(incoming).on('error', fail) : incoming;
        incoming.on('error', fail);
        incoming.on('data', () => silence?.refresh());
        read(incoming, reply, receiver, resolve, stop);
      });
      outgoing.end(body);
    }).finally(() => {
      timers.forEach(clearTimeout);
      this.#pool.touch();
    });
  }
}

/** The request did not reach the server, or changes nothing, and a new connection may fare better. */
class WorthRepeatingError extends UnavailableError {}

function read(
  { statusCode: code = 0, headers }: IncomingMessage,
  reply: Readable,
  receiver: Receiver,
  resolve: (outcome: HttpResult) => void,
  stop: (error: unknown) => void,
): void {
  const guarded = (work: () => void): void => {
    try {
      if (!reply.destroyed) work();
    } catch (error) {
      stop(error);
    }
  };
  reply.setEncoding('utf8');
  if (code >= 200 && code < 300) {
    guarded(() => receiver.onOpen?.());
    reply.on('data', (text: string) => {
      guarded(() => {
        receiver.onText(text);
      });
    });
    reply.on('end', () => {
      resolve({ code });
    });
    return;
  }
  let text = '';
  reply.on('data', (more: string) => (text += text.length < MAX_ERROR_LENGTH ? more : ''));
  reply.on('end', () => {
    const body = jsonOrText(text);
    resolve({ code, refusal: { ...statusOf(body, code, headers['retry-after']), body } });
  });
}

export function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function urlOf(server: string, { path, query = {} }: ApiRequest): URL {
  const url = new URL(server.replace(/\/+$/, '') + path);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

function headersOf(request: ApiRequest, credentials: Credentials, body: Buffer | undefined): http.OutgoingHttpHeaders {
  return {
    accept: request.accept ?? 'application/json, */*',
    // Also the name under which our changes appear in managedFields.
    'user-agent': 'podmedic',
    ...(request.compress && { 'accept-encoding': 'gzip' }),
    ...credentials.headers,
    ...(credentials.token && { authorization: `Bearer ${credentials.token}` }),
    ...(body && { 'content-type': request.contentType ?? 'application/json', 'content-length': body.length }),
  };
}

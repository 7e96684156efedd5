// Stands between one `podmedic run` and the API server, to see each request and to make it go wrong.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, request } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { agent, CA_FILE, SERVER } from '../../support/cluster/api.ts';

export interface Call {
  method: string;
  path: string;
  query: URLSearchParams;
  body: string;
  isWatch: boolean;
  /** A write other than an Event. */
  isChange: boolean;
}

/** An HTTP status to answer with, a broken connection, or an open one on which nothing comes. */
export type Fault = number | 'reset' | 'silence';
type Hook = (call: Call) => Fault | void | Promise<Fault | void>;

const REASONS = { 410: 'Expired', 429: 'TooManyRequests', 500: 'InternalError', 503: 'ServiceUnavailable' };

function inflict(fault: Fault, response: ServerResponse) {
  if (fault === 'reset') response.destroy();
  if (typeof fault !== 'number') return;
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code: fault, reason: REASONS[fault] };
  response.writeHead(fault, { 'content-type': 'application/json', ...(fault === 429 && { 'retry-after': '1' }) });
  response.end(JSON.stringify({ ...status, message: 'a fault made by the test' }));
}

/**
 * Has the kernel drop every packet that comes to this socket, as if its host had lost power. Node.js cannot set
 * IP_MINTTL (21), and no packet on loopback has a TTL of 255.
 */
function dropPacketsTo(socket: Socket) {
  const script = 'open(S, "+<&=3") && setsockopt(S, 0, 21, 255) or die $!';
  execFileSync('perl', ['-e', script], { stdio: ['ignore', 'ignore', 'inherit', (socket as any)._handle.fd] });
}

export class Proxy {
  /** A fault from here means that the API server never sees the request. */
  before: Hook = () => undefined;
  /** A fault from here means that the request has taken effect, and its answer is lost. */
  after: Hook = () => undefined;
  faults = 0;
  private readonly watches = new Map<ServerResponse, IncomingMessage>();
  private readonly server = createServer(
    { cert: readFileSync(CA_FILE), key: readFileSync(CA_FILE.replace(/\.crt$/, '.key')) },
    (incoming, response) => void this.relay(incoming, response).catch(() => response.destroy()),
  );

  /** It shows only this namespace's pods and Jobs, so that runs side by side do not see each other's trouble. */
  constructor(
    private readonly namespace: string,
    private readonly onChange: (call: Call) => void,
  ) {}

  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `https://localhost:${(this.server.address() as AddressInfo).port}`;
  }

  close() {
    this.server.close().closeAllConnections();
  }

  /** A `dead` connection answers nothing at all, where a silent one still answers TCP's probes. */
  breakWatches(how: 'reset' | 'silence' | 'dead') {
    for (const [response, reply] of this.watches) {
      reply.unpipe(response);
      this.watches.delete(response);
      this.faults++;
      if (how === 'dead') dropPacketsTo(response.socket);
      else inflict(how, response);
    }
  }

  get openWatches(): number {
    return this.watches.size;
  }

  private async relay(incoming: IncomingMessage, response: ServerResponse) {
    const { method, headers } = incoming;
    const url = incoming.url.replace(
      /^(\/api\/v1|\/apis\/batch\/v1)\/(pods|jobs)\b/,
      `$1/namespaces/${this.namespace}/$2`,
    );
    const { pathname: path, searchParams: query } = new URL(url, SERVER);
    const body = await buffer(incoming);
    const isChange = method !== 'GET' && !/\/(events|\w+reviews)$/.test(path);
    const call = { method, path, query, body: body.toString(), isWatch: query.has('watch'), isChange };
    const fails = async (hook: Hook) => {
      const fault = await hook(call);
      if (!fault) return false;
      this.faults++;
      inflict(fault, response);
      return true;
    };

    if (isChange) this.onChange(call);
    if (await fails(this.before)) return;
    const outgoing = request(SERVER + url, { method, headers, agent }).end(body);
    outgoing.on('error', () => response.destroy());
    const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
    reply.on('error', () => response.destroy());
    if (await fails(this.after)) return void reply.destroy();
    if (response.destroyed) return void reply.destroy();

    response.writeHead(reply.statusCode, reply.headers).flushHeaders();
    if (call.isWatch) this.watches.set(response, reply);
    response.on('close', () => {
      this.watches.delete(response);
      if (!reply.complete) reply.destroy();
    });
    reply.pipe(response);
  }
}

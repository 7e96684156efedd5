import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import type { Connection } from '../../../shared/adapters/kubernetes/connect/connection.ts';

export interface Seen {
  method: string;
  path: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  body: any;
  /** The client's port, which tells one connection from another. */
  port: number;
}

/** Returns false to leave the request to the server. */
export type Intercept = (request: Seen, response: ServerResponse) => unknown;

export const reply = (response: ServerResponse, code: number, body: unknown, headers = {}) =>
  response.writeHead(code, headers).end(typeof body === 'string' ? body : JSON.stringify(body));

export const status = (code: number, message = 'no', rest = {}) => ({ kind: 'Status', code, message, ...rest });

const KINDS = {
  '/api/v1/pods': 'Pod',
  '/api/v1/replicationcontrollers': 'ReplicationController',
  '/apis/batch/v1/jobs': 'Job',
  '/apis/batch/v1/cronjobs': 'CronJob',
  '/apis/apps/v1/deployments': 'Deployment',
  '/apis/apps/v1/replicasets': 'ReplicaSet',
  '/apis/apps/v1/statefulsets': 'StatefulSet',
  '/apis/apps/v1/daemonsets': 'DaemonSet',
};

/** Lists and watches on loopback, for the faults that a real API server cannot be made to have. */
export class FakeApiServer {
  readonly requests: Seen[] = [];
  intercept: Intercept | undefined;
  pageSize = 500;
  /** How far this server's clock is ahead. */
  skew = 0;
  readonly #objects = new Map<string, any>();
  #history: { type: string; object: any }[] = [];
  #version = 1;
  #compacted = 0;
  readonly #watches = new Map<ServerResponse, string>();
  readonly #snapshots: { version: number; items: any[] }[] = [];
  #port = 0;

  private constructor(readonly server: http.Server) {
    server.on('request', (request, response) => this.#serve(request, response).catch(() => response.destroy()));
  }

  /** Closes itself when the test ends. */
  static async start(tls?: https.ServerOptions) {
    const api = new FakeApiServer(tls ? https.createServer(tls) : http.createServer());
    await api.listen();
    onTestFinished(() => api.stop());
    return api;
  }

  get url() {
    return `${this.server instanceof https.Server ? 'https' : 'http'}://127.0.0.1:${this.#port}`;
  }

  connection(rest: Partial<Connection> = {}): Connection {
    return { name: 'prod', server: this.url, credentials: async () => ({ token: 'token' }), ...rest };
  }

  async listen() {
    await once(this.server.listen(this.#port, '127.0.0.1'), 'listening');
    this.#port = (this.server.address() as AddressInfo).port;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  put(...objects: any[]) {
    for (const object of objects) this.#record(this.#objects.has(object.metadata.uid) ? 'MODIFIED' : 'ADDED', object);
  }

  delete(object: any) {
    this.#record('DELETED', object);
  }

  /** Forgets all history, as etcd's compaction does. */
  compact() {
    this.#compacted = ++this.#version;
    this.#history = [];
  }

  /** Takes the open watches of a kind out of service, and hands them over. */
  seizeWatches(kind = 'Pod') {
    const seized = [...this.#watches].filter((entry) => entry[1] === kind).map(([response]) => response);
    for (const response of seized) this.#watches.delete(response);
    return seized;
  }

  calls(verb: 'list' | 'watch', kind = 'Pod') {
    return this.requests.filter(({ path, query }) => KINDS[path] === kind && (verb === 'watch') === 'watch' in query);
  }

  #record(type: string, given: any) {
    const object = { ...given, metadata: { ...given.metadata, resourceVersion: String(++this.#version) } };
    if (type === 'DELETED') this.#objects.delete(object.metadata.uid);
    else this.#objects.set(object.metadata.uid, object);
    this.#history.push({ type, object });
    for (const [response, kind] of this.#watches) if (kind === object.kind) response.write(line({ type, object }));
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const [path, search] = request.url!.split('?');
    const query = Object.fromEntries(new URLSearchParams(search));
    const body = JSON.parse((await text(request)) || 'null');
    const seen = {
      method: request.method!,
      path,
      query,
      headers: request.headers,
      body,
      port: request.socket.remotePort!,
    };
    this.requests.push(seen);
    response.setHeader('date', new Date(Date.now() + this.skew).toUTCString());
    if (this.intercept && this.intercept(seen, response) !== false) return;
    if (!KINDS[path]) reply(response, 404, status(404, 'not found'));
    else if (query.watch) this.#watch(KINDS[path], seen, response);
    else this.#list(KINDS[path], seen, response);
  }

  #list(kind: string, { query, headers }: Seen, response: ServerResponse) {
    const current = () => [...this.#objects.values()].filter((object) => object.kind === kind);
    const [id, from] = query.continue?.split('/').map(Number) ?? [
      this.#snapshots.push({ version: this.#version, items: current() }) - 1,
      0,
    ];
    const { version, items } = this.#snapshots[id];
    if (version < this.#compacted) {
      const fresh = this.#snapshots.push({ version: this.#version, items: current() }) - 1;
      return reply(response, 410, status(410, 'too old', { metadata: { continue: `${fresh}/${from}` } }));
    }
    const to = from + this.pageSize;
    const page = JSON.stringify({
      metadata: { resourceVersion: String(version), continue: to < items.length ? `${id}/${to}` : undefined },
      items: items.slice(from, to).map(({ kind, apiVersion, ...item }) => item),
    });
    if (headers['accept-encoding'] === 'gzip') response.setHeader('content-encoding', 'gzip').end(gzipSync(page));
    else response.end(page);
  }

  #watch(kind: string, { query }: Seen, response: ServerResponse) {
    const from = Number(query.resourceVersion);
    if (from < this.#compacted)
      return response.end(line({ type: 'ERROR', object: status(410, 'too old resource version') }));
    response.flushHeaders();
    for (const event of this.#history) {
      if (event.object.kind === kind && Number(event.object.metadata.resourceVersion) > from)
        response.write(line(event));
    }
    this.#watches.set(response, kind);
    const timer = setTimeout(
      () => {
        const object = { kind, metadata: { resourceVersion: String(this.#version) } };
        if (this.#watches.delete(response)) response.end(line({ type: 'BOOKMARK', object }));
      },
      Number(query.timeoutSeconds) * 1000,
    );
    response.on('close', () => {
      clearTimeout(timer);
      this.#watches.delete(response);
    });
  }
}

const line = (event: object) => `${JSON.stringify(event)}\n`;

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { agent, CA_FILE, SERVER } from '../../support/cluster/api.ts';
import { range } from '../population.ts';

export const CRASH_LOG = `${range(0, 199)
  .map((line) => `2026-06-01T12:00:00Z INFO served GET /cart/${line} status=200 in 12ms\n`)
  .join('')}panic: index out of range\n`;

export interface Counted {
  readonly at: number;
  readonly url: string;
  /** Of the reply, uncompressed. */
  bytes: number;
}

/** Stands in front of the API server, notes every request, and answers for the kubelet's logs. */
export async function countingProxy() {
  const requests: Counted[] = [];
  const tls = { cert: readFileSync(CA_FILE), key: readFileSync(CA_FILE.replace(/crt$/, 'key')) };
  const server = createServer(tls, (incoming, response) => {
    const { method, url } = incoming;
    const counted = { at: performance.now(), url, bytes: 0 };
    requests.push(counted);
    if (url.includes('/log?')) return void response.end(CRASH_LOG);
    const { 'accept-encoding': _, ...headers } = incoming.headers;
    const forwarded = request(SERVER + url, { method, headers, agent }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on('data', (data) => (counted.bytes += data.length)).pipe(response);
    });
    response.on('close', () => response.writableFinished || forwarded.destroy());
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://localhost:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
    /** The requests that `work` saw made. */
    async during(work: () => Promise<unknown>) {
      const from = requests.length;
      await work();
      return requests.slice(from);
    },
  };
}

/** The watcher's requests are those that name no namespace or node. */
export const isOfEngine = ({ url }: Counted) => /\/(namespaces|nodes)\//.test(url);
/** Each look reads its Namespace once. */
export const isLook = ({ url }: Counted) => /^\/api\/v1\/namespaces\/night-\d+$/.test(url);

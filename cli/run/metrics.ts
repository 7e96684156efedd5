// /metrics, /healthz and /readyz for `podmedic run`.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type PrometheusMetrics, prometheusMetrics } from '../../shared/adapters/prometheus/registry.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import type { Table } from '../../shared/model/ports/table.ts';

export interface MetricsOptions {
  readonly port: number;
  /** Absent: every address, as a kubelet's probes need. */
  readonly host?: string;
  readonly byNamespace?: boolean;
  readonly table: Table;
  readonly signal: AbortSignal;
}

export interface MetricsServer extends Pick<PrometheusMetrics, 'meter' | 'watchDestinations'> {
  /** Differs from the one asked for if that was 0. */
  readonly port: number;
  readonly setReady: () => void;
}

interface Reply {
  readonly status: number;
  readonly body: string;
  readonly type?: string;
}

export async function serveMetrics({ port, host, table, signal, byNamespace }: MetricsOptions): Promise<MetricsServer> {
  const { registry, meter, watchDestinations } = prometheusMetrics(table, Date.now, byNamespace);
  let ready = false;

  async function answer(path: string | undefined): Promise<Reply> {
    if (path === '/healthz') return { status: 200, body: 'ok\n' };
    if (path === '/readyz') return ready ? { status: 200, body: 'ok\n' } : { status: 503, body: 'not in sync yet\n' };
    if (path !== '/metrics') return { status: 404, body: 'try /metrics, /healthz or /readyz\n' };
    try {
      return { status: 200, body: await registry.metrics(), type: registry.contentType };
    } catch {
      return { status: 500, body: 'the state folder cannot be read\n' };
    }
  }

  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0]).then(({ status, body, type = 'text/plain' }) => {
      response.writeHead(status, { 'content-type': type }).end(body);
    });
  });
  try {
    await once(server.listen({ port, host, signal }), 'listening', { signal });
  } catch (error) {
    throw new UserError(`cannot serve metrics on port ${port} (${messageOf(error)}); choose another port`, {
      cause: error,
    });
  }
  // A scraper's open connection would keep the process alive.
  signal.addEventListener('abort', server.closeAllConnections.bind(server), { once: true });

  const setReady = (): void => {
    ready = true;
  };
  return { port: (server.address() as AddressInfo).port, meter, watchDestinations, setReady };
}

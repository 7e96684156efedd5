import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { WatchStatus } from '../shared/adapters/kubernetes/watch/watcher.ts';
import { EXPORTER_PATHS } from '../shared/deploy/exporter-runtime.ts';
import { SECOND } from '../shared/model/time.ts';
import type { PublisherStatus } from './publisher.ts';

export interface ExporterHealth {
  /** Absent until the watch has begun. */
  readonly watch?: WatchStatus;
  readonly publisher: PublisherStatus;
}

/** A deploy waits for readiness, so it covers the whole way to EventBridge: a wrong role must not look like success. */
export function whyNotReady({ watch, publisher }: ExporterHealth): string | undefined {
  if (!watch?.inSync) return 'not in sync with the cluster';
  if (publisher.heartbeatAt !== undefined) return undefined;
  return `EventBridge has not accepted a heartbeat yet${publisher.problem ? `: ${publisher.problem}` : ''}`;
}

/** Prometheus' text format. With no labels there is nothing to escape, and a library would only add memory. */
export function renderMetrics({ watch, publisher }: ExporterHealth): string {
  const { user, system } = process.cpuUsage();
  const own = (name: string, help: string, value = 0): [string, string, number] => [
    `podmedic_exporter_${name}`,
    help,
    value,
  ];
  const metrics: [name: string, help: string, value: number][] = [
    own('in_sync', '1 while pods and Jobs are both being watched.', Number(watch?.inSync ?? false)),
    own('troubled_objects', 'Pods and Jobs in trouble now.', watch?.troubled),
    own('objects_seen_total', 'Objects looked at, in lists and as they changed.', watch?.seen),
    own('lists_total', 'Full lists of pods or of Jobs.', watch?.lists),
    own('api_failures_total', 'Lists and watches that failed.', watch?.failures),
    own('queued_events', 'Reports that wait to be sent.', publisher.queued),
    own('events_sent_total', 'Events that EventBridge accepted, heartbeats included.', publisher.sent),
    own('events_merged_total', 'Reports replaced by a later one about the same object.', publisher.merged),
    own('events_dropped_total', 'Reports refused for good, or pushed out of a full queue.', publisher.dropped),
    own('event_failures_total', 'Failed tries to send an event.', publisher.failures),
    own(
      'last_heartbeat_timestamp_seconds',
      'When a heartbeat was last accepted.',
      (publisher.heartbeatAt ?? 0) / SECOND,
    ),
    ['process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()],
    ['process_cpu_seconds_total', 'User and system CPU time.', (user + system) / 1e6],
  ];
  return metrics
    .map(([name, help, value]) => {
      const type = name.endsWith('_total') ? 'counter' : 'gauge';
      return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${name} ${value}\n`;
    })
    .join('');
}

function answer(path: string | undefined, health: ExporterHealth): [status: number, body: string] {
  // A restart cures neither an API server nor EventBridge, and would lose the backlog: alive means able to answer.
  if (path === EXPORTER_PATHS.live) return [200, 'ok\n'];
  if (path === EXPORTER_PATHS.metrics) return [200, renderMetrics(health)];
  if (path !== EXPORTER_PATHS.ready) return [404, `try ${Object.values(EXPORTER_PATHS).join(', ')}\n`];
  const reason = whyNotReady(health);
  return reason === undefined ? [200, 'ok\n'] : [503, `${reason}\n`];
}

export async function serveHealth(port: number, health: () => ExporterHealth): Promise<Server> {
  const server = createServer((request, response) => {
    const [status, body] = answer(request.url?.split('?')[0], health());
    response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(body);
  });
  await once(server.listen(port), 'listening');
  return server;
}

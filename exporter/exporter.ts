import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Connection } from '../shared/adapters/kubernetes/connect/connection.ts';
import { type WatchStatus, watchTrouble } from '../shared/adapters/kubernetes/watch/watcher.ts';
import { EXPORTER_ENV, EXPORTER_PORT, HEARTBEAT_INTERVAL } from '../shared/deploy/exporter-runtime.ts';
import { messageOf, UserError } from '../shared/model/errors.ts';
import type { Logger } from '../shared/model/ports/telemetry.ts';
import { SECOND } from '../shared/model/time.ts';
import { heartbeatEvent } from './events.ts';
import { collectAsObjectsPass } from './garbage.ts';
import { type ExporterHealth, serveHealth } from './health.ts';
import { Publisher, type PublisherOptions } from './publisher.ts';
import type { Settings } from './settings.ts';

const FLUSH_LIMIT = 20 * SECOND;

export interface ExporterOptions {
  readonly settings: Settings;
  readonly connection: Connection;
  readonly put: PublisherOptions['put'];
  /** The exporter's own pod. */
  readonly self: { readonly namespace: string; readonly name: string };
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Runs until aborted, and then sends what it still holds. */
export async function runExporter({ settings, connection, put, self, log, signal }: ExporterOptions): Promise<void> {
  const { cluster, eventBus, patience } = settings;
  const publisher = new Publisher({ cluster, put, log });
  let watchStatus: (() => WatchStatus) | undefined;
  const server = await listen(settings.port, () => ({ watch: watchStatus?.(), publisher: publisher.status }), log);

  const beat = (): void => {
    const status = watchStatus?.();
    if (!status?.inSync) return;
    publisher.heartbeat(
      heartbeatEvent(cluster, { ...self, troubled: status.troubled, queued: publisher.status.queued }),
    );
  };
  let heart: NodeJS.Timeout | undefined;
  const collector = collectAsObjectsPass(() => watchStatus?.().seen ?? 0);
  try {
    await watchTrouble({
      connection,
      signal,
      log,
      patience,
      // The sweep function already looks at all standing trouble.
      repeat: false,
      onStart: (status) => (watchStatus = status),
      onReport: (report) => {
        publisher.report(report);
      },
      onSynced: () => {
        const port = (server?.address() as AddressInfo | undefined)?.port;
        log.info('watching pods and Jobs', { cluster, eventBus, port, objects: watchStatus?.().seen });
        beat();
        heart = setInterval(beat, HEARTBEAT_INTERVAL);
      },
    });
  } finally {
    clearInterval(heart);
    clearInterval(collector);
    const unsent = await publisher.close(signal.aborted ? FLUSH_LIMIT : 0);
    if (unsent > 0)
      log.warn('stopped with reports unsent; the next start reports what is still in trouble', { unsent });
    server?.close();
    server?.closeAllConnections();
  }
}

async function listen(
  port: number | undefined,
  health: () => ExporterHealth,
  log: Logger,
): Promise<Server | undefined> {
  try {
    return await serveHealth(port ?? EXPORTER_PORT, health);
  } catch (error) {
    const problem = `Cannot serve health and metrics (${messageOf(error)}). Set ${EXPORTER_ENV.port} to a free port.`;
    if (port !== undefined) throw new UserError(problem, { cause: error });
    // Only outside a pod can the default port be taken, and there no probe depends on it.
    log.warn(problem);
    return undefined;
  }
}

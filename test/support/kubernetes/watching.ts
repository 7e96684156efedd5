import { onTestFinished, vi } from 'vitest';
import type { Connection } from '../../../shared/adapters/kubernetes/connect/connection.ts';
import {
  type TroubleReport,
  type WatchOptions,
  type WatchStatus,
  watchTrouble,
} from '../../../shared/adapters/kubernetes/watch/watcher.ts';

export const eventually = <T>(check: () => T, timeout = 45_000) => vi.waitFor(check, { timeout, interval: 10 });

export function recordingLog() {
  const lines: string[] = [];
  const at =
    (level: string) =>
    (message: string, fields = {}) =>
      void lines.push(`${level}: ${message} ${JSON.stringify(fields)}`);
  return { lines, info: at('info'), warn: at('warn'), error: at('error') };
}

/** A watcher that retries quickly, and stops when the test ends. */
export function startWatching(connection: Connection, options: Partial<WatchOptions> = {}) {
  const stop = new AbortController();
  const reports: TroubleReport[] = [];
  const log = recordingLog();
  let status: () => WatchStatus;
  let onSynced: () => void;
  const inSync = new Promise<void>((resolve) => (onSynced = resolve));
  const done = watchTrouble({
    connection,
    signal: stop.signal,
    log,
    patience: 60_000,
    onReport: (report) => reports.push(report),
    onSynced: onSynced!,
    onStart: (read) => (status = read),
    ...options,
    timing: { firstRetry: 10, longestRetry: 200, ...options.timing },
  });
  onTestFinished(async () => {
    stop.abort();
    await done.catch(() => undefined);
  });
  return {
    /** Rejects if the watcher does. */
    synced: Promise.race([inSync, done]),
    reports,
    log,
    status: () => status(),
    changes: () => reports.map(({ change, hint }) => `${change} ${hint.name}`),
  };
}

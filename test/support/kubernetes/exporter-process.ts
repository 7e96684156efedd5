import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { EXPORTER_NODE_FLAGS } from '../../../shared/deploy/exporter-runtime.ts';
import type { FakeEventBridge } from './fake-event-bridge.ts';
import { eventually } from './watching.ts';

export const EXPORTER = join(import.meta.dirname, '../../../dist/exporter.mjs');

/** The built exporter, with nothing in its environment but what is given. It is killed when the test ends. */
export function startExporter(bus: FakeEventBridge, env: Record<string, string | undefined>, onEnd = onTestFinished) {
  const child = spawn(process.execPath, [...EXPORTER_NODE_FLAGS, EXPORTER], {
    env: { ...bus.env, PODMEDIC_CLUSTER: 'prod', PODMEDIC_EVENT_BUS: 'podmedic', PODMEDIC_PORT: '0', ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  onEnd(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const watching = async () => {
    await eventually(() => expect(log).toContain('watching'));
    return JSON.parse(log.split('\n').find((line) => line.includes('watching'))!);
  };
  return {
    child,
    log: () => log,
    exitCode: once(child, 'close').then(([code]) => code),
    watching,
    async get(path: string) {
      const response = await fetch(`http://127.0.0.1:${(await watching()).port}${path}`);
      return { status: response.status, body: await response.text() };
    },
  };
}

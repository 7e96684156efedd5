import { expect, it } from 'vitest';
import { debuggerIn, workByStatus } from '../../../shared/diagnosis/work.ts';
import { START, timestamp } from '../../support/builders.ts';

const ago = (seconds: number) => timestamp(START - seconds * 1000);
const lastState = { terminated: { exitCode: 1, startedAt: ago(50), finishedAt: ago(45) } };
const STATES: Record<string, object> = {
  ready: { ready: true, state: { running: { startedAt: ago(600) } } },
  unready: { state: { running: { startedAt: ago(600) } } },
  down: { restartCount: 5, state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState },
  'just restarted': { restartCount: 5, state: { running: { startedAt: ago(3) } }, lastState },
  'outlasting its crashes': { restartCount: 5, state: { running: { startedAt: ago(40) } }, lastState },
  done: { state: { terminated: { exitCode: 0, finishedAt: ago(600) } } },
};

function podOf(restartPolicy: string, states: Record<string, string>): any {
  const containers = Object.keys(states).map((name) => ({ name, image: name }));
  const containerStatuses = containers.map(({ name }) => ({ name, restartCount: 0, ...STATES[states[name]!] }));
  return {
    metadata: { name: 'p' },
    spec: { restartPolicy, containers },
    status: { phase: 'Running', containerStatuses },
  };
}

it.each<[string, Record<string, string>, string | undefined]>([
  ['Always', { app: 'ready' }, 'serving'],
  ['Always', { app: 'unready' }, 'running'],
  ['Always', { app: 'down' }, undefined],
  ['Always', { app: 'just restarted' }, undefined],
  ['Always', { app: 'outlasting its crashes' }, 'running'],
  ['Always', { app: 'ready', 'istio-proxy': 'down' }, 'serving'],
  ['Always', { 'istio-proxy': 'ready', app: 'down' }, undefined],
  ['Always', { app: 'down', 'fluent-bit': 'ready' }, undefined],
  ['Always', { web: 'down', queue: 'ready' }, 'serving'],
  ['Always', { envoy: 'ready', metrics: 'down' }, 'serving'],
  ['OnFailure', { work: 'just restarted' }, 'running'],
  ['OnFailure', { work: 'down', redis: 'ready' }, undefined],
  ['OnFailure', { anything: 'down', other: 'ready' }, 'serving'],
  ['Never', { work: 'done', 'cloud-sql-proxy': 'ready' }, undefined],
])('takes a pod with restartPolicy %s and %j for %s', (restartPolicy, states, stage) => {
  expect(workByStatus(podOf(restartPolicy, states), START)?.stage).toBe(stage);
});

it.each([
  [undefined, 'debugger'],
  [{ running: {} }, 'debugger'],
  [{ terminated: { exitCode: 0 } }, undefined],
  [{ waiting: { reason: 'ErrImagePull' } }, undefined],
])('takes an ephemeral container in the state %j for a session in %s', (state, container) => {
  const status = { ephemeralContainerStatuses: state ? [{ name: 'debugger', state }] : [] };
  expect(debuggerIn({ spec: { ephemeralContainers: [{ name: 'debugger' }] }, status } as any)).toBe(container);
});

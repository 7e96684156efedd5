// The status that a kubelet reports for a pod on its node, given how each container behaves.
import { type Image, timestamp } from './builders.ts';

/** A crash-looping container restarts this often. */
export const RESTART_EVERY = 20_000;

export interface Behaviour {
  as: Image;
  since: number;
}

/** The behaviours that crash, and what they log. */
export const LOGS: Record<string, string> = {
  oom: 'loading\n',
  'no-stock': 'FATAL: dial tcp stock:5432: connect: connection refused\n',
  'no-stdin': 'Traceback (most recent call last):\nEOFError: EOF when reading a line\n',
  crash: "Traceback (most recent call last):\nKeyError: 'default'\n",
  'no-database': 'FATAL: dial tcp 10.1.2.3:5432: connect: connection refused\n',
};

const waiting = (reason: string, message?: string) => ({ state: { waiting: { reason, message } } });

export const exitOf = (as: Image) =>
  as === 'oom' ? { reason: 'OOMKilled', exitCode: 137 } : { reason: 'Error', exitCode: 1 };
const crashedAt = (time: number, as: Image = 'crash') => ({
  terminated: { ...exitOf(as), startedAt: timestamp(time - 1000), finishedAt: timestamp(time) },
});

function containerStatus({ as, since }: Behaviour, now: number): object {
  if (as === 'missing') return waiting('ErrImagePull', 'failed to resolve reference "missing:1": missing:1: not found');
  if (as === 'pulling' || as === 'no-network') return waiting('ContainerCreating');
  const state = { running: { startedAt: timestamp(since) } };
  if (as === 'done')
    return { state: { terminated: { reason: 'Completed', exitCode: 0, finishedAt: timestamp(since) } } };
  if (as === 'unready') return { state };
  if (as === 'retried') return { state, ready: true, restartCount: 5, lastState: crashedAt(since) };
  if (!LOGS[as]) return { state, ready: true };
  const restartCount = Math.floor((now - since) / RESTART_EVERY);
  if (restartCount === 0) return { state };
  return {
    restartCount,
    ...waiting('CrashLoopBackOff'),
    lastState: crashedAt(since + restartCount * RESTART_EVERY, as),
  };
}

/** Every init container is taken for a native sidecar. */
export function runningStatus({ metadata, spec }: any, behaviourOf: (name: string) => Behaviour, now: number) {
  const statusOf = ({ name }: any): any => ({
    ...{ name, ready: false, restartCount: 0 },
    ...containerStatus(behaviourOf(name), now),
  });
  const containerStatuses = spec.containers.map(statusOf);
  const initContainerStatuses = spec.initContainers?.map(statusOf);
  const all = [...containerStatuses, ...(initContainerStatuses ?? [])];
  const changedAt = Math.max(...all.map(({ name }) => behaviourOf(name).since));
  const status = all.every(({ ready }) => ready) ? 'True' : 'False';
  return {
    phase: all.some(({ state, restartCount }) => state.waiting && restartCount === 0) ? 'Pending' : 'Running',
    startTime: metadata.creationTimestamp,
    conditions: [{ type: 'Ready', status, lastTransitionTime: timestamp(changedAt) }],
    containerStatuses,
    ...(initContainerStatuses && { initContainerStatuses }),
  };
}

// The writes of one resize.
//
// Up to Kubernetes 1.34, the kubelet raises the pod's own cgroup only if the container is running when it gets to the
// resize. Otherwise the container restarts at once, shows the new limit, and goes on being killed at the old one
// (kubernetes#138760). So a container that is down or short-lived gets its memory in several writes, each a little
// nearer to the whole: the first ends its back-off, and a later one finds it running.
import { containersOf, lastExitOf, type PodContainer, runTimeOf, timeOf } from '../diagnosis/containers.ts';
import { type Container, isActive, type Pod } from '../model/kubernetes/pod.ts';
import { parseQuantity } from '../model/kubernetes/quantity.ts';
import { SECOND } from '../model/time.ts';
import type { Moment, Next } from './action.ts';

const APPROACHES = 12;
const EACH_ADDS = 64 * 1024;

/** How much longer a container must be likely to live for the kubelet to find it running. */
const TIME_ENOUGH = 10 * SECOND;

export const containerOf = (pod: Pod | undefined, name: string | undefined): PodContainer | undefined =>
  pod && containersOf(pod).find((container) => container.name === name);

/** The limit that was asked for, which status may not show yet. */
export const limitAsked = (container: Container | undefined): number =>
  parseQuantity(container?.resources?.limits?.memory) ?? Infinity;

export const restartsToResize = ({ resizePolicy = [] }: Container): boolean =>
  resizePolicy.some(
    ({ resourceName, restartPolicy }) => resourceName === 'memory' && restartPolicy === 'RestartContainer',
  );

function staysUp({ status }: PodContainer, now: number): boolean {
  const started = timeOf(status.state?.running?.startedAt);
  if (started === undefined) return false;
  const lastRun = runTimeOf(lastExitOf(status)) ?? 0;
  return Math.abs(now - started - lastRun) >= TIME_ENOUGH || status.restartCount === 0;
}

/** The limit to ask for next, or undefined to wait for the container to start. */
function nextLimit(container: PodContainer, to: number, now: number): number | undefined {
  if (staysUp(container, now)) return to;
  const asked = limitAsked(container.spec);
  const step = Math.max(asked + EACH_ADDS, to - APPROACHES * EACH_ADDS);
  const isRunning = container.status.state?.running !== undefined;
  // Each write would restart such a container, so it gets one to start it, and one while it runs.
  if (restartsToResize(container.spec)) return isRunning ? to : asked < to - EACH_ADDS ? to - EACH_ADDS : undefined;
  // The last write is kept for a container that is up, as one that is slow to start would get no good of it.
  const isStarting = !isRunning && (runTimeOf(lastExitOf(container.status)) ?? TIME_ENOUGH) >= TIME_ENOUGH;
  return step >= to && isStarting ? undefined : Math.min(step, to);
}

export function nextResize({ attempt: { target, resize }, live, now }: Moment): Next {
  const pod: Pod | undefined = live(target);
  const container = containerOf(pod, resize?.container);
  if (!pod || !container || !resize || !isActive(pod)) return 'abandon';
  if (limitAsked(container.spec) >= resize.to) return 'done';
  const limit = nextLimit(container, resize.to, now);
  if (limit === undefined) return 'wait';
  const memory = `${Math.ceil(limit / 1024)}Ki`;
  const resources = { limits: { memory }, ...(pod.status?.qosClass === 'Guaranteed' && { requests: { memory } }) };
  const body = {
    spec: { [container.role === 'main' ? 'containers' : 'initContainers']: [{ name: container.name, resources }] },
  };
  const last = limit === resize.to;
  return {
    writes: [{ verb: 'patch', target, subresource: 'resize', type: 'strategic', body }],
    last,
    thenWaits: !last,
  };
}

/** Whether one of the attempt's writes has landed. */
export function hasBegunToResize({ attempt: { target, resize }, live }: Moment): boolean {
  const container = containerOf(live(target), resize?.container);
  return container !== undefined && limitAsked(container.spec) >= (resize?.to ?? Infinity) - APPROACHES * EACH_ADDS;
}

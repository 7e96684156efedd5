import { conditionOf } from '../model/kubernetes/meta.ts';
import type { Container, ContainerStatus, Pod, Termination } from '../model/kubernetes/pod.ts';
import { instantOf } from '../model/time.ts';

/** A container's spec and status, side by side. */
export interface PodContainer {
  readonly name: string;
  /** `sidecar` is a native one: an init container that keeps running. */
  readonly role: 'init' | 'sidecar' | 'main';
  readonly spec: Container;
  readonly status: ContainerStatus;
}

/** The containers that have a status, in the order in which they start. */
export function containersOf({ spec, status }: Pod): PodContainer[] {
  const pair = (specs: Container[] = [], statuses: ContainerStatus[] = [], init: boolean): PodContainer[] => {
    const places = new Map(specs.map(({ name }, place) => [name, place]));
    const placeOf = ({ name }: ContainerStatus): number => places.get(name) ?? specs.length;
    return statuses
      .toSorted((a, b) => placeOf(a) - placeOf(b))
      .map((status) => {
        const spec = specs[placeOf(status)] ?? { name: status.name };
        const role = !init ? 'main' : spec.restartPolicy === 'Always' ? 'sidecar' : 'init';
        return { name: status.name, role, spec, status };
      });
  };
  return [
    ...pair(spec?.initContainers, status?.initContainerStatuses, true),
    ...pair(spec?.containers, status?.containerStatuses, false),
  ];
}

/** An instant from the kubelet, which writes 1970 or year 1 for what never happened. */
export function timeOf(timestamp: string | undefined): number | undefined {
  const instant = instantOf(timestamp);
  return instant !== undefined && instant > 0 ? instant : undefined;
}

export function latest(...instants: (number | undefined)[]): number | undefined {
  const known = instants.filter((instant) => instant !== undefined);
  return known.length > 0 ? Math.max(...known) : undefined;
}

/** The newest end of a container, whichever state it was caught in. */
export const lastExitOf = ({ state, lastState }: ContainerStatus): Termination | undefined =>
  state?.terminated ?? lastState?.terminated;

export function runTimeOf(exit: Termination | undefined): number | undefined {
  const [start, end] = [timeOf(exit?.startedAt), timeOf(exit?.finishedAt)];
  return start === undefined || end === undefined ? undefined : Math.max(0, end - start);
}

export const isBatch = ({ spec }: Pod): boolean =>
  spec?.restartPolicy === 'Never' || spec?.restartPolicy === 'OnFailure';

const hasRuleToRestart = ({ restartPolicyRules = [] }: Container, exitCode: number): boolean =>
  restartPolicyRules.some(
    ({ action = '', exitCodes }) =>
      action.startsWith('Restart') && (exitCodes?.values ?? []).includes(exitCode) === (exitCodes?.operator === 'In'),
  );

/** It has ended, and the kubelet will not start it again. */
export function isDone(pod: Pod, { role, spec, status }: PodContainer): boolean {
  const exit = status.state?.terminated;
  if (!exit) return false;
  const policy = spec.restartPolicy ?? pod.spec?.restartPolicy ?? 'Always';
  if (hasRuleToRestart(spec, exit.exitCode ?? 0)) return false;
  if (policy === 'Never') return true;
  return (exit.exitCode ?? 0) === 0 && (policy === 'OnFailure' || role === 'init');
}

/** When a condition took the given status, if it has it now. */
export function conditionSince(pod: Pod, type: string, status: 'True' | 'False'): number | undefined {
  const condition = conditionOf(pod, type);
  return condition?.status === status ? timeOf(condition.lastTransitionTime) : undefined;
}

/** When it became this container's turn to start: time spent on scheduling or on earlier init containers is not its own. */
export function turnOf(pod: Pod, container: PodContainer | undefined): number | undefined {
  const admitted = timeOf(pod.status?.startTime) ?? conditionSince(pod, 'PodScheduled', 'True');
  let turn = admitted ?? timeOf(pod.metadata.creationTimestamp);
  for (const { name, state } of pod.status?.initContainerStatuses ?? []) {
    if (name === container?.name) break;
    if (state?.terminated?.exitCode === 0) turn = latest(turn, timeOf(state.terminated.finishedAt));
  }
  return turn;
}

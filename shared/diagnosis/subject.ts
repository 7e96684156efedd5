import type { ContainerLogs, PodObservation, Symptom, Trouble } from '../model/diagnosis.ts';
import type { ContainerStatus, Termination } from '../model/kubernetes/pod.ts';
import { redactText } from '../redaction/text.ts';
import { containersOf, lastExitOf, type PodContainer } from './containers.ts';
import { happeningsOf } from './events.ts';
import { failedToStart } from './exit.ts';
import { type Ending, endingOf } from './logs/ending.ts';
import type { Subject } from './rule.ts';

/** How much of the end of a log is read, in characters. */
export const LOG_TAIL = 256 * 1024;

const CRASHES: readonly Symptom[] = ['crash-loop', 'recurring-crash', 'job-failed'];
const ROLES = { init: 'Init container', sidecar: 'Sidecar', main: 'Container' } as const;

function tailOf(log: string): string {
  if (log.length <= LOG_TAIL) return log;
  // A line whose start is cut off may hold a secret without the name that would give it away.
  const tail = log.slice(-LOG_TAIL);
  return tail.includes('\n') ? tail.slice(tail.indexOf('\n') + 1) : '';
}

/**
 * Until a container runs again, its current log is that of the run that ended. But it can restart between the reading
 * of its status and of its log, and then the current log has only just begun.
 */
function lastRun(
  status: ContainerStatus,
  current: Ending | undefined,
  readPrevious: () => Ending | undefined,
): Ending | undefined {
  const previous = current?.error.length && current.final ? undefined : readPrevious();
  if (!previous?.tail.length) return current ?? previous;
  const [exit, before] = [lastExitOf(status), status.lastState?.terminated];
  // Without a restart, the previous log is an older run's, which stands for this one only if both ended alike.
  if (before && before.exitCode !== exit?.exitCode) return current?.tail.length ? current : undefined;
  return previous.error.length > 0 || !current?.tail.length ? previous : current;
}

function endingFor(
  { status }: PodContainer,
  exit: Termination | undefined,
  logs: ContainerLogs | undefined,
  secrets: readonly string[],
): Ending | undefined {
  const read = (log: string | undefined): Ending | undefined =>
    log === undefined ? undefined : endingOf(redactText(tailOf(log), secrets));
  if (!exit) return read(logs?.current);

  const running = status.state?.running !== undefined;
  const ended = running ? read(logs?.previous) : lastRun(status, read(logs?.current), () => read(logs?.previous));
  if (ended?.error.length) return ended;
  const message = read(failedToStart(exit) || !exit.message ? undefined : exit.message);
  if (message && (message.error.length > 0 || !ended?.tail.length)) return message;
  if (ended || !running) return ended;
  // A dump has no previous logs. The new run's will do if it is already failing.
  const current = read(logs?.current);
  return current?.error.length && current.final ? current : undefined;
}

/** Gathers what bears on one trouble. Logs are redacted here, whole, since a secret can span lines. */
export function subjectOf(
  observation: PodObservation,
  trouble: Trouble,
  secrets: readonly string[],
  now: number,
): Subject {
  const { pod, node } = observation;
  const containers = containersOf(pod);
  const container = containers.find(({ name }) => name === trouble.container);
  const { state } = container?.status ?? {};
  const down =
    state?.terminated ??
    /^(?:CrashLoopBackOff|RunContainerError|PostStartHookError)/.test(state?.waiting?.reason ?? '');
  const crashed = CRASHES.includes(trouble.symptom) || (trouble.symptom === 'not-starting' && down);
  const exit = container && crashed ? lastExitOf(container.status) : undefined;
  const logs = observation.logs.find((log) => log.container === trouble.container);
  return {
    pod,
    trouble,
    containers,
    container,
    who: container ? `${ROLES[container.role]} ${container.name}` : 'The pod',
    exit,
    log: container && endingFor(container, exit, logs, secrets),
    events: happeningsOf(observation.events).filter(
      (event) => !container || (event.container ?? container.name) === container.name,
    ),
    node,
    now,
  };
}

// Which of the ways in which a probe can fail this one is.
import { listed } from '../../model/input/wording.ts';
import { type Container, gracePeriodOf, type Probe } from '../../model/kubernetes/pod.ts';
import { formatDuration, MINUTE, SECOND } from '../../model/time.ts';
import { fieldOf } from '../blame.ts';
import { type PodContainer, runTimeOf, timeOf } from '../containers.ts';
import { moreTimeToStart, otherProbePort } from '../edits.ts';
import type { EventFacts } from '../events.ts';
import { anyOf, firstMatch } from '../patterns.ts';
import { givesUp, handlerOf, portOf, PROBE_KINDS, type ProbeKind } from '../probe-spec.ts';
import { line, type Refinement, type Subject } from '../rule.ts';

/** How the kubelet words each outcome. What it does not word itself is a command's own output, and means "no". */
const OUTCOMES = [
  { is: 'status', pattern: /^HTTP probe failed with statuscode: \d{3}/ },
  {
    is: 'garbled',
    pattern:
      /^Get .{0,600}(?:malformed HTTP|HTTP response to HTTPS|does not look like a TLS)|server preface|frame too large|not implement the grpc health|code = Unimplemented/s,
  },
  { is: 'cut', pattern: /^Get .{0,600}(?:EOF|connection reset by peer)\s*$/s },
  {
    is: 'refused',
    pattern:
      /connection refused|failed to connect (?:service|to)|Could not connect to|Can't connect to|:\d{2,5} - no response/i,
  },
  { is: 'unreachable', pattern: /^(?:Get \S{1,600} )?dial tcp / },
  {
    is: 'late',
    pattern:
      /^Get .{0,600}(?:deadline exceeded|Client\.Timeout)|^(?:command .{0,2000} timed out|timeout: health rpc|command timed out)|code = DeadlineExceeded/s,
  },
  {
    is: 'cannot-run',
    pattern:
      /OCI runtime exec failed|executable file not found|^\S{1,80}: (?:(?:line )?\d{1,5}: )?\S{1,200}: (?:command )?not found/,
  },
] as const;
type Outcome = (typeof OUTCOMES)[number]['is'] | 'no';

const STILL_STARTING = anyOf(
  /\b(?:starting|initiali[sz]ing|loading|warming|recovery|recovering|replaying|migrating|compiling|bootstrapping|downloading|indexing)\b/,
);
const HAS_STARTED = /\b(?:started|ready to|listening|serving|startup complete)\b/i;
/** No program can be blamed for not answering this soon. */
const AT_ONCE = 10 * SECOND;

const saidBy = ({ message }: EventFacts): string =>
  message.replace(/^.{0,60}?probe (?:failed|errored)[^:]{0,60}: ?/, '');
const outcomeOf = (failure: EventFacts): Outcome => firstMatch(OUTCOMES, saidBy(failure))?.is ?? 'no';

export const failuresOf = (events: readonly EventFacts[], kind: ProbeKind): EventFacts[] =>
  events.filter(
    ({ reason, message }) =>
      reason === 'Unhealthy' &&
      (message.toLowerCase().includes(`${kind} probe failed`) ||
        new RegExp(`^${kind} probe errored.{0,80}(?:Atoi|OCI runtime exec)`, 'i').test(message)),
  );

/** Every start has a few refusals, so any other outcome that keeps coming says more. */
export function tellingFailure(failures: readonly EventFacts[]): EventFacts | undefined {
  const [newest] = failures;
  const timesOf = (outcome: Outcome): number =>
    failures.reduce((sum, failure) => sum + (outcomeOf(failure) === outcome ? failure.count : 0), 0);
  const isLasting = (failure: EventFacts): boolean =>
    outcomeOf(failure) !== 'refused' &&
    2 * timesOf(outcomeOf(failure)) >= timesOf('refused') &&
    failure.last > (newest?.last ?? 0) - 10 * MINUTE;
  return failures.find(isLasting) ?? newest;
}

interface Failing extends Subject {
  readonly container: PodContainer;
  readonly kind: ProbeKind;
  readonly probe: Probe;
  readonly port: number | undefined;
  /** Absent once the Events have expired. */
  readonly outcome: Outcome | undefined;
  readonly said: string;
}

const blaming = ({ container, kind }: Failing, field = ''): Refinement => ({
  blame: { ownField: fieldOf(container, `${kind}Probe${field}`) },
  newPodHelps: 'no',
});

/** The container's other probes that ask the same port, and do not keep failing as this one does. */
function passingBeside({ container: { spec, status }, kind, port, events }: Failing): Probe[] {
  const lastFailure = (of: ProbeKind): number => failuresOf(events, of)[0]?.last ?? -Infinity;
  const passes = (other: ProbeKind): boolean =>
    (other === 'readiness' && status.ready === true) || lastFailure(other) < lastFailure(kind) - 5 * SECOND;
  // Until a startup probe has passed, the others are not asked.
  const others = kind === 'startup' ? [] : PROBE_KINDS.filter((other) => other !== kind && passes(other));
  return others
    .map((other) => spec[`${other}Probe`])
    .filter((probe) => probe !== undefined)
    .filter((probe) => port !== undefined && portOf(probe, spec) === port);
}

/** How long the program had been running when the probe last asked it. */
const timeGiven = ({ exit, container, now }: Failing): number =>
  runTimeOf(exit) ?? now - (timeOf(container.status.state?.running?.startedAt) ?? now);

function speaksAnotherProtocol(failing: Failing): boolean {
  const { outcome, said, probe, port, log } = failing;
  const beside = passingBeside(failing);
  const isBadRequest = said.includes('statuscode: 400');
  if (outcome === 'garbled') return true;
  if (probe.httpGet && beside.some(({ grpc }) => grpc) && (outcome === 'cut' || isBadRequest)) return true;
  if (outcome === 'cut') return beside.some(({ tcpSocket }) => tcpSocket);
  // A server that finds fault with the Host header, or logs the request as one, has understood it.
  if (isBadRequest) return log !== undefined && !log.tail.some((text) => /host|"GET |Bad Request/i.test(text));
  // A gRPC probe words a port that speaks something else just as one that is closed.
  const isOpen = beside.length > 0 || (log?.listening.some((one) => one.port === port && !one.isLoopback) ?? false);
  return probe.grpc !== undefined && outcome === 'refused' && isOpen && timeGiven(failing) > AT_ONCE;
}

function wrongProtocol(failing: Failing): Refinement | undefined {
  const { probe, port, said, kind } = failing;
  if (!speaksAnotherProtocol(failing)) return undefined;
  const isHttps = probe.httpGet?.scheme === 'HTTPS';
  const [working] = passingBeside(failing).flatMap((other) => handlerOf(other) ?? []);
  const speaksTls = /\\x15\\x03|statuscode: 400/.test(said);
  const guess = isHttps ? '`scheme: HTTP`' : speaksTls ? '`scheme: HTTPS`' : '`tcpSocket`';
  const instead = working && !probe[working] && !isHttps ? `\`${working}\`, as its other probe does` : guess;
  return {
    ...blaming(failing, `.${handlerOf(probe) ?? ''}`),
    subcause: 'wrong-protocol',
    advice: `Port ${port ?? '?'} does not speak ${probe.grpc ? 'gRPC' : isHttps ? 'HTTPS' : 'plain HTTP/1'}. Have the ${kind} probe use ${instead}.`,
  };
}

const declaredBy = ({ ports = [] }: Container): number[] =>
  ports.flatMap(({ containerPort, protocol = 'TCP' }) => (protocol === 'TCP' ? (containerPort ?? []) : []));

function wrongPort(failing: Failing): Refinement | undefined {
  const { container, probe, port, outcome, log, kind } = failing;
  const handler = handlerOf(probe);
  // The kubelet takes a name that the container does not declare for a number.
  const mayBeClosed =
    port === undefined ? failing.said.includes('Atoi') : outcome === 'refused' || outcome === undefined;
  if (handler === 'exec' || !handler || !mayBeClosed) return undefined;
  const listening = log?.listening ?? [];
  const verdict = { ...blaming(failing, `.${handler}.port`), subcause: 'wrong-port' } as const;
  const here = listening.filter((one) => one.port === port);
  if (here.length > 0) {
    if (!here.every(({ isLoopback }) => isLoopback) || outcome === undefined) return undefined;
    const advice = `The program listens on port ${port ?? ''} of localhost only, and the probe comes from outside the pod. Have it bind 0.0.0.0.`;
    return { ...verdict, advice, evidence: [line('log', here[0]?.line)] };
  }

  const declared = declaredBy(container.spec);
  const isDeclared = port === undefined ? declared.length === 0 : declared.includes(port);
  if (listening.length === 0 && (isDeclared || declared.length === 0 || (outcome === undefined && port !== undefined)))
    return undefined;
  const ports = [...new Set(listening.length > 0 ? listening.map((one) => one.port) : declared)].slice(0, 5);
  const isReachable = !listening.some(({ isLoopback }) => isLoopback);
  const [only] = ports.length === 1 && isReachable ? ports : [];
  const where = `${listening.length > 0 ? 'listens on' : 'declares'} ${listed(ports.map(String), 'and')}${isReachable ? '' : ', on localhost only'}`;
  return {
    ...verdict,
    advice: `The ${kind} probe asks port ${probe[handler]?.port ?? ''}, and the container ${where}. ${isReachable ? `Point the probe at ${only ?? 'the one that serves it'}` : `Have the program bind 0.0.0.0:${port ?? ''}`}.`,
    evidence: [line('log', listening.at(-1)?.line)],
    edit: only === undefined ? undefined : otherProbePort(container, probe, only),
  };
}

function wrongPath(failing: Failing): Refinement | undefined {
  const status = /statuscode: (40[1345]|410)/.exec(failing.said)?.[1];
  if (failing.outcome !== 'status' || status === undefined) return undefined;
  const path = failing.probe.httpGet?.path?.split('?')[0] ?? 'its path';
  const needsLogin = status === '401' || status === '403';
  return {
    ...blaming(failing, '.httpGet.path'),
    subcause: 'wrong-path',
    advice: `The server answers ${status} at ${path}. Point the probe at a path that ${needsLogin ? 'needs no login' : 'it serves'}.`,
  };
}

function isStillStarting({ log, outcome, said }: Failing): boolean {
  const lastWord = log?.tail.findLast((text) => STILL_STARTING.test(text) || HAS_STARTED.test(text));
  return (lastWord !== undefined && !HAS_STARTED.test(lastWord)) || (outcome === 'no' && STILL_STARTING.test(said));
}

function slowStart(failing: Failing): Refinement | undefined {
  const { container, kind, outcome, exit, pod, log, port, events } = failing;
  const [window, run] = [givesUp(container.spec, kind), runTimeOf(exit)];
  const hadPassedStartup = kind === 'liveness' && container.spec.startupProbe !== undefined;
  if (kind === 'readiness' || hadPassedStartup || !window || run === undefined) return undefined;
  if (run > window.latest + gracePeriodOf(pod) || log?.cause === 'dependency-unreachable' || outcome === 'cannot-run')
    return undefined;

  const wasRefused = failuresOf(events, kind).some((failure) => outcomeOf(failure) === 'refused');
  // A program that says nothing, on a port that nothing else names, may never listen there at all.
  const isExpectedThere =
    declaredBy(container.spec).includes(port ?? 0) || Boolean(log?.tail.length) || port === undefined;
  const isCutShort = window.latest <= AT_ONCE && outcome === 'late';
  const neverGotThere = wasRefused && isExpectedThere && outcome !== 'status' && outcome !== 'no';
  if (!isStillStarting(failing) && !neverGotThere && !isCutShort) return undefined;
  const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = failing.probe;
  const allowed = formatDuration((initialDelaySeconds + periodSeconds * failureThreshold) * SECOND);
  return {
    ...blaming(failing),
    subcause: 'slow-start',
    advice: `The ${kind} probe allows about ${allowed} to start, and the program needs longer. ${kind === 'startup' ? 'Raise its `failureThreshold`' : 'Add a `startupProbe`'}.`,
    edit: moreTimeToStart(container),
  };
}

function answered(failing: Failing): Refinement | undefined {
  const { outcome, probe, kind, port } = failing;
  if (outcome === 'late') {
    const advice = `The answer takes longer than the probe's \`timeoutSeconds\` of ${probe.timeoutSeconds ?? 1}. Raise that, or make the check cheaper.`;
    return { blame: blaming(failing, '.timeoutSeconds').blame, subcause: 'too-slow', advice };
  }
  if (outcome === 'cannot-run') {
    return {
      ...blaming(failing, '.exec.command'),
      advice: "The probe's command is not in the image. Use one that is.",
    };
  }
  if (outcome === 'refused') {
    return {
      advice: `Nothing listens on ${port === undefined ? 'the port that the probe asks' : `port ${port}`}. Have the program listen there, on 0.0.0.0.`,
    };
  }
  // A mesh's agent asks on the kubelet's behalf, and answers 500 for every kind of failure.
  if ((outcome !== 'status' && outcome !== 'no') || probe.httpGet?.path?.startsWith('/app-health/')) return undefined;
  const caution = kind === 'liveness' ? ' A liveness probe should not depend on other services.' : '';
  return {
    subcause: 'unhealthy',
    advice: `The program reports itself unhealthy. Mend what its log complains of.${caution}`,
  };
}

export function probeFault(subject: Subject, kind: ProbeKind, failure: EventFacts | undefined): Refinement {
  const { container } = subject;
  if (!container) return {};
  const probe = container.spec[`${kind}Probe`] ?? {};
  const [outcome, said] = failure ? [outcomeOf(failure), saidBy(failure)] : [undefined, ''];
  const asked = probe.exec ? undefined : /\d:(\d{2,5})\b/.exec(said)?.[1];
  const port = portOf(probe, container.spec) ?? (asked === undefined ? undefined : Number(asked));
  const failing: Failing = { ...subject, container, kind, probe, port, outcome, said };
  return (
    wrongPort(failing) ?? wrongProtocol(failing) ?? wrongPath(failing) ?? slowStart(failing) ?? answered(failing) ?? {}
  );
}

import type { EvidenceLine } from '../../model/diagnosis.ts';
import { type Container, gracePeriodOf } from '../../model/kubernetes/pod.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { runTimeOf, timeOf } from '../containers.ts';
import { type EventFacts, eventLine } from '../events.ts';
import { looksStopped } from '../exit.ts';
import { firstMatch } from '../patterns.ts';
import { line, type Rule, type RuleResult, type Subject } from '../rule.ts';

type Kind = 'startup' | 'liveness' | 'readiness';

/** Timestamps are in whole seconds, and the kubelet takes a moment to act. */
const SLACK = 3 * SECOND;

const TOLD_TO_STOP =
  /SIG(?:TERM|QUIT|INT)\b|signal:? (?:15|terminated|received)|(?:received|caught|got) .{0,20}signal|shutdown|shutting down|gracefully/i;

const ADVICE: readonly (Pick<RuleResult, 'advice' | 'newPodHelps'> & { readonly pattern: RegExp })[] = [
  {
    pattern: /statuscode: 40[45]/,
    newPodHelps: 'no',
    advice: "The server answers, but not at the probe's path. Correct the path.",
  },
  {
    pattern: /statuscode: 40[013]/,
    newPodHelps: 'no',
    advice: 'The server refuses the probe. Use a path that needs no login, and check the scheme and the Host header.',
  },
  {
    pattern: /statuscode: 5\d\d/,
    advice:
      'The program reports itself unhealthy: its log should say why. A liveness probe should not depend on other services.',
  },
  {
    pattern: /HTTP response to HTTPS|malformed HTTP response/,
    newPodHelps: 'no',
    advice: "The probe's `scheme` is not the one that the port speaks.",
  },
  {
    pattern: /not found|no such file/i,
    advice: "The probe's command, or a file that it reads, is not in the container.",
  },
  {
    pattern: /connection refused/,
    advice:
      "Nothing listens on the probe's port in time. Check the port, and that the program binds 0.0.0.0 rather than localhost. Give a slow starter a `startupProbe` that allows it enough time.",
  },
  {
    pattern: /timed out|timeout|deadline exceeded/i,
    advice:
      'The check takes longer than `timeoutSeconds`. Raise that, make the check cheaper, or look for CPU throttling.',
  },
];

/** When, after the container starts, a probe that never passes gives up. */
function givesUp(spec: Container, kind: Kind): { earliest: number; latest: number } | undefined {
  const probe = spec[`${kind}Probe`];
  if (!probe) return undefined;
  const { initialDelaySeconds = 0, periodSeconds = 10, timeoutSeconds = 1, failureThreshold = 3 } = probe;
  return {
    earliest: (initialDelaySeconds + (failureThreshold - 1) * periodSeconds) * SECOND - SLACK,
    latest:
      (initialDelaySeconds + failureThreshold * Math.max(periodSeconds, timeoutSeconds) + timeoutSeconds) * SECOND +
      SLACK,
  };
}

const failuresOf = (events: readonly EventFacts[], kind: Kind): EventFacts[] =>
  events.filter(
    ({ reason, message }) => reason === 'Unhealthy' && message.toLowerCase().includes(`${kind} probe failed`),
  );

function killOf({ events, container }: Subject, kind: Kind): EventFacts | undefined {
  return events.find(({ reason, message }) => {
    const named = /Container (\S{1,63}) failed \w{1,12} probe/.exec(message)?.[1];
    return (
      reason === 'Killing' &&
      message.includes(`failed ${kind} probe`) &&
      (named === undefined || named === container?.name)
    );
  });
}

function verdict(
  { log }: Subject,
  summary: string,
  failure: EventFacts | undefined,
  proof: EvidenceLine | undefined,
): RuleResult {
  const evidence = [failure && eventLine(failure), proof];
  if (log?.cause === 'dependency-unreachable') {
    const advice =
      'The program was still trying to reach another service when the probe gave up. Check that service first.';
    return { cause: 'probe-failed', summary, evidence: [...evidence, line('log', log.error.at(-1))], advice };
  }
  const { advice, newPodHelps } = firstMatch(ADVICE, failure?.message ?? '') ?? {};
  return { cause: 'probe-failed', summary, evidence, advice, newPodHelps };
}

/** Whether a probe may have stopped the last run: it lasted long enough for one to give up. */
export function probeCouldKill({ container, exit }: Subject): boolean {
  return (['startup', 'liveness'] as const).some((kind) => {
    const window = container && givesUp(container.spec, kind);
    return window !== undefined && (runTimeOf(exit) ?? Infinity) >= Math.max(window.earliest, SECOND);
  });
}

/** Whether the run was told to stop just when a probe that never passes would give up. */
function stoppedOnTime({ container, exit, pod }: Subject, kind: Kind): boolean {
  const window = container && givesUp(container.spec, kind);
  const stoppedAt = (runTimeOf(exit) ?? -Infinity) - (exit?.exitCode === 137 ? gracePeriodOf(pod) : 0);
  return window !== undefined && stoppedAt >= window.earliest && stoppedAt <= window.latest;
}

/** A stop can end in an ordinary error code: npm reports the signal and exits 1, and Go as process 1 exits 2 in silence. */
function diedOfStop({ exit, log }: Subject, onTime: boolean): boolean {
  if (looksStopped(exit)) return true;
  if (log?.tail.slice(-5).some((text) => /^npm (?:error|ERR!) signal SIGTERM/.test(text))) return true;
  return exit?.exitCode === 2 && onTime && log?.error.length === 0;
}

function killedBy(subject: Subject, kind: Kind): RuleResult | undefined {
  const { container, exit, events, log, who } = subject;
  if (!container || !exit) return undefined;
  const [kill, failures] = [killOf(subject, kind), failuresOf(events, kind)];
  const blame = (proof: EvidenceLine | undefined): RuleResult =>
    verdict(subject, `${who} is restarted because its ${kind} probe fails.`, failures[0], proof);
  if (kill && kill.last > (timeOf(exit.startedAt) ?? Infinity)) return blame(eventLine(kill));

  // Events are rate-limited, so the last kill may have none. Older ones count if this run ended the same way.
  const window = givesUp(container.spec, kind);
  if (window && (runTimeOf(exit) ?? Infinity) < window.earliest) return undefined;
  const toldToStop = log?.tail.some((text) => TOLD_TO_STOP.test(text)) ?? false;
  const onTime = stoppedOnTime(subject, kind);
  const stopped = diedOfStop(subject, onTime);
  if (kill && (stopped || ((toldToStop || onTime) && !log?.error.length))) return blame(eventLine(kill));
  if (!stopped) return undefined;

  const threshold = container.spec[`${kind}Probe`]?.failureThreshold ?? 3;
  const failedEnough = failures.reduce((sum, { count }) => sum + count, 0) >= threshold;
  // A startup probe fails a few times at every start, so its failures alone prove nothing.
  if (failedEnough && kind === 'liveness') return blame(undefined);
  if (!onTime || ((exit.exitCode === 0 || exit.exitCode === 2) && !toldToStop && !failedEnough)) return undefined;
  return blame(
    line('spec', `The container is stopped just when its ${kind} probe would have failed ${threshold} times`),
  );
}

export const killedByProbe: Rule = (subject) => {
  const kinds = (['startup', 'liveness'] as const).toSorted(
    (a, b) => (killOf(subject, b)?.last ?? 0) - (killOf(subject, a)?.last ?? 0),
  );
  return kinds.map((kind) => killedBy(subject, kind)).find(Boolean);
};

/** A container that runs, but does not pass the probe that would make it ready. */
export const failsReadiness: Rule = (subject) => {
  const { container, events, trouble, who } = subject;
  const started = timeOf(container?.status.state?.running?.startedAt);
  if (!container || started === undefined) return undefined;
  const kind = container.spec.startupProbe && container.status.started !== true ? 'startup' : 'readiness';
  const failure = failuresOf(events, kind).find(({ last }) => last >= Math.max(started, trouble.since - MINUTE));
  if (!failure && !container.spec[`${kind}Probe`]) return undefined;
  const unready = line('status', `${container.name} is running, but not ready`);
  // A startup probe is meant to fail for as long as its threshold allows.
  return {
    ...verdict(subject, `${who} is running, but its ${kind} probe does not pass.`, failure, unready),
    patient: !failure || kind === 'startup',
  };
};

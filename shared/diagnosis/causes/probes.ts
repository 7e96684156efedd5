import type { EvidenceLine } from '../../model/diagnosis.ts';
import { gracePeriodOf } from '../../model/kubernetes/pod.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { runTimeOf, timeOf } from '../containers.ts';
import { type EventFacts, eventLine } from '../events.ts';
import { looksStopped } from '../exit.ts';
import { givesUp, type ProbeKind } from '../probe-spec.ts';
import { line, type Rule, type RuleResult, type Subject } from '../rule.ts';
import { failuresOf, probeFault, tellingFailure } from './probe-faults.ts';

const TOLD_TO_STOP =
  /SIG(?:TERM|QUIT|INT)\b|signal:? (?:15|terminated|received)|(?:received|caught|got) .{0,20}signal|shutdown|shutting down|gracefully/i;

function killOf({ events, container }: Subject, kind: ProbeKind): EventFacts | undefined {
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
  subject: Subject,
  { kind, summary, failures }: { kind: ProbeKind; summary: string; failures: readonly EventFacts[] },
  proof: EvidenceLine | undefined,
): RuleResult {
  const { log } = subject;
  const failure = tellingFailure(failures);
  const { evidence: quoted = [], ...fault } = probeFault(subject, kind, failure);
  const ownWords = log?.error.at(-1) ?? log?.tail.findLast((text) => !TOLD_TO_STOP.test(text));
  const evidence = [failure && eventLine(failure), proof, quoted.find(Boolean) ?? line('log', ownWords)];
  const found: RuleResult = { cause: 'probe-failed', summary, evidence, ...fault };
  // With the probe at fault, it does not matter what else the program was trying.
  if (log?.cause !== 'dependency-unreachable' || fault.subcause?.startsWith('wrong-')) return found;
  const advice =
    'The program was still trying to reach another service when the probe gave up. Check that service first.';
  return { ...found, advice, isBlocked: true };
}

/** Whether a probe may have stopped the last run: it lasted long enough for one to give up. */
export function probeCouldKill({ container, exit }: Subject): boolean {
  return (['startup', 'liveness'] as const).some((kind) => {
    const window = container && givesUp(container.spec, kind);
    return window !== undefined && (runTimeOf(exit) ?? Infinity) >= Math.max(window.earliest, SECOND);
  });
}

/** Whether the run was told to stop just when a probe that never passes would give up. */
function stoppedOnTime({ container, exit, pod }: Subject, kind: ProbeKind): boolean {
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

function killedBy(subject: Subject, kind: ProbeKind): RuleResult | undefined {
  const { container, exit, events, log, who } = subject;
  if (!container || !exit) return undefined;
  const [kill, failures] = [killOf(subject, kind), failuresOf(events, kind)];
  const blame = (proof: EvidenceLine | undefined): RuleResult =>
    verdict(subject, { kind, summary: `${who} is restarted because its ${kind} probe fails.`, failures }, proof);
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
  const failures = failuresOf(events, kind).filter(({ last }) => last >= Math.max(started, trouble.since - MINUTE));
  const [failure] = failures;
  if (!failure && !container.spec[`${kind}Probe`]) return undefined;
  const unready = line('status', `${container.name} is running, but not ready`);
  // A startup probe is meant to fail for as long as its threshold allows.
  return {
    ...verdict(
      subject,
      { kind, summary: `${who} is running, but its ${kind} probe does not pass.`, failures },
      unready,
    ),
    patient: !failure || kind === 'startup',
  };
};

// Why a container that did start has ended.
import type { EvidenceLine } from '../../model/diagnosis.ts';
import { fieldOf } from '../blame.ts';
import { timeOf } from '../containers.ts';
import { writableDirectory } from '../edits.ts';
import { bounded, eventLine } from '../events.ts';
import { exitUnknown, FATAL_SIGNALS, looksStopped } from '../exit.ts';
import { type LogCause, signatureOf } from '../logs/signatures.ts';
import { line, type Rule, type RuleResult, type Subject } from '../rule.ts';
import { fileAdvice } from './file-advice.ts';

/** The closing error, or else the last lines. */
export function logLines({ log }: Subject): EvidenceLine[] {
  const texts = log?.error.length ? log.error : (log?.tail.slice(-2) ?? []);
  return texts.map((text) => ({ source: 'log', text }));
}

const MESH_CHECK = /^(?:istio-validation|linkerd-network-validator|kuma-validation)$/;
const MESH_COMPLAINT =
  /iptables validation failed|127\.0\.0\.6:15002|Failed to validate networking configuration|linkerd_network_validator/;

export const meshNotReady: Rule = (subject) => {
  const { container, log, who } = subject;
  if (container?.role !== 'init') return undefined;
  const complained = log?.tail.some((text) => MESH_COMPLAINT.test(text));
  const otherFault = log?.cause !== undefined && log.cause !== 'dependency-unreachable';
  if (!complained && (otherFault || !MESH_CHECK.test(container.name))) return undefined;
  return {
    cause: 'mesh-not-ready',
    summary: `${who} finds that the pod's traffic is not redirected to the mesh.`,
    evidence: logLines(subject),
  };
};

/** The message quotes the hook's command, and then what it printed. */
function causeOfHook(message: string): RuleResult['cause'] {
  if (/executable file not found|command not found|exited with 127/.test(message)) return 'command-not-found';
  const cause = signatureOf(/ exited with \d{1,3}: (.*)/.exec(message)?.[1] ?? '');
  // What a hook cannot reach is mostly the program beside it.
  return cause === undefined || cause === 'dependency-unreachable' ? 'app-error' : cause;
}

/** The kubelet shows its error as the container's state for a moment, and afterwards only as an Event. */
export const postStartFailed: Rule = ({ container, containers, events, exit, who }) => {
  const waiting = (container ? [container] : containers)
    .map(({ status }) => status.state?.waiting)
    .find((state) => state?.reason?.includes('PostStartHook'));
  const hook = events.find(({ reason }) => reason === 'FailedPostStartHook');
  const stoppedThisRun = hook && (looksStopped(exit) || hook.last >= (timeOf(exit?.startedAt) ?? Infinity));
  if (!waiting && !stoppedThisRun) return undefined;
  const said = bounded(waiting?.message);
  return {
    cause: causeOfHook(`${said} ${hook?.message ?? ''}`),
    summary: `${who} is stopped because its postStart hook fails.`,
    // The message quotes what the hook printed.
    evidence: [
      hook && eventLine(hook),
      line('log', said),
      !hook && !said ? line('status', waiting?.reason) : undefined,
    ],
    blame: container && { ownField: fieldOf(container, 'lifecycle.postStart') },
    advice:
      'Fix the `lifecycle.postStart` hook. It runs at the same time as the program, so it cannot count on that being up.',
    step: 'describe',
  };
};

export const sandboxRebuilt: Rule = ({ events, exit, who }) => {
  const since = timeOf(exit?.startedAt) ?? 0;
  const rebuilt = events.find(({ reason, count, last }) => reason === 'SandboxChanged' && count > 2 && last >= since);
  if (!rebuilt || !(looksStopped(exit) || exitUnknown(exit))) return undefined;
  return {
    cause: 'sandbox-failed',
    summary: `${who} is stopped because the pod's sandbox keeps being rebuilt.`,
    evidence: [eventLine(rebuilt)],
    advice:
      "The fault is the node's. Check that the kubelet and the container runtime use the same cgroup driver, and read their logs.",
    step: 'node',
  };
};

const FROM_LOG: Readonly<Record<LogCause, Pick<RuleResult, 'summary' | 'advice' | 'step' | 'newPodHelps'>>> = {
  'wrong-architecture': { summary: "runs a program that is not built for the node's CPU" },
  'out-of-memory': { summary: 'ran out of memory' },
  'stale-mount': { summary: 'uses a mount that has gone stale' },
  'disk-full': {
    summary: 'has no space left to write to',
    advice:
      "Find the volume that holds the path in the log. Expand or clear it if it is a claim; otherwise check the node's disk.",
    step: 'claims',
  },
  'command-not-found': { summary: 'calls a program or library that is not in the image' },
  'permission-denied': { summary: 'is refused access to a file, a port or a system call' },
  'fatal-signal': { summary: 'crashes in native code' },
  'dependency-unreachable': { summary: 'cannot reach a service that it needs' },
};

export const explainedByLog: Rule = (subject) => {
  const { log, exit, who, container } = subject;
  if (!log?.cause) return undefined;
  // Where the exit itself tells of something else, only the program's very last words can overrule it.
  const signalled = looksStopped(exit) || FATAL_SIGNALS[exit?.exitCode ?? 0] !== undefined;
  if (signalled && (!log.final || log.mild)) return undefined;
  const { summary, ...rest } = FROM_LOG[log.cause];
  const said = log.error.join(' ');
  const found: RuleResult = {
    ...{ cause: log.cause, summary: `${who} ${summary}.`, evidence: logLines(subject) },
    ...rest,
    ...fileAdvice(log.cause, said, subject),
  };
  const edit = container && writableDirectory(container, said);
  return edit ? { ...found, edit, advice: `Its root file system is read-only. ${edit.summary}` } : found;
};

/** .NET, and Rust built to abort, end an ordinary uncaught error with SIGABRT, which for process 1 becomes SIGSEGV. */
const ABORTS_ON_ERROR = /^Unhandled exception\b|\bpanicked at\b/i;

export const fatalSignal: Rule = (subject) => {
  const { exit, log, who } = subject;
  const code = exit?.signal ? 128 + exit.signal : exit?.exitCode;
  const signal = FATAL_SIGNALS[code ?? 0];
  if (!signal || [...(log?.error ?? []), ...(log?.tail ?? [])].some((text) => ABORTS_ON_ERROR.test(text)))
    return undefined;
  return { cause: 'fatal-signal', summary: `${who} was killed by ${signal}.`, evidence: logLines(subject) };
};

/** The shell's own two codes. */
export const shellRefused: Rule = (subject) => {
  const { exit, log, who } = subject;
  const said = log?.error.at(-1) ?? '';
  if (
    exit?.exitCode === 127 &&
    (said === '' || /not found|no such file/i.test(said)) &&
    !/symbol|version `/.test(said)
  ) {
    return {
      cause: 'command-not-found',
      summary: `${who} calls a program that is not in the image.`,
      evidence: logLines(subject),
      ...(said !== '' && fileAdvice('command-not-found', said, subject)),
    };
  }
  if (exit?.exitCode === 126 && /: is a directory$/i.test(log?.tail.at(-1) ?? '')) {
    return {
      cause: 'command-not-found',
      summary: `${who} names a directory as its program.`,
      evidence: logLines(subject),
    };
  }
  if (exit?.exitCode === 126 && log?.tail.length === 0) {
    return { cause: 'permission-denied', summary: `${who} calls a program that it may not execute.`, evidence: [] };
  }
  return undefined;
};

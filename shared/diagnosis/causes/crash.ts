// Why a container that did start has ended.
import type { EvidenceLine } from '../../model/diagnosis.ts';
import { timeOf } from '../containers.ts';
import { eventLine } from '../events.ts';
import { describeExitCode, exitUnknown, FATAL_SIGNALS, looksStopped } from '../exit.ts';
import { type LogCause, signatureOf } from '../logs/signatures.ts';
import { MEBIBYTE, memoryLimitLine, memoryLimitOf } from '../memory.ts';
import { firstMatch } from '../patterns.ts';
import { line, type Rule, type RuleResult, type Subject } from '../rule.ts';

/** The least that Docker accepts, because runc needs about that much for itself. */
const SMALLEST_USABLE_LIMIT = 6 * MEBIBYTE;

/** The closing error, or else the last lines. */
export function logLines({ log }: Subject): EvidenceLine[] {
  const texts = log?.error.length ? log.error : (log?.tail.slice(-2) ?? []);
  return texts.map((text) => ({ source: 'log', text }));
}

// Exit 137 is not enough: a failed probe and a pod's deadline give it too.
export const oomKilled: Rule = ({ container, exit, log, who }) => {
  if (!container || exit?.reason !== 'OOMKilled') return undefined;
  const limit = container.spec.resources?.limits?.memory;
  const evidence = [memoryLimitLine(container.spec)];
  if (limit === undefined) {
    return {
      cause: 'out-of-memory',
      summary: `${who} was killed when its node ran out of memory; it has no limit of its own.`,
      evidence,
      advice:
        'Set a memory request that covers what it uses, so that it is placed on a node with room, and a limit to protect its neighbours.',
      newPodHelps: 'maybe',
    };
  }
  if (memoryLimitOf(container.spec) < SMALLEST_USABLE_LIMIT && !log?.tail.length) {
    return {
      cause: 'memory-limit-too-small',
      summary: `${who} cannot even start within its memory limit of ${limit}.`,
      evidence,
    };
  }
  return {
    cause: 'out-of-memory',
    summary: `${who} was killed for using more than its memory limit of ${limit}.`,
    evidence,
    advice: `Raise \`resources.limits.memory\` above ${limit}, or find what makes the program need more. Keep a runtime's heap size well below the limit.`,
  };
};

const SHELL_SAW_KILL = /^Killed$|: line \d{1,5}: {1,8}\d{1,7} Killed\b|\bexit(?:ed with)? (?:code|status):? 137\b/;
/** Package managers add a few lines of their own after it. */
const LAUNCHER_SAW_KILL =
  /^npm (?:error|ERR!) signal SIGKILL|^error Command failed with (?:exit code 137|signal "SIGKILL")/;

/** The kubelet kills a container's first process. Where a parent lives to report its child killed, the kernel did it. */
export const childKilled: Rule = ({ container, exit, log, who }) => {
  if (!container || !log || !exit?.exitCode) return undefined;
  const last =
    log.tail.slice(-5).find((text) => LAUNCHER_SAW_KILL.test(text)) ??
    log.tail.slice(-1).find((text) => exit.exitCode === 137 && SHELL_SAW_KILL.test(text));
  if (last === undefined) return undefined;
  return {
    cause: 'out-of-memory',
    summary: `${who} had a child process killed, which points to the kernel's OOM killer.`,
    evidence: [line('log', last), memoryLimitLine(container.spec)],
  };
};

/** Goes before probes: a runtime that is out of heap often lingers until a probe ends it. */
export const outOfHeap: Rule = (subject) => {
  const { container, log, who } = subject;
  if (!container || log?.cause !== 'out-of-memory' || log.mild) return undefined;
  const limit = container.spec.resources?.limits?.memory;
  const gpu = log.error.some((text) => /CUDA|\bHIP\b/.test(text));
  return {
    cause: 'out-of-memory',
    summary: gpu
      ? `${who} ran out of GPU memory.`
      : `${who} ran out of memory by its own account; ${limit ? `its limit is ${limit}` : 'it has no limit'}.`,
    evidence: [...logLines(subject), gpu ? undefined : memoryLimitLine(container.spec)],
    advice: gpu
      ? 'Use a smaller model or batch, or a GPU with more memory.'
      : "The kernel did not kill it: it met its runtime's own ceiling, such as `-Xmx` or `--max-old-space-size`. Raise that, and the container's limit with it, or find the leak.",
    step: 'logs',
  };
};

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

/** The kubelet stopped the container, for another reason than a probe. */
export const stoppedByKubelet: Rule = ({ events, exit, who }) => {
  const since = timeOf(exit?.startedAt) ?? 0;
  const hook = events.find(({ reason }) => reason === 'FailedPostStartHook');
  if (hook && looksStopped(exit)) {
    return {
      cause: causeOfHook(hook.message),
      summary: `${who} is stopped because its postStart hook fails.`,
      evidence: [eventLine(hook)],
      advice:
        'Fix the `lifecycle.postStart` hook. It runs at the same time as the program, so it cannot count on that being up.',
      step: 'describe',
    };
  }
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
  const { log, exit, who } = subject;
  if (!log?.cause) return undefined;
  // Where the exit itself tells of something else, only the program's very last words can overrule it.
  const signalled = looksStopped(exit) || FATAL_SIGNALS[exit?.exitCode ?? 0] !== undefined;
  if (signalled && (!log.final || log.mild)) return undefined;
  const { summary, ...rest } = FROM_LOG[log.cause];
  return { cause: log.cause, summary: `${who} ${summary}.`, evidence: logLines(subject), ...rest };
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

const APP_ADVICE = [
  {
    pattern: /is forbidden: User|cannot (?:list|get|watch|create) resource/,
    advice:
      "The API server refuses the pod's service account. Grant it the verb and resource in the log, with a Role and a RoleBinding.",
  },
  {
    pattern: /AccessDenied|NoCredentialProviders|Unable to locate credentials|AssumeRoleWithWebIdentity/,
    advice:
      "AWS refuses the pod's identity, or it has none. Check the service account's role and its policies. A role added since the pod was made reaches only a new pod.",
  },
  {
    pattern: /authentication failed|access denied for user|WRONGPASS|NOAUTH/i,
    advice: 'A service answers, but refuses the credentials. Check the Secret that holds them.',
  },
  {
    pattern: /address already in use|EADDRINUSE/i,
    advice: 'Its port is taken: by another container of the pod, or, with `hostNetwork`, by something on the node.',
  },
];

const LEFTOVER = /File exists|already exists|already running|lock ?file|\.(?:pid|lock)\b/i;

export const appError: Rule = (subject) => {
  const { exit, log, who, pod, container } = subject;
  // Without a log, exit 1 could as well be a wrong architecture or a dependency.
  if (!log || exit?.exitCode === undefined || looksStopped(exit) || exitUnknown(exit)) return undefined;
  const said = log.error.join(' ');
  const scratch = new Set(pod.spec?.volumes?.filter(({ emptyDir }) => emptyDir).map(({ name }) => name));
  const leftIn = container?.spec.volumeMounts?.find(
    ({ name, mountPath }) => scratch.has(name) && mountPath && said.includes(mountPath),
  );
  const verdict: RuleResult = {
    cause: 'app-error',
    summary: `${who} exits with ${describeExitCode(exit.exitCode)}${log.tail.length === 0 ? ' and logs nothing' : ''}.`,
    evidence: logLines(subject),
    advice: firstMatch(APP_ADVICE, said)?.advice,
  };
  if (!leftIn || !LEFTOVER.test(said)) return verdict;
  return {
    ...verdict,
    evidence: [...verdict.evidence, line('spec', `${leftIn.mountPath ?? ''} is an emptyDir`)],
    advice:
      'An earlier run left something in an `emptyDir`, which outlives restarts. A new pod starts with an empty one. For a lasting fix, make the start-up tolerate it.',
    newPodHelps: 'yes',
    step: 'delete',
  };
};

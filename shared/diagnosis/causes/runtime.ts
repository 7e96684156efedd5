// Errors of the kubelet, containerd, CRI-O, dockershim, runc and crun while they create or start a container.
import type { EvidenceLine } from '../../model/diagnosis.ts';
import { lastExitOf } from '../containers.ts';
import { bounded, eventLine } from '../events.ts';
import { failedToStart } from '../exit.ts';
import { anyOf, firstMatch } from '../patterns.ts';
import type { Rule, RuleResult, Subject } from '../rule.ts';
import { missingConfig } from './config.ts';
import { fileAdvice } from './file-advice.ts';
import { killedAtStart } from './out-of-memory.ts';

/** The kernel says the same when it runs out of cgroups, keys or room in a BPF map. */
export const NODE_DISK_FULL =
  /^(?![^]{0,8192}(?:\/sys\/fs\/cgroup|session key|inotify|\bbpf\b|update map))[^]{0,8192}(?:no space left on device|disk quota exceeded)/i;

export const RUNTIME_IS_SILENT =
  /deadline ?exceeded|failed to reserve container name|code = Unavailable|\.sock: connect/i;

type Wording = Pick<RuleResult, 'cause' | 'advice' | 'newPodHelps' | 'step'> & {
  readonly pattern: RegExp;
  readonly why: string;
};

const WORDINGS: readonly Wording[] = [
  { cause: 'disk-full', pattern: NODE_DISK_FULL, why: "the node's disk is full" },
  {
    cause: 'stale-mount',
    pattern: anyOf(
      /stale (?:NFS )?file handle|transport endpoint is not connected|creating mount source path.{0,800}file exists/,
      /volume-subpaths.{0,1500}no such file or directory|failed to (?:stat|mkdir).{0,300}kubelet\/pods.{0,600}(?:host is down|file exists)/,
    ),
    why: 'one of its mounts points at something that is gone',
  },
  {
    cause: 'config-missing',
    pattern: /volume-subpaths.{0,1500}not a directory/i,
    why: 'a `subPath` names a file that its volume does not hold',
    advice:
      'Check that the `subPath` is a key of the ConfigMap or Secret. Where it is not, the kubelet makes a directory, which cannot be mounted over a file.',
    step: 'spec',
  },
  {
    cause: 'security-context',
    pattern: /runAsNonRoot|breaks non-root policy/,
    why: 'it must not run as root, and the kubelet cannot be sure of that',
  },
  // The runtime words a program that the node lacks like one that the image lacks.
  {
    cause: 'security-context',
    pattern: /apparmor_parser.{0,40}(?:not found|no such file)/,
    why: 'its node has AppArmor enabled, but no `apparmor_parser`',
    advice: "Install AppArmor's tools on the node, and restart the container runtime.",
    step: 'node',
  },
  {
    cause: 'unknown',
    pattern: /(?:unable to retrieve OCI runtime error|failed to start shim).{0,800}executable file not found/,
    why: "its node's container runtime cannot be run",
    advice: "Check that the node has the runtime that the pod's RuntimeClass, or else containerd's settings, name.",
    step: 'node',
  },
  { cause: 'wrong-architecture', pattern: /exec format error/i, why: "its program is not built for the node's CPU" },
  {
    cause: 'command-not-found',
    pattern: anyOf(
      /executable file.{0,300} not found|no command specified|no arguments specified|args must not be empty/,
      /(?<!fork\/)\bexec(?::| \/| container process| user process).{0,600}(?:no such file or directory|is a directory|not a directory)|not found or does not exist/,
    ),
    why: 'its command is not in the image',
  },
  {
    cause: 'security-context',
    pattern: anyOf(
      /unable to (?:find|setup) (?:user|group)|no (?:users|groups) found|no matching entries in passwd|user group (?:\S{1,12} )?is specified without user/,
      // In a path or a name, these words say nothing.
      /(?<![\w/.-])(?:apparmor|seccomp|selinux)(?![\w/-])|\/attr\/(?:apparmor|keycreate|exec)|unable to apply (?:caps|bounding set)|unknown capability|no privileged container allowed|(?:open|write|sysctl.{0,80}) \/proc\/sys\/|(?<![\w/.-])sysctl(?![\w/-])/,
    ),
    why: 'the runtime cannot apply its user or security settings',
  },
  {
    cause: 'volume-unavailable',
    pattern: anyOf(
      /failed to (?:prepare|create) subPath|error mounting|\bmounting \\{0,7}"|creating mount source path|not a shared (?:or slave )?mount/,
      /cannot find volume|failed to mkdir|Duplicate mount point|create mountpoint/,
    ),
    why: 'one of its volumes cannot be mounted where the spec says',
    advice:
      "Check the container's `volumeMounts`: that a `subPath` or `hostPath` exists and is of the right kind, and that no mount lies inside a read-only one.",
    newPodHelps: 'no',
    step: 'spec',
  },
  {
    cause: 'permission-denied',
    pattern:
      /(?:(?<!fork\/)\bexec(?! setns)|\bchdir|open executable).{0,600}(?:permission denied|operation not permitted)/i,
    why: 'its user may not execute its command or enter its working directory',
  },
];

/** What was said of the attempt to start the container, if it never got as far as running. */
function messagesOf({ container, exit, events }: Subject): EvidenceLine[] {
  const { reason = '', message } = container?.status.state?.waiting ?? {};
  const waitingOnError = /^(?:Create|Run|Pre)\w{1,30}Error$|^(?:rpc error|failed to )/.test(reason);
  if (!waitingOnError && !failedToStart(exit)) return [];
  const lines: EvidenceLine[] = [];
  if (waitingOnError) lines.push({ source: 'status', text: `${bounded(reason)}: ${bounded(message)}` });
  if (failedToStart(exit)) lines.push({ source: 'status', text: `${exit?.reason ?? ''}: ${bounded(exit?.message)}` });
  const failure = events.find(
    (event) => event.reason === 'Failed' && !/pull|ErrImage/i.test(event.message.slice(0, 30)),
  );
  return failure ? [...lines, eventLine(failure)] : lines;
}

export const cannotStart: Rule = (subject) => {
  const { who, container, pod } = subject;
  const messages = messagesOf(subject);
  for (const said of messages) {
    const verdict = missingConfig(said, who, pod) ?? killedAtStart(subject, said);
    if (verdict) return verdict;
    // A subPath that worked for an earlier run of this container has gone bad since.
    const workedBefore = container && lastExitOf(container.status) && said.text.includes('failed to prepare subPath');
    const match = workedBefore
      ? WORDINGS.find(({ cause }) => cause === 'stale-mount')
      : firstMatch(WORDINGS, said.text);
    if (!match) continue;
    const { pattern, why, ...rest } = match;
    const argsOnly =
      match.cause === 'command-not-found' && container?.spec.args?.[0]?.startsWith('-') && !container.spec.command;
    return {
      ...rest,
      ...(match.cause !== 'disk-full' && fileAdvice(match.cause, said.text, subject)),
      summary: `${who} cannot start: ${why}.`,
      evidence: [said],
      ...(argsOnly && {
        advice:
          'The image has no entrypoint, so the first of `args` was taken for the program. Name the program in `command`.',
      }),
    };
  }
  if (messages.length === 0) return undefined;
  return {
    cause: 'unknown',
    summary: `${who} cannot start, for a reason that podmedic does not recognise.`,
    evidence: messages.slice(0, 2),
    isNodeSide: messages.some(({ text }) => RUNTIME_IS_SILENT.test(text)),
  };
};

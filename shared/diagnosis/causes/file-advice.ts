// What to do about a program, a file or a disk that a container cannot use, by the words of the error.
import type { Cause } from '../../model/diagnosis.ts';
import { type Mounted, mountHolding, mountsOf, pathsIn } from '../mounts.ts';
import type { Refinement, Subject } from '../rule.ts';

/** The runtime looks for the file first, and words that differently. So this one is there. */
const NO_INTERPRETER =
  /\bexec (?:\S{1,300}(?: failed)?|user process caused):? "?no such file|bad interpreter|required file not found/i;
const WINDOWS_LINE_END = /\^M|\\r\b|\r/;
const MAY_NOT_EXECUTE = /\bexec(?::| \/).{0,600}permission denied|^\S{0,40}sh: .{0,300}\.sh: permission denied/i;
const MAY_NOT_LISTEN = /\b(?:bind|listen)(?:\(\))?\b.{0,80}(?:permission denied|EACCES)/i;
const CAPABILITIES = [
  { pattern: /\b[fl]?chown|changing ownership/i, names: 'the capability CHOWN' },
  { pattern: /\bset(?:res?)?[ug]id|setgroups|switching to/i, names: 'the capabilities SETUID and SETGID' },
  { pattern: /\bmlock|lock (?:\w{1,8} )?memory/i, names: 'the capability IPC_LOCK' },
  { pattern: /iptables|RTNETLINK/i, names: 'the capability NET_ADMIN' },
] as const;

function missingProgram(said: string, { container }: Subject): string {
  if (/shared librar/.test(said)) return 'The image lacks the shared library that the error names. Install it there.';
  if (NO_INTERPRETER.test(said)) {
    if (WINDOWS_LINE_END.test(said)) return 'The script has Windows line endings. Save it with LF, and build again.';
    return /\.(?:sh|py)\b|bad interpreter/.test(said)
      ? 'The script is there, and the interpreter in its `#!` line is not. Name one that the image has, and end the line with LF alone.'
      : 'The program is there, and the loader that it was linked against is not. Build it statically, or on the image that runs it.';
  }
  const [program] = container?.spec.command ?? [];
  if (program && said.includes(`"${program}"`))
    return `The image has no ${program}. Correct \`command\`, or add that program to the image.`;
  return 'The image lacks the file that the error names. Add it to the image, or correct the line that calls it.';
}

function refusedAccess(said: string, mount: Mounted | undefined, { container }: Subject): string | undefined {
  if (MAY_NOT_LISTEN.test(said) && pathsIn(said).length === 0)
    return 'Only root may listen below port 1024. Move the program to a higher port, and the Service with it.';
  if (MAY_NOT_EXECUTE.test(said)) return "Give the program its execute bit in the image, for the container's user too.";
  if (/read-only file ?system|EROFS/i.test(said)) {
    if (mount)
      return `${mount.path} is mounted read-only. Have the program write elsewhere, such as in an \`emptyDir\`.`;
    if (container?.spec.securityContext?.readOnlyRootFilesystem)
      return 'Its root file system is read-only. Mount a volume at the folder that the program writes to.';
    return undefined;
  }
  const capability = CAPABILITIES.find(({ pattern }) => pattern.test(said));
  if (capability && /not permitted|EPERM|cannot allocate/i.test(said))
    return `That call takes ${capability.names}. Configure the program not to make it, or have the \`securityContext\` allow it.`;
  if (mount?.claim !== undefined)
    return `The container's user may not use ${mount.path}, the claim ${mount.claim}. Set the pod's \`securityContext.fsGroup\` to that user's group.`;
  if (mount) return `The container's user may not use ${mount.path}. Give that volume's files to the user.`;
  if (pathsIn(said).length === 0) return undefined;
  return "The container's user may not use the path in the error. Give it to that user in the image, or set `runAsUser` to its owner.";
}

function fullVolume(mount: Mounted | undefined, { pod }: Subject): Refinement {
  if (mount?.claim === undefined) return {};
  return {
    blame: {
      kind: 'PersistentVolumeClaim',
      namespace: pod.metadata.namespace,
      name: mount.claim,
      field: 'resources.requests.storage',
    },
    advice: `${mount.path} is the claim ${mount.claim}. Raise its \`resources.requests.storage\`, or delete data from it.`,
    newPodHelps: 'no',
  };
}

/** Empty where the error says no more than the cause does. */
export function fileAdvice(cause: Cause, said: string, subject: Subject): Refinement {
  const { pod, container } = subject;
  const mount = container && mountHolding(pathsIn(said), mountsOf(pod, container.spec));
  if (cause === 'disk-full') return fullVolume(mount, subject);
  if (cause === 'command-not-found') return { advice: missingProgram(said, subject) };
  const advice = cause === 'permission-denied' ? refusedAccess(said, mount, subject) : undefined;
  return advice === undefined ? {} : { advice };
}

import type { EvidenceLine } from '../../model/diagnosis.ts';
import { conditionSince, type PodContainer, runTimeOf, timeOf } from '../containers.ts';
import { GOOD_RUN } from '../crash-loop.ts';
import { mebibytesMeant, moreMemory } from '../edits.ts';
import { failedToStart } from '../exit.ts';
import { MEBIBYTE, memoryLimitLine, memoryLimitOf } from '../memory.ts';
import { anyOf } from '../patterns.ts';
import { line, type Refinement, type Rule, type RuleResult, type Subject } from '../rule.ts';
import { logLines } from './crash.ts';

/** The least that Docker accepts, because runc needs about that much for itself. */
const SMALLEST_USABLE_LIMIT = 6 * MEBIBYTE;
const COULD_KILL_RUNTIME = 32 * MEBIBYTE;
const AT_ONCE = 2000;

function atItsLimit({ pod }: Subject, container: PodContainer): Refinement {
  const { written = '', field } = memoryLimitOf(pod, container);
  const edit = moreMemory(pod, container);
  const unit =
    mebibytesMeant(written) &&
    `A memory limit of ${written} is in ${written.endsWith('m') ? 'thousandths of a byte' : 'bytes'}. `;
  return { blame: { ownField: field }, edit, advice: edit && `${unit ?? ''}${edit.summary}` };
}

function killedByKernel(subject: Subject, container: PodContainer): Refinement {
  if (memoryLimitOf(subject.pod, container).written !== undefined)
    return { subcause: 'limit', ...atItsLimit(subject, container) };
  return {
    subcause: 'node',
    advice:
      'Set a memory request that covers what it uses, so that it is placed on a node with room, and a limit to protect its neighbours.',
    newPodHelps: 'maybe',
  };
}

/** Files in memory and shared memory segments outlive the container that made them, and count against the pod. */
const podFull = ({ pod, who }: Subject, container: PodContainer, said?: EvidenceLine): RuleResult => ({
  cause: 'out-of-memory',
  subcause: 'pod-full',
  summary: `${who} is killed as it starts, because memory that its earlier runs left behind fills the pod.`,
  evidence: [said, memoryLimitLine(pod, container)],
  advice:
    'Delete the pod, which frees that memory. For a lasting fix, have the program clear its shared memory and in-memory volumes, or give those a `sizeLimit`.',
});

function hasRunWellBefore({ pod }: Subject): boolean {
  return (conditionSince(pod, 'Ready', 'False') ?? 0) - (timeOf(pod.status?.startTime) ?? Infinity) >= GOOD_RUN;
}

// Exit 137 is not enough: a failed probe and a pod's deadline give it too.
export const oomKilled: Rule = (subject) => {
  const { pod, container, exit, log, who } = subject;
  if (!container || exit?.reason !== 'OOMKilled') return undefined;
  const { written, bytes, isShared } = memoryLimitOf(pod, container);
  const evidence = [memoryLimitLine(pod, container)];
  if (bytes < SMALLEST_USABLE_LIMIT && !log?.tail.length) {
    const summary = `${who} cannot even start within its memory limit of ${written ?? ''}.`;
    return { cause: 'memory-limit-too-small', summary, evidence, ...atItsLimit(subject, container) };
  }
  const keepsFilesInMemory = pod.spec?.volumes?.some(({ emptyDir }) => emptyDir?.medium === 'Memory');
  if (written && keepsFilesInMemory && (runTimeOf(exit) ?? Infinity) <= AT_ONCE && hasRunWellBefore(subject))
    return podFull(subject, container);
  const summary =
    written === undefined
      ? `${who} was killed when its node ran out of memory; it has no limit of its own.`
      : `${who} was killed for using more than ${isShared ? "its pod's" : 'its'} memory limit of ${written}.`;
  return { cause: 'out-of-memory', summary, evidence, ...killedByKernel(subject, container) };
};

const SHELL_SAW_KILL = /^Killed$|: line \d{1,5}: {1,8}\d{1,7} Killed\b|\bexit(?:ed with)? (?:code|status):? 137\b/;
/** Package managers add a few lines of their own after it. */
const LAUNCHER_SAW_KILL =
  /^npm (?:error|ERR!) signal SIGKILL|^error Command failed with (?:exit code 137|signal "SIGKILL")/;

/** The kubelet kills a container's first process. Where a parent lives to report its child killed, the kernel did it. */
export const childKilled: Rule = (subject) => {
  const { pod, container, exit, log, who } = subject;
  if (!container || !log || !exit?.exitCode) return undefined;
  const last =
    log.tail.slice(-5).find((text) => LAUNCHER_SAW_KILL.test(text)) ??
    log.tail.slice(-1).find((text) => exit.exitCode === 137 && SHELL_SAW_KILL.test(text));
  if (last === undefined) return undefined;
  return {
    cause: 'out-of-memory',
    summary: `${who} had a child process killed, which points to the kernel's OOM killer.`,
    evidence: [line('log', last), memoryLimitLine(pod, container)],
    ...killedByKernel(subject, container),
  };
};

const CEILINGS = [
  [/Metaspace/, '`-XX:MaxMetaspaceSize`'],
  [/Direct buffer|direct memory/, '`-XX:MaxDirectMemorySize`'],
  [/OutOfMemoryError|GC overhead/, '`-Xmx` or `-XX:MaxRAMPercentage`'],
  [/JavaScript heap|heap limit|mark-compacts/i, '`--max-old-space-size`'],
  [/Allowed memory size/, '`memory_limit` in php.ini'],
  [/OutOfMemoryException/, '`DOTNET_GCHeapHardLimit`'],
] as const;

/** Goes before probes: a runtime that is out of heap often lingers until a probe ends it. */
export const outOfHeap: Rule = (subject) => {
  const { pod, container, log, who } = subject;
  if (!container || log?.cause !== 'out-of-memory' || log.mild) return undefined;
  const said = log.error.join(' ');
  const found = { cause: 'out-of-memory', evidence: logLines(subject), step: 'logs' } as const;
  if (/CUDA|\bHIP\b/.test(said)) {
    return {
      ...found,
      summary: `${who} ran out of GPU memory.`,
      advice: 'Use a smaller model or batch, or a GPU with more memory.',
    };
  }
  const limit = memoryLimitOf(pod, container).written;
  const ceiling = CEILINGS.find(([pattern]) => pattern.test(said))?.[1];
  return {
    ...found,
    subcause: ceiling && 'heap',
    summary: `${who} ran out of memory by its own account; ${limit ? `its limit is ${limit}` : 'it has no limit'}.`,
    evidence: [...found.evidence, memoryLimitLine(pod, container)],
    advice: ceiling
      ? `The kernel did not kill it: it met its runtime's own ceiling. Raise ${ceiling}, and the container's limit with it.`
      : 'The kernel did not kill it: an allocation was refused. Find what asks for so much at once.',
  };
};

const LIMIT_REFUSED = anyOf(
  /memory limit too low|set memory limit \d{1,20} too low|Minimum memory limit|unable to set memory limit|container init was OOM-killed|memory limit could be too low/,
  /memory\.(?:limit_in_bytes|max).{0,40}(?:device or resource busy|invalid argument)/,
);
/** How runc's own death reads. It has many causes, so it counts only beside a limit that could explain it. */
const RUNTIME_DIED = anyOf(
  /init-p: |broken pipe|from pipe.{0,20}EOF|signal: killed|cannot allocate memory|possibly OOM-killed|did not terminate suc/,
  /cannot start a (?:stopped process|container that has stopped)|container init caused:? [\\"]{1,8}(?::|$)|read from the init process/,
  /procReady not received|connection reset by peer|container process is already dead|Failed to set unit properties|MemoryMax|MemoryLimit/,
);

/** For a message about a container or about the sandbox, whose limit is that of all containers together. */
export function killedAtStart(subject: Subject, said: EvidenceLine): RuleResult | undefined {
  const { pod, container, containers, exit, who } = subject;
  const bytesOf = (one: PodContainer): number => memoryLimitOf(pod, one).bytes;
  const smallest = container ?? containers.toSorted((a, b) => bytesOf(a) - bytesOf(b))[0];
  const { written, bytes = Infinity } = smallest ? memoryLimitOf(pod, smallest) : {};
  const died = bytes <= COULD_KILL_RUNTIME && RUNTIME_DIED.test(said.text);
  if (!died && !LIMIT_REFUSED.test(said.text) && !(failedToStart(exit) && exit?.reason === 'OOMKilled'))
    return undefined;
  // The runtime blames the limit for every such death, however generous that is.
  const isAmple = bytes > 2 * COULD_KILL_RUNTIME && bytes < Infinity;
  if (container?.status.restartCount && isAmple) return podFull(subject, container, said);
  return {
    cause: 'memory-limit-too-small',
    summary: `${who} cannot even start within its memory limit${written ? ` of ${written}` : ''}.`,
    evidence: [said, smallest && memoryLimitLine(pod, smallest)],
    ...(smallest && atItsLimit(subject, smallest)),
  };
}

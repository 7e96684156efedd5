// What a line of a log can give away, in the words of the common runtimes, shells and servers.
import { anyOf, firstMatch } from '../patterns.ts';
import { ANSWERED, COULD_NOT_CONNECT, OVERLOADED, UNREACHABLE } from './network.ts';

const WRONG_ARCHITECTURE = anyOf(
  /exec format error|CPU does not support x86-64-v\d|CPU ISA level is lower|can only be run on AMD64 processors/,
  /(?:machine|CPU|processor) (?:does not|doesn't) support.{0,40}(?:CPU features|AVX|SSE|x86.{0,4}v\d)/,
  /wrong ELF class|invalid ELF header|rosetta error|qemu-\w{1,12}: Could not open '\/lib/,
  // A shell that was handed a foreign binary, and read it as a script.
  /ELF.{0,60}: not found|: (?:line )?1: syntax error: (?:word unexpected \(expecting "\)"\)|"\(" unexpected|unexpected "\(")/,
  /^(?!(\S{1,80}): \1: |\S{0,20}sh: \S{0,20}sh: ).{0,300}cannot execute binary file/,
);

const OUT_OF_MEMORY = anyOf(
  /OutOfMemoryError(?:$|[:\s"])(?<![+-]\w{1,20}OutOfMemoryError.?)|OutOfMemoryException|GC overhead limit exceeded/,
  /\bout of memory\b|\b(?:No|Array)?MemoryError\b|std::bad_alloc|cannot allocate (?:\d{1,20} bytes of )?memory|\bENOMEM\b/,
  /insufficient memory for the Java Runtime|Could not reserve enough space for|Fatal process OOM/,
  /memory allocation of \d{4,20} bytes failed|Allowed memory size of \d{1,20} bytes exhausted|failed to allocate memory/,
);

const STALE_MOUNT = anyOf(
  /stale (?:NFS )?file handle|\bESTALE\b|transport endpoint is not connected|system error -116\b/,
  // A socket can fail in these words too, so they count only beside a path.
  /[\s'"‘]\/[^\s:]{1,300}: (?:socket (?:is )?not connected|host is down)|(?:socket (?:is )?not connected|host is down)[:,] (?:\w{1,12} )?['"]\//,
);

const DISK_FULL = anyOf(
  /^(?!.{0,400}(?:inotify|file watchers|\bwatch\b)).{0,2000}(?:no space left on device|\bENOSPC\b)/,
  /disk quota exceeded|database or disk is full|not enough (?:free )?(?:disk space|space on the disk)/,
  // A program that checks for room before it writes never meets the kernel's error.
  /(?:insufficient|out of|\bno) (?:free )?disk space|\blow[ -]disk[ -]space\b.{0,60}(?:avoid|refus|abort|stopp|exit|shut|can ?not)/,
  /(?<!\b(?:if|when|whether|until) (?:the )?)\b(?:disk|volume|file ?system) (?:is )?full\b/,
);

const COMMAND_NOT_FOUND = anyOf(
  /: command not found|executable file not found|cannot execute: required file not found|bad interpreter: No such/,
  /(?:\b(?:ba|da|a|z)?sh|\bline \d{1,5}|^\S{1,200}: \d{1,5}): (?:exec: )?[^\s:]{1,200}: not found$/,
  /\bexec (?:\S{1,300}(?: failed)?|user process caused):? "?no such file or directory/,
  /\benv: (?:can't execute )?\S{1,80}: No such file or directory|\[dumb-init\] \S{1,200}: No such file/,
  /\bexec(?:: "[^"]{1,300}": stat | container process| pid1).{0,300}no such file|^(?:su-exec|setpriv|chroot|nohup): .{1,300}No such file/,
  /error while loading shared libraries|Error loading shared library/,
  /python[\d.]{0,5}: can't open file .{1,300}No such file|Unable to access jarfile|sh: (?:0: )?(?:can't|cannot) open .{1,200}\.sh\b/,
);

const PERMISSION_DENIED = anyOf(
  /permission denied(?! \(publickey| for (?:table|schema|database|relation|sequence|function)| to create)/,
  /operation not permitted|read-only file ?system|\bE(?:ACCES|PERM|ROFS)\b|\bPermissionError\b|kind: PermissionDenied/,
  /file\.AccessDeniedException|UnauthorizedAccessException|Access to the path .{1,300} is denied/,
  /(?:is|are) not writ(?:e)?able|has (?:wrong ownership|invalid permissions|group or world access)|must be (?:run as )?root\b/,
  /\b(?:file|drive|disk|directory) access (?:is )?denied|read-only directory|(?:can ?not|can't) write (?:in)?to .{0,200}(?:directory|folder)|\bwritable\]? (?:check )?failed/,
  /not owned by (?:the )?(?:current )?user|dubious ownership|(?:is|are) too open|accessible by (?:the )?owner only|not have (?:the )?access rights/,
  /(?:requires?|needs?|run with) (?:root|superuser) (?:privileges|permissions|access)|lack(?:s|ing) (?:the )?privileges|insufficient privileges to (?:open|bind|write)|"no new privileges" flag|must be s(?:et)?uid/,
  /attempt to write a readonly database|No usable temporary directory|(?:don't|do not|does not) have (?:write )?permissions? to (?:write|access|read)/,
);

const FATAL_SIGNAL = anyOf(
  /segmentation (?:fault|violation)(?! code=)|\bsegfault|\bbus error\b|illegal instruction|floating point exception/,
  /(?:caught|received|got|fatal|by|with|on|due to|npm error|npm ERR!) signal:? \(?(?:SIG)?(?:SEGV|BUS|ILL|ABRT|FPE|11|7|6|4)\b/,
  /^#? {0,3}SIG(?:SEGV|BUS|ILL|FPE)\b|fatal error has been detected by the Java Runtime|unexpected signal during runtime/,
  /Fatal Python error: Aborted/,
  // How Go and Python report the death of a child.
  /\bsignal: (?:aborted|trace\/breakpoint trap|bad system call)|died with <Signals\.SIG(?:SEGV|BUS|ILL|ABRT|FPE)/,
  /exited with (?:exit )?(?:code|status) 13[2459]\b|double free or corruption|stack smashing detected/,
);

const SIGNATURES = [
  { cause: 'wrong-architecture', pattern: WRONG_ARCHITECTURE },
  // Locking memory without the capability for it fails with ENOMEM.
  { cause: 'permission-denied', pattern: /(?:failed|unable) to lock (?:\w{1,8} )?memory.{0,20}cannot allocate/i },
  { cause: 'out-of-memory', pattern: OUT_OF_MEMORY },
  { cause: 'stale-mount', pattern: STALE_MOUNT },
  { cause: 'disk-full', pattern: DISK_FULL },
  { cause: 'command-not-found', pattern: COMMAND_NOT_FOUND },
  // A network policy enforced with eBPF refuses a connection with EPERM.
  { cause: 'dependency-unreachable', pattern: /\b(?:dial|write) (?:tcp|udp).{0,120}operation not permitted/ },
  { cause: 'permission-denied', pattern: PERMISSION_DENIED },
  { cause: 'fatal-signal', pattern: FATAL_SIGNAL },
  { cause: 'dependency-unreachable', pattern: UNREACHABLE },
  { cause: 'dependency-unreachable', pattern: OVERLOADED },
] as const;

export type LogCause = (typeof SIGNATURES)[number]['cause'];

/** In the words of a signature, but about something else: a limit on threads, or a remote service's refusal. */
const LOOK_ALIKE = anyOf(
  /unable to create (?:new )?native thread/,
  /code = PermissionDenied|\bPERMISSION_DENIED\b|^\* permission denied$|\b(?:code|status|error):? 403\b.{0,200}permission denied/,
);

export function signatureOf(text: string): LogCause | undefined {
  if (LOOK_ALIKE.test(text)) return undefined;
  const cause = firstMatch(SIGNATURES, text)?.cause;
  return cause ?? (COULD_NOT_CONNECT.test(text) && !ANSWERED.test(text) ? 'dependency-unreachable' : undefined);
}

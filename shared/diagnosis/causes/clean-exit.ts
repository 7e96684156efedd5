import { openStdin } from '../edits.ts';
import { line, type Rule, type Subject } from '../rule.ts';
import { logLines } from './crash.ts';
import { probeCouldKill } from './probes.ts';

const PROMPT =
  /press (?:any key|enter|return|<enter>|\[enter\])|hit (?:enter|return)|\bstdin\b|\bEOF\b|^>>> ?$|Type "help"/i;
const DETACHES = /daemoni[sz]|in (?:the )?background|\bforked\b|\bpid:? \d|\bstarted\.?$/i;
const INTERPRETER = /^(?:\S{0,40}\/)?(?:(?:ba|da|a|z)?sh|python[\d.]{0,5}|node|irb|cat)$/;

const endsWith = ({ log }: Subject, pattern: RegExp): boolean =>
  log?.tail.slice(-4).some((text) => pattern.test(text)) ?? false;

function needsStdin(subject: Subject): boolean {
  const { command = [], args = [], stdin } = subject.container?.spec ?? {};
  const [only, ...more] = [...command, ...args];
  return !stdin && (endsWith(subject, PROMPT) || (more.length === 0 && INTERPRETER.test(only ?? '')));
}

function adviceFor(subject: Subject): string | undefined {
  const { container, log } = subject;
  const { command = [], args = [], stdin } = container?.spec ?? {};
  const words = [...command, ...args];
  const bareInterpreter =
    words.length === 1 ? INTERPRETER.test(words[0] ?? '') : words.length === 0 && log?.tail.length === 0;

  if (!stdin && endsWith(subject, PROMPT)) {
    return 'The program waits on stdin and finds it closed. Set `stdin: true` on the container, or run the program in a mode that needs no console.';
  }
  if (!stdin && bareInterpreter) {
    return 'It seems to run a shell or interpreter with nothing to do, which ends when it finds stdin closed. Give it a `command` that keeps running, or set `stdin: true`.';
  }
  if (endsWith(subject, DETACHES) || words.at(-1)?.trimEnd().endsWith('&')) {
    return 'The program seems to put itself in the background, and a container ends with its first process. Run it in the foreground.';
  }
  if (command.length > 0) {
    return "`command` replaces the image's entrypoint, and this one ends. Remove it, or have it `exec` the server last. If it is one-shot work, it belongs in a Job, or in a pod with `restartPolicy: OnFailure`.";
  }
  return 'The program does its work and ends. One-shot work belongs in a Job or CronJob; a service must keep running in the foreground.';
}

export const exitsCleanly: Rule = (subject) => {
  const { exit, container, events, log, who } = subject;
  if (exit?.exitCode !== 0) return undefined;
  // A program that handles SIGTERM exits 0 as well, and only Events tell the two apart.
  const signalled = log?.tail.slice(-4).some((text) => /SIG(?:TERM|QUIT)|\bsignal\b/i.test(text));
  if (probeCouldKill(subject) && (events.length === 0 || signalled)) return undefined;
  const command = container?.spec.command;
  return {
    cause: 'exits-cleanly',
    summary: `${who} exits 0, and is restarted because it is expected to keep running.`,
    // Only the program's name: its arguments may hold secrets that no pattern knows.
    evidence: [
      line('spec', command?.[0] && `command: ${command[0]}${command.length > 1 ? ' …' : ''}`),
      ...logLines(subject),
    ],
    advice: adviceFor(subject),
    edit: container && needsStdin(subject) ? openStdin(container) : undefined,
  };
};

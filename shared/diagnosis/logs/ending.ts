// Finds the error that ended a program. Logs are full of errors that did not, so this reads backwards from the end,
// passes over lines that only announce the failure, and stops where the program was still making progress.
import { anyOf } from '../patterns.ts';
import { linesOf, type LogLine } from './lines.ts';
import { listeningIn, type ListeningPort } from './listening.ts';
import { ANSWERED, GOT_THROUGH } from './network.ts';
import { type LogCause, signatureOf } from './signatures.ts';

export interface Ending {
  /** The last lines that say something, oldest first. */
  readonly tail: readonly string[];
  /** The last two of those that are about the program itself, and not about a client. */
  readonly lastWords: readonly string[];
  /** The lines of the closing error, if there is one. The one that names the root cause is last. */
  readonly error: readonly string[];
  readonly cause: LogCause | undefined;
  /** The program said nothing after that error, other than that it was stopping. */
  readonly final: boolean;
  /** The program itself called it no more than a warning. */
  readonly mild: boolean;
  readonly listening: readonly ListeningPort[];
}

type ClosingError = Omit<Ending, 'tail' | 'lastWords' | 'listening'>;

const TAIL = 12;
/** How far back to look, in lines. A usage text can follow an error. */
const REACH = 150;

const UNUSABLE_INPUT = /\bwrong (?:signature|version|format|magic)|\bunresolved (?:config|placeholder|variable)/;

const FAILURE = anyOf(
  UNUSABLE_INPUT,
  /\b(?:fatal|panic(?:ked)?|errors?|fail(?:ed|ure|s)?|cannot|can't|could ?n[o']t|unable to|denied|refus(?:ed|ing)|abort(?:ed|ing)?)\b/,
  /[a-z](?:Error|Exception)\b|\bexception\b|\b(?:invalid|illegal|unknown|unrecognized|unsupported|missing|required|incompatible)\b/,
  /not (?:found|set|defined|specified|supported)|no such |must (?:be|specify|set)|already (?:in use|exists)|giving up|timed out/,
  /please (?:set|provide|specify|configure)\b/,
);

/** An error that is complete in itself: nothing earlier in the log explains it better. */
const OWN_FAULT = anyOf(
  UNUSABLE_INPUT,
  /\b(?:invalid|illegal|unrecognized|unsupported|missing|required|incompatible|malformed|corrupt\w{0,3}|syntax|pars(?:e|ing)|unmarshal)\b/,
  /unknown (?!error)|not (?:found|set|defined|specified|supported|provided)|no such |must (?:be|specify|set)|already (?:in use|exists)|does not exist/,
  /please (?:set|provide|specify|configure)\b/,
  /\b(?:Key|Type|Value|Name|Attribute|Import|ModuleNotFound|Index|Reference|Assertion|NullPointer|IllegalArgument)(?:Error|Exception)\b/,
);

/** Announces that the program failed or ran out of patience, and leaves the why to earlier lines. */
const ANNOUNCEMENT = anyOf(
  /^npm (?:ERR!|error)|ELIFECYCLE|^error Command failed|^make(?:\[\d\])?: \*\*\*|Worker failed to boot|HaltServer/,
  /exit(?:ed)?(?: with)? (?:status|code)|exiting|will exit|abort(?:ing|ed)|shut(?:ting )?down|terminating|did not exit normally/,
  /giving up|gave up|retries|attempts|timed? ?out|deadline exceeded|context canceled|leader ?election lost|not (?:ready|available)/,
  /Application (?:run|startup) failed|(?:see|refer to|check) (?:the )?(?:logs?|above)|for (?:more )?(?:details|information|help|usage)/,
);
/** Says what could not be done. With a reason after it, that is a complete error. */
const ATTEMPT =
  /\b(?:fail(?:ed|ure|s)?|cannot|can't|could ?n[o']t|unable to|unusable|problem|error (?:during|while|in|on|\w{2,20}ing))\b/i;
const ATTEMPT_AND_REASON = new RegExp(String.raw`${ATTEMPT.source}[^:]{0,200}(?:: \S|\berr(?:or)?"?[=:] ?")`, 'i');
/** What follows the colon is the name of the part that failed, and no reason. */
const NAMES_A_PART = /\b(?:module|component|subsystem|service|plugin|extension|step|stage): [\w.-]{1,60}$/i;
const EXCEPTION = /(?:^Error|\w(?:Error|Exception))\b[^:]{0,40}: \S/;

/** What befalls a program that goes on without the thing that it has just failed to get. */
const KNOCK_ON = anyOf(
  /nil pointer dereference|'NoneType' object has no attribute/,
  /Unable to determine Dialect|DialectResolutionInfo cannot be null/,
);

/** The program says that it carries on. */
const SURVIVED = anyOf(
  /\b(?:continuing|ignor(?:ed|ing)|skipping|disabl(?:ed|ing)|non-?fatal|harmless|optional|proceeding)\b|fall(?:ing)? ?back|using defaults?\b/,
  /(?:export|upload|send|flush|report)\w{0,3} (?:\w{1,12} )?(?:traces|spans|metrics|telemetry)|(?:traces|metrics) export/,
);
const WINDING_DOWN =
  /stop|shut|clos(?:e|ing)|exit|terminat|destroy|clean|drain|releas|remov|unregister|retry|waiting|sleeping|attempt|\bbye\b|ConditionEvaluationReport/i;
const ABORT = /ABRT|signal:? (?:6|aborted)\b|\b134\b/;
const USAGE = /^(?:usage\b|(?:global )?flags:|options:|available commands:|examples?:)/i;

/** Advice that follows an error. It names what might be wrong, where the error says what is. */
const HINT = anyOf(
  /\[hint\]|\bHINT:|^(?:hint|help|tip|note|suggestion)\b ?:/,
  /^(?:Install|Try|Run|Use|See|Check|Ensure|Verify|Consider|Make sure|Did you|Perhaps|Maybe|Have you|If (?:you|this|the)|To (?:fix|resolve|debug|see)|You (?:can|may|might|should)|Please (?:check|see|run|try|report|make sure|ensure|verify|refer|install))\b(?!.{0,20}(?:failed|error)\b)/,
);
/** A server's record of a request or of a client that it turned away. Its words are about the client. */
const REQUEST_SERVED = /"(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) \S{1,2000} HTTP\/[\d.]{1,3}" \d{3}\b/;
const A_REQUEST: LogLine = { text: 'a request', level: undefined, joins: undefined };
const IS_POSTGRES = /\bLOG: {2}(?:database system|listening on|starting PostgreSQL|redo )/;
const CLIENT_TURNED_AWAY =
  /(?<!failed: |Error: |psql: )FATAL: {2}(?:the database system is|password authentication|sorry, too many|(?:role|database) "|no pg_hba)/;

/** One message, with the details and chained exceptions that follow it. */
type Entry = readonly [LogLine, ...LogLine[]];

/** How many paragraphs of an exception's message may stand between it and its cause. */
const MESSAGE_REACH = 4;

/** Go's loggers panic after they have logged: with the message alone, or with a pointer to it. */
function echoes({ text }: LogLine, before: LogLine | undefined): boolean {
  const value = /^panic: (.+?)(?: \[recovered\])?$/.exec(text)?.[1];
  if (value === undefined || before?.level !== 'error') return false;
  return /^\(\*[\w.]{1,100}\) \(?0x/.test(value) || before.text.includes(value);
}

function entriesOf(lines: readonly LogLine[]): Entry[] {
  const entries: [LogLine, ...LogLine[]][] = [];
  for (const line of lines) {
    if (line.joins === 'chain') {
      const recent = entries.slice(-MESSAGE_REACH);
      const place = recent.findLastIndex((entry) => entry.some(({ text, level }) => level ?? EXCEPTION.test(text)));
      recent[place]?.push(...entries.splice(entries.length - recent.length + place + 1).flat());
    }
    const open = entries.at(-1);
    if (line.joins && open) open.push(line);
    else entries.push([line]);
  }
  return entries;
}

interface Reading {
  readonly lines: readonly string[];
  readonly cause?: LogCause;
  /** Whether it needs no earlier line to explain it. */
  readonly complete: boolean;
}

function isComplete(text: string, declared: boolean): boolean {
  if (OWN_FAULT.test(text)) return true;
  if (ANNOUNCEMENT.test(text) || NAMES_A_PART.test(text) || text.endsWith(':')) return false;
  return ATTEMPT.test(text) ? ATTEMPT_AND_REASON.test(text) : declared || EXCEPTION.test(text);
}

const isMild = ({ level }: LogLine): boolean => level === 'info' || level === 'warning';

/** What an entry says went wrong, if anything. `next` may hold the rest of its message. */
function read(entry: Entry, next: LogLine | undefined): Reading | undefined {
  const [head] = entry;
  const texts = entry.map(({ text }) => text);
  const headAnd = (text: string): string[] => [...new Set([head.text, text])];
  // The innermost exception comes last in most languages, and has the last word.
  for (const text of texts.toReversed()) {
    const cause = signatureOf(text);
    // A program aborts itself for a reason, which it may have given just before.
    if (cause) return { lines: headAnd(text), cause, complete: cause !== 'fatal-signal' || !ABORT.test(text) };
    if (ANSWERED.test(text) && FAILURE.test(text) && !isMild(head)) return { lines: headAnd(text), complete: true };
  }
  const declared = head.level === 'error' || /^(?:panic|fatal error): /.test(head.text);
  if (isMild(head) || (!declared && !texts.some((text) => FAILURE.test(text)))) return undefined;

  const details = texts.slice(1);
  const root =
    entry.findLast(({ text, joins }) => joins === 'chain' && /^caused by/i.test(text))?.text ??
    details.findLast((text) => EXCEPTION.test(text)) ??
    details.find((text) => FAILURE.test(text)) ??
    details[0];
  const complete = isComplete(head.text, declared) || (root !== undefined && isComplete(root, declared));
  // A headline such as Rust's "panicked at src/main.rs:4:5:" has its message below.
  const below = !complete && next?.level === undefined ? next?.text : undefined;
  return { lines: headAnd(root ?? below ?? head.text), complete };
}

/** How far a line shows that the program went on working. One with no level may be the rest of the error's message. */
function progressIn({ text, level }: LogLine): number {
  if (level === 'warning' || WINDING_DOWN.test(text) || ATTEMPT.test(text)) return 0;
  return level === 'info' ? 1 : 0.25;
}

/** The error that a knock-on error follows from. It must come right before, with nothing between but announcements. */
function originOf(earlier: readonly Entry[]): Reading | undefined {
  for (const entry of earlier.toReversed()) {
    const [head] = entry;
    if (isMild(head) || SURVIVED.test(head.text) || /retry/i.test(head.text)) return undefined;
    const reading = read(entry, undefined);
    if (reading?.cause) return reading;
    if (!reading || reading.complete) return undefined;
  }
  return undefined;
}

/** Leaves out what only looks like the program's own error. */
function ownEntriesIn(lines: readonly LogLine[]): Entry[] {
  const isPostgres = lines.some(({ text }) => IS_POSTGRES.test(text));
  const own = lines.filter(({ text }) => !(isPostgres && CLIENT_TURNED_AWAY.test(text)));
  const entries = entriesOf(own.map((line) => (REQUEST_SERVED.test(line.text) ? A_REQUEST : line)));
  const followsError = (place: number): boolean =>
    entries
      .slice(Math.max(0, place - MESSAGE_REACH), place)
      .some((entry) => !HINT.test(entry[0].text) && read(entry, undefined));
  return entries.filter(
    ([head], place) =>
      !USAGE.test(head.text) &&
      !echoes(head, entries[place - 1]?.[0]) &&
      !(HINT.test(head.text) && followsError(place)),
  );
}

function closingErrorIn(entries: readonly Entry[]): ClosingError {
  let announced: Reading | undefined;
  let progress = 0;
  let final = true;
  let gotThrough = false;

  for (const [place, entry] of [...entries.entries()].reverse()) {
    const [head] = entry;
    const survived = (head.level !== 'error' || announced !== undefined) && SURVIVED.test(head.text);
    const reading = survived ? undefined : read(entry, entries[place + 1]?.[0]);
    if (gotThrough && reading?.cause === 'dependency-unreachable') break;
    if (!reading) {
      gotThrough ||= GOT_THROUGH.test(head.text) && !WINDING_DOWN.test(head.text);
      progress += progressIn(head);
      if (progress > 0 && !announced) final = false;
      if (progress > (announced ? 1 : 3)) break;
    } else if (progress === 0 || !isMild(head)) {
      const mild = isMild(head) && !announced;
      const knockOn = !reading.cause && reading.lines.some((text) => KNOCK_ON.test(text));
      const origin = knockOn ? originOf(entries.slice(0, place)) : undefined;
      if (origin) return { error: origin.lines, cause: origin.cause, final, mild };
      if (reading.complete && announced?.cause && !reading.cause) break;
      if (reading.complete) return { error: reading.lines, cause: reading.cause, final, mild };
      if (!announced || reading.cause) announced = reading;
      progress = 0;
    }
  }
  return { error: announced?.lines ?? [], cause: announced?.cause, final, mild: false };
}

export function endingOf(log: string): Ending {
  const lines = linesOf(log);
  const texts = lines.map(({ text }) => text);
  const entries = ownEntriesIn(lines.slice(-REACH));
  return {
    ...closingErrorIn(entries),
    lastWords: entries
      .flat()
      .slice(-2)
      .map(({ text }) => text),
    tail: texts.slice(-TAIL),
    listening: listeningIn(texts),
  };
}

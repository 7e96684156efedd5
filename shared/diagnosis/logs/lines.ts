// Sorts the lines of a log by what they are, with no knowledge of its format beyond what most formats share.
import { anyOf } from '../patterns.ts';

/** A goroutine dump can put this many lines between the error and the end. */
const MAX_LINES = 2000;
const MAX_LINE = 2000;

const FRAME = anyOf(
  /^\S{1,400}:\d{1,6}:in [`'][^']{1,200}'$/,
  /^\s{1,16}(?:at |from \S|File "|\.\.\. \d{1,5} |[\^~]{1,200}\s{0,4}$|\/\S{1,400}:\d|\d{1,3}: +(?:0x|\S{1,200}::)|--- End of)/,
  /^(?:goroutine \d|created by |#\d{1,3} |Traceback \(most|stack ?(?:back)?trace:?$|----- Native stack|Node\.js v\d|runtime stack:)/,
  /^[\w./@*()[\]-]{1,300}\([^ ]{0,40}(?:, [^ ]{1,40}){0,30}\)$|^[\w.-]{1,100}\/[\w./@*()-]{1,300}$|^[re]\w{1,5} {2,8}0x/,
  /^\(Background on this error|^note: run with `RUST_BACKTRACE|^\[signal SIG|^\(See full trace|^[\s*=_#{}[\](),^-]{1,200}$/,
);
const PYTHON_FRAME = /^\s{1,16}File "/;
/** Joins an exception to the one printed before it. */
const CHAIN =
  /^\s{0,8}(?:[Cc]aused by\b|---> |\[cause\]|During handling of the above|The above exception was the direct cause)/;

const LEVEL = new RegExp(
  [
    String.raw`^([IWEF])\d{4} \d\d:`,
    String.raw`\b(?:level|lvl|severity|levelname|s)"?[=:] ?"?([A-Za-z]{1,11})\b`,
    String.raw`\b(TRACE|DEBUG|DBG|INFO|INF|NOTICE|LOG|HINT|WARN|WARNING|WRN|ERROR?|ERR|SEVERE|CRITICAL|CRIT|FATAL?|FTL|PANIC)\b`,
    String.raw`(?:^|[[\t<]|\dZ? |: ) ?([Dd]ebug|[Ii]nfo|[Nn]otice|Note|[Ww]arn(?:ing)?|[Ee]rror|crit|emerg|[Ff]atal|fail)(?=[\]\t>: ])`,
  ].join('|'),
);

export type Level = 'info' | 'warning' | 'error';

/** pino and bunyan: 30 is info, 40 a warning, 50 an error. */
const NUMBERED_LEVEL = /"level": ?([1-6])0[,}]/;

function levelOf(text: string): Level | undefined {
  const number = text.startsWith('{') ? NUMBERED_LEVEL.exec(text)?.[1] : undefined;
  if (number !== undefined) return number < '4' ? 'info' : number === '4' ? 'warning' : 'error';
  // A format that starts with other fields, such as JSON with sorted keys, names the level further on.
  const match = LEVEL.exec(
    text.startsWith('{') ? (/"(?:level|severity)": ?"\w{1,11}"/.exec(text)?.[0] ?? text) : text.slice(0, 120),
  );
  const word = match?.slice(1).find(Boolean)?.toLowerCase();
  if (word === undefined) return undefined;
  if (word.startsWith('w')) return 'warning';
  return /^(?:e|f|sev|crit|panic|alert)/.test(word) ? 'error' : 'info';
}

export interface LogLine {
  readonly text: string;
  readonly level: Level | undefined;
  /** How it belongs with what came before: as an indented detail, or as a further exception of one chain. */
  readonly joins: 'detail' | 'chain' | undefined;
}

const clip = (text: string): string =>
  text.length <= MAX_LINE ? text : `${text.slice(0, MAX_LINE / 2)} … ${text.slice(-MAX_LINE / 2)}`;

const INDENT = '   ';
const TIME_OF_DAY = /\d\d:\d\d:\d\d/;

/** The time and level that stand before an indented line, or alone on a blank one, where a logger repeats them. */
function repeatedHeader(text: string, head: string): string | undefined {
  const end = text.indexOf(INDENT);
  const header = end < 0 ? text : text.slice(0, end);
  // Where the line before has the same gap, that is the padding of a column.
  const repeated = head.startsWith(`${header} `) && !head.startsWith(header + INDENT);
  return repeated && TIME_OF_DAY.test(header) && levelOf(header) ? header : undefined;
}

/** The last lines that say something: no blank lines and no stack frames. */
export function linesOf(log: string): LogLine[] {
  const lines: LogLine[] = [];
  let afterPythonFrame = false;
  let chained = false;
  let head = '';
  for (const raw of log.split(/\r\n?|\n/).slice(-MAX_LINES)) {
    const whole = clip(raw.trimEnd());
    const header = repeatedHeader(whole, head);
    if (header === undefined) head = whole;
    const text = whole.slice(header?.length);
    const indented = /^\s/.test(text);
    // Python prints a frame's source below it, and that may well be `raise ConnectionError(…)`.
    const source: boolean = afterPythonFrame && indented;
    afterPythonFrame = source || PYTHON_FRAME.test(text);
    if (text === '' || source || FRAME.test(text)) continue;
    const link = CHAIN.test(text);
    if (link && text.endsWith(':')) {
      chained = true;
      continue;
    }
    const joins = chained || link ? 'chain' : /^(?:\t| {2})/.test(text) ? 'detail' : undefined;
    lines.push({ text: text.trim(), level: levelOf(text), joins });
    chained = false;
  }
  return lines;
}

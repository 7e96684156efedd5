// One input, which may hold any run of JSON documents, YAML documents, logs from `cluster-info dump`, and pasted text.
import { LOG_TAIL } from '../../diagnosis/subject.ts';
import { UserError } from '../../model/errors.ts';
import type { Cursor } from './cursor.ts';
import type { Paste } from './describe/paste.ts';
import type { DocumentSink } from './documents.ts';
import { readJson } from './json.ts';
import { LIMITS, megabytes } from './limits.ts';
import type { LogName } from './logs.ts';

export interface Sink extends DocumentSink {
  log(name: LogName, tail: string): void;
}

/** What an input looked like, for the message if it held no object. */
export type Form = 'table' | 'describe' | 'error' | 'other';

const PEEK = 1024;
const LOG_START = /^==== START (logs for container (\S{1,253}) of pod ([^\s/]{1,253})\/(\S{1,253}) ====)/;
/** Not `[user@host ~]$`. */
const JSON_START = /^\s*(?:\{|\[\s*(?:[{\]]|$))/;
/** Kubernetes' keys start in lower case, unlike "Warning:" and the headings of `kubectl describe`. */
const YAML_START = /^(?:---|\s*(?:- )?["']?(?!error:|warning:)[a-z]\w{0,63}["']?:(?:\s|$))/;

const FORMS: readonly (readonly [Form, RegExp])[] = [
  ['table', /^\s*(?:NAMESPACE\s+)?(?:NAME|LAST SEEN)\s+[A-Z]{3}|^\S+\s+\d+\/\d+\s+[A-Z]\S+\s+\d/],
  ['describe', /^\s*Name:\s+\S/],
  ['error', /^(?:error: |Error from server|Unable to connect to the server|The connection to the server)/],
];

/** Only its own END marker ends a log, so a log cannot pose as objects. That marker can begin mid-line. */
async function readLog(cursor: Cursor, end: string): Promise<string> {
  let log = '';
  for (;;) {
    const at = cursor.text.indexOf(end);
    log += cursor.take(at >= 0 ? at : Math.max(0, cursor.text.length - end.length));
    // One character more than is read, so that the reader sees that the first line is cut.
    if (log.length > 2 * LOG_TAIL) log = log.slice(-LOG_TAIL - 1);
    if (at >= 0) {
      cursor.take(end.length);
      return log.slice(-LOG_TAIL - 1);
    }
    if (!(await cursor.fill())) return (log + cursor.take(cursor.text.length)).slice(-LOG_TAIL - 1);
  }
}

/** Consumes a line of any length, and returns its start. */
async function takeLine(cursor: Cursor): Promise<string> {
  const next = async (): Promise<string> => cursor.take((await cursor.peekLine(LIMITS.line)).length);
  const start = await next();
  for (let part = start; part !== '' && !part.endsWith('\n');) part = await next();
  return start;
}

/** How gzip, zip, zstd, xz and bzip2 begin, once they have been read as UTF-8. */
const ARCHIVES = ['\x1f\ufffd', 'PK\x03\x04', '(\ufffd/\ufffd', '\ufffd7zX', 'BZh'];

async function refuseBinary(cursor: Cursor): Promise<void> {
  const start = await cursor.peekLine(4);
  if (ARCHIVES.some((magic) => start.startsWith(magic))) {
    throw new UserError(
      `${cursor.name} is compressed. Unpack it, or pipe it in, as in "gzip -dc FILE | podmedic diagnose -".`,
    );
  }
  if (start.includes('\0'))
    throw cursor.problem('it is not text, or is UTF-16 with no byte order mark. Save it in UTF-8.');
}

export async function readStream(cursor: Cursor, sink: Sink, paste: Paste): Promise<Form> {
  await refuseBinary(cursor);
  let form: Form = 'other';
  let pasted = 0;
  const readText = async (): Promise<void> => {
    const text = await takeLine(cursor);
    if (paste.isOpen && (pasted += text.length) > LIMITS.text) {
      throw cursor.problem(
        `it has more than ${megabytes(LIMITS.text)} of "kubectl describe" text. Save the objects as JSON.`,
      );
    }
    paste.add(text);
  };
  for (let line = await cursor.peekLine(PEEK); line !== ''; line = await cursor.peekLine(PEEK)) {
    const [, marker, container = '', namespace = '', pod = ''] = LOG_START.exec(line) ?? [];
    if (line.startsWith('\ufeff')) {
      // Files that were joined keep their byte order marks.
      cursor.take(1);
    } else if (marker !== undefined) {
      await takeLine(cursor);
      sink.log({ namespace, pod, container, previous: false }, await readLog(cursor, `==== END ${marker}`));
    } else if ((paste.isOpen || form === 'describe' || form === 'table') && !/^(?:\{\s*$|apiVersion:)/.test(line)) {
      // The lines of such output can look like YAML or JSON.
      await readText();
    } else if (JSON_START.test(line)) {
      form = 'other';
      paste.close();
      await readJson(cursor, sink);
    } else if (YAML_START.test(line)) {
      form = 'other';
      paste.close();
      await (await import('./yaml.ts')).readYaml(cursor, sink);
    } else {
      if (form === 'other') form = FORMS.find(([, pattern]) => pattern.test(line))?.[0] ?? form;
      await readText();
    }
  }
  paste.close();
  return form;
}

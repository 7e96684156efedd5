// One input, which may hold any run of JSON documents, YAML documents, logs from `cluster-info dump`, and stray lines.
import { LOG_TAIL } from '../../diagnosis/subject.ts';
import { UserError } from '../../model/errors.ts';
import type { Cursor } from './cursor.ts';
import type { DocumentSink } from './documents.ts';
import { readJson } from './json.ts';

export interface Sink extends DocumentSink {
  log(namespace: string, pod: string, container: string, tail: string): void;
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

async function skipLine(cursor: Cursor): Promise<void> {
  let line;
  do line = cursor.take((await cursor.peekLine(PEEK)).length);
  while (line !== '' && !line.endsWith('\n'));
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

export async function readStream(cursor: Cursor, sink: Sink): Promise<Form> {
  await refuseBinary(cursor);
  let form: Form = 'other';
  for (let line = await cursor.peekLine(PEEK); line !== ''; line = await cursor.peekLine(PEEK)) {
    const [, marker, container = '', namespace = '', pod = ''] = LOG_START.exec(line) ?? [];
    if (line.startsWith('\ufeff')) {
      // Files that were joined keep their byte order marks.
      cursor.take(1);
    } else if (marker !== undefined) {
      await skipLine(cursor);
      sink.log(namespace, pod, container, await readLog(cursor, `==== END ${marker}`));
    } else if ((form === 'describe' || form === 'table') && !/^(?:\{\s*$|apiVersion:)/.test(line)) {
      // The indented lines of such output can look like YAML or JSON.
      await skipLine(cursor);
    } else if (JSON_START.test(line)) {
      form = 'other';
      await readJson(cursor, sink);
    } else if (YAML_START.test(line)) {
      form = 'other';
      await (await import('./yaml.ts')).readYaml(cursor, sink);
    } else {
      if (form === 'other') form = FORMS.find(([, pattern]) => pattern.test(line))?.[0] ?? form;
      await skipLine(cursor);
    }
  }
  return form;
}

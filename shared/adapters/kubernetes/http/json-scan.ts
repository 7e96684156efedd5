// Finds where JSON values end without building them. The work is done by regular expressions because V8 compiles those
// to machine code even with its optimisers off, as they are in the exporter. Nothing here validates: whatever is used
// goes through JSON.parse afterwards.
import { UnavailableError } from '../../../model/errors.ts';

/** The text ends before the value does. */
export const INCOMPLETE = -1;

/** A reply that is not the JSON that an API server sends: cut, garbled, or from something else. */
export class MalformedError extends UnavailableError {}

// No two ways through these patterns read the same text, so a failed match costs no more than a successful one. The end
// of the text closes whatever is open, so that a cut object is read once rather than once for each of its levels.
// The commonest choice comes first: a string with no escape, and a single character between two strings.
const STRING = String.raw`"[^"\\]*(?:"|(?:\\[^][^"\\]*)+(?:"|\\?$)|\\?$)`;
const objectOf = (depth: number): string =>
  String.raw`\{(?:${STRING}|[^"{}]${depth > 1 ? `|${objectOf(depth - 1)}` : ''})*(?:\}|$)`;

/** A whole object in one step, if it is no deeper than a pod's managedFields. */
const OBJECT = new RegExp(objectOf(14), 'y');
/** The pattern's backtracking stack grows with the text. Only an absurd object makes it longer than this. */
const OBJECT_REACH = 512 * 1024;
/** A key as an API server writes it, with no escape and no white space, before a value that is an object. */
const KEY_OF_OBJECT = /"\w+":(?=\{)/y;
const PLAIN = /[^"{}[\]]*/y;
const SCALAR = /[\w+.-]*/y;
const SPACE = /[ \t\r\n]*/y;

/** Where the match ends; `at` if there is none. */
function after(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

export const skipSpace = (text: string, at: number): number =>
  text.charCodeAt(at) <= 0x20 ? after(SPACE, text, at) : at;

export function unexpected(text: string, at: number): MalformedError {
  return new MalformedError(`unexpected ${JSON.stringify(text[at])} in its JSON`);
}

function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return INCOMPLETE;
}

/** The position just past the value that begins at `start`. It counts as whole only once something follows it. */
export function valueEnd(text: string, start: number): number {
  let at = start;
  let depth = 0;
  do {
    const next = text[at];
    const from = at;
    if (next === '"') at = stringEnd(text, at);
    else if (next === '{') at = text.length - at > OBJECT_REACH ? at : after(OBJECT, text, at);
    else if (next !== '[') at = after(depth === 0 ? SCALAR : PLAIN, text, at);

    if (at === from) {
      depth += next === '{' || next === '[' ? 1 : -1;
      if (depth < 0) throw unexpected(text, at);
      at++;
    }
    if (at === INCOMPLETE || at >= text.length) return INCOMPLETE;
  } while (depth > 0);
  return at;
}

/** Reads `"key":` at `start`, and says where the value begins. Undefined if the text ends first. */
export function readKey(text: string, start: number): { key: string; valueAt: number } | undefined {
  if (start >= text.length) return undefined;
  if (text[start] !== '"') throw unexpected(text, start);
  const end = stringEnd(text, start);
  if (end === INCOMPLETE) return undefined;
  const colon = skipSpace(text, end);
  if (colon >= text.length) return undefined;
  if (text[colon] !== ':') throw unexpected(text, colon);
  const valueAt = skipSpace(text, colon + 1);
  if (valueAt >= text.length) return undefined;
  const key = text.slice(start + 1, end - 1);
  return { key: key.includes('\\') ? (parseJson(`"${key}"`) as string) : key, valueAt };
}

/** An object whose members are still JSON text. They are slices, which keep their whole chunk alive: do not store them. */
export type RawObject = ReadonlyMap<string, string>;

/** Adds the member that begins at `start` to `members`, and returns the position just past it. */
function readMember(text: string, start: number, members: Map<string, string>): number {
  const member = readKey(text, start);
  if (!member) return INCOMPLETE;
  const end = valueEnd(text, member.valueAt);
  if (end !== INCOMPLETE) members.set(member.key, text.slice(member.valueAt, end));
  return end;
}

/** The same in far fewer steps, for a member such as `metadata`, `spec` or `status`. Undefined for any other. */
function readCompactMember(text: string, start: number, members: Map<string, string>): number | undefined {
  KEY_OF_OBJECT.lastIndex = start;
  if (text.length - start > OBJECT_REACH || !KEY_OF_OBJECT.test(text)) return undefined;
  const valueAt = KEY_OF_OBJECT.lastIndex;
  OBJECT.lastIndex = valueAt;
  if (!OBJECT.test(text)) return undefined;
  const end = OBJECT.lastIndex;
  if (end >= text.length) return INCOMPLETE;
  members.set(text.slice(start + 1, valueAt - 2), text.slice(valueAt, end));
  return end;
}

/** Splits the object that begins at `start` into its members. Undefined if the text ends first. */
export function readObject(text: string, start: number): { members: RawObject; end: number } | undefined {
  if (text[start] !== '{') throw unexpected(text, start);
  const members = new Map<string, string>();
  let at = skipSpace(text, start + 1);
  if (text[at] === '}') return { members, end: at + 1 };
  for (;;) {
    const end = readCompactMember(text, at, members) ?? readMember(text, at, members);
    if (end === INCOMPLETE) return undefined;
    at = skipSpace(text, end);
    if (at >= text.length) return undefined;
    if (text[at] === '}') return { members, end: at + 1 };
    if (text[at] !== ',') throw unexpected(text, at);
    at = skipSpace(text, at + 1);
  }
}

/** The members of a whole value; none if it is not an object. */
export function membersOf(value: string | undefined): RawObject {
  return (value?.startsWith('{') ? readObject(value, 0)?.members : undefined) ?? new Map();
}

export function parseJson(value: string | undefined): unknown {
  try {
    return value === undefined ? undefined : JSON.parse(value);
  } catch (error) {
    // Not the parser's own message, which quotes the text: that may be an env value.
    throw new MalformedError('a value is not valid JSON', { cause: error });
  }
}

/** The member `key`, if it is a string that is not empty. */
export function textMember(object: RawObject, key: string): string | undefined {
  const value = parseJson(object.get(key));
  return typeof value === 'string' && value !== '' ? value : undefined;
}

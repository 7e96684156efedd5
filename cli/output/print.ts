// Results go to stdout, and all else to stderr.
import { printable } from '../../shared/redaction/printable.ts';

/** For text that has been made printable already, and may have been coloured since. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** JSON.stringify leaves C1 controls and bidi marks as they are, and a terminal obeys them. */
export function printJson(value: unknown): void {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print(JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\u2028\u2029\p{Bidi_Control}]/gu, escape));
}

import { distance } from 'fastest-levenshtein';

const LONGEST_VALUE = 80;

/** Invisible characters are spelt out: they are harmless that way, and often they are the mistake. */
export const visible = (text: string): string =>
  text.replace(/(?! )[\p{C}\p{Z}]/gu, (character) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`);

/** A value that someone typed, fit to quote in a message. A URL or Slack token is cut short, as it may be a secret. */
export function quoted(value: unknown): string {
  if (value === null) return 'empty';
  const json = JSON.stringify(typeof value === 'number' && !Number.isFinite(value) ? String(value) : value);
  const short = json.length > LONGEST_VALUE ? `${json.slice(0, LONGEST_VALUE)}…` : json;
  return visible(short.replace(/(:\/\/|\bxox[a-z][-.])[^"]*/g, '$1…'));
}

export function listed(words: readonly string[], conjunction: 'or' | 'and' = 'or'): string {
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} ${conjunction} ${words.at(-1) ?? ''}`;
}

/** As in "a, b and 3 more". */
export const listedUpTo = (most: number, words: readonly string[], conjunction: 'or' | 'and'): string =>
  listed(words.length > most ? [...words.slice(0, most), `${words.length - most} more`] : words, conjunction);

/** The known word that `word` was probably meant to be. */
export function nearest<T extends string>(word: string, known: readonly T[]): T | undefined {
  const bare = (text: string): string =>
    text
      .slice(0, 64)
      .toLowerCase()
      .replace(/[-_\s]/g, '');
  const letters = (text: string): string => text.split('').sort().join('');
  const typed = bare(word);
  const candidates = known.flatMap((candidate) => {
    const wanted = bare(candidate);
    const edits = distance(typed, wanted);
    const begins = Math.min(typed.length, wanted.length) >= 3 && (wanted.startsWith(typed) || typed.startsWith(wanted));
    const close = edits <= Math.max(1, Math.floor(wanted.length / 3)) || letters(typed) === letters(wanted);
    return close || begins ? [{ candidate, edits }] : [];
  });
  return candidates.sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

/** The fix for a word that is not among `known`. */
export function choiceFix(value: unknown, known: readonly string[]): string {
  const guess = typeof value === 'string' ? nearest(value, known) : undefined;
  return guess === undefined
    ? `write ${known.length > 2 ? 'one of ' : ''}${listed(known)}`
    : `did you mean "${guess}"?`;
}

export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

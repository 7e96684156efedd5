/** The first entry of a table whose pattern occurs in the text. */
export const firstMatch = <T extends { readonly pattern: RegExp }>(table: readonly T[], text: string): T | undefined =>
  table.find(({ pattern }) => pattern.test(text));

/** A case-insensitive pattern for any of several wordings. Keep every repetition bounded: the text is untrusted. */
export const anyOf = (...wordings: RegExp[]): RegExp => new RegExp(wordings.map(({ source }) => source).join('|'), 'i');

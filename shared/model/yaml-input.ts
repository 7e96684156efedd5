// Reads the YAML (or JSON) files that people write. Every problem is reported at once, with line, field, value and fix.
import { isScalar, Lexer, LineCounter, parseAllDocuments } from 'yaml';
import type * as z from 'zod';
import { InvalidFileError, type Path, type Problem } from './input/problem.ts';
import { type KeyAdvice, validate } from './input/validate.ts';
import { syntaxProblems } from './input/yaml-syntax.ts';
import { locate, MOST_VALUES, type Tree, TreeReader } from './input/yaml-tree.ts';

export const LARGEST_FILE = 1_000_000;

export const tooLarge = (fileName: string): InvalidFileError =>
  new InvalidFileError(fileName, [
    { line: 1, message: 'the file is over the size limit of 1 MB; check that it is the right file, or shorten it' },
  ]);

export interface YamlOptions {
  /** What to write in a file that is empty. */
  readonly ifEmpty?: string;
  readonly keyAdvice?: KeyAdvice;
}

/** The parser takes a kilobyte for each value, so 1 MB of commas must be refused before it starts. */
function hasTooManyValues(text: string): boolean {
  let marks = 0;
  for (const token of new Lexer().lex(text)) if (/^[[{,:?-]$/.test(token) && ++marks > 2 * MOST_VALUES) return true;
  return false;
}

function readTree(original: string, fileName: string, options: YamlOptions): { root: Tree; problems: Problem[] } {
  const refusal = (line: number, message: string): Error => new InvalidFileError(fileName, [{ line, message }]);
  if (Buffer.byteLength(original) > LARGEST_FILE) throw tooLarge(fileName);
  if (original.includes('\0'))
    throw refusal(1, 'the file is not text, or is UTF-16 with no byte order mark; save it as YAML, in UTF-8');

  const text = original.replace(/^\ufeff+/, '').replace(/\r\n?/g, '\n');
  if (hasTooManyValues(text)) throw refusal(1, 'the file is too large: it has over 50,000 values; use fewer');
  const lines = text.split('\n');
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { lineCounter, uniqueKeys: false, prettyErrors: false, merge: false });
  const errors = documents.flatMap(({ errors, warnings }) => [
    ...errors,
    // YAML would drop the "!prod" of `[!prod]`, which someone meant as "not prod".
    ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED'),
  ]);
  const syntax = syntaxProblems(errors, lines, lineCounter);
  if (syntax.length > 0) throw new InvalidFileError(fileName, syntax);

  const [first, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.source));
  if (!first) throw refusal(1, `the file is empty; ${options.ifEmpty ?? 'write its settings, or name another file'}`);
  if (second) {
    const { line } = lineCounter.linePos(second.range[0]);
    throw refusal(line, '"---" starts a second YAML document; remove it, and join the two into one');
  }

  const reader = new TreeReader(fileName, lineCounter);
  const root = reader.read(first.contents);
  return { root, problems: reader.problems };
}

/** As `parseYaml`, for callers that have more to say about the data and want to point at its lines. */
export function parseYamlWithLines<T>(
  text: string,
  fileName: string,
  schema: z.ZodType<T>,
  options: YamlOptions = {},
): { data: T; lineOf: (path: Path) => number } {
  const { root, problems } = readTree(text, fileName, options);
  const result = validate(root, schema, options.keyAdvice);
  if ('problems' in result) throw new InvalidFileError(fileName, [...problems, ...result.problems]);
  if (problems.length > 0) throw new InvalidFileError(fileName, problems);
  return { data: result.data, lineOf: (path) => locate(root, path).line };
}

/**
 * Throws an InvalidFileError. A schema's own message is printed after `FIELD is VALUE; `, so it should be the fix. One
 * that starts with "which" or "but" continues that sentence instead.
 */
export function parseYaml<T>(text: string, fileName: string, schema: z.ZodType<T>, options?: YamlOptions): T {
  return parseYamlWithLines(text, fileName, schema, options).data;
}

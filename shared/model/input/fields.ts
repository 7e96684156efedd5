// Schemas for fields that people type. They take each spelling that has only one meaning.
import * as z from 'zod';

const TRUE = /^(true|yes|on)$/i;
const FALSE = /^(false|no|off)$/i;

export const flagSchema = z.preprocess((value) => {
  if (typeof value !== 'string') return value;
  return TRUE.test(value) || (FALSE.test(value) ? false : value);
}, z.boolean());

/** Takes `5` and `"5"`. */
export function wholeNumber(min: number, max: number, alternative = ''): z.ZodType<number> {
  const error = `write a whole number from ${min} to ${max}${alternative}`;
  return z.preprocess(
    (value) => (typeof value === 'string' && /^\s*\+?\d+(\.0)?\s*$/.test(value) ? Number(value) : value),
    z.int({ error }).min(min, { error }).max(max, { error }),
  );
}

/** Text, also where YAML took it for a number or a boolean, as it does the namespace `2024`. */
export function typedText<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z
    .preprocess((value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value), schema)
    .meta({ typedText: true });
}

/** A list, or a single value in place of one. With `ifEmpty`, an empty list is refused in those words. */
export function oneOrMany<T>(item: z.ZodType<T>, ifEmpty?: string): z.ZodType<T[]> {
  return z.preprocess(
    (value): unknown => (value === undefined ? value : [value ?? []].flat()),
    ifEmpty === undefined ? z.array(item) : z.array(item, { error: ifEmpty }).min(1, { error: ifEmpty }),
  );
}

export type AddProblem = (path: readonly PropertyKey[], message: string) => void;

/**
 * Adds a check across an object's fields. zod skips a refinement once any field has failed, so people would meet their
 * mistakes one run at a time. This one always runs, and sees the fields that are valid and the keys that are not.
 */
export function crossChecked<Schema extends z.ZodObject>(
  schema: Schema,
  check: (valid: Partial<z.output<Schema>>, report: AddProblem, invalid: ReadonlySet<PropertyKey>) => void,
): Schema {
  return schema.superRefine(
    (fields, context) => {
      const invalid = new Set(context.issues.flatMap(({ path }) => path?.slice(0, 1) ?? []));
      const valid = Object.fromEntries(Object.entries(fields).filter(([key]) => !invalid.has(key)));
      const report: AddProblem = (path, message) => {
        context.addIssue({ code: 'custom', path: [...path], message });
      };
      check(valid as Partial<z.output<Schema>>, report, invalid);
    },
    { when: ({ value }) => typeof value === 'object' && value !== null && !Array.isArray(value) },
  );
}

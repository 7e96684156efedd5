import { UserError } from '../../shared/model/errors.ts';
import { quoted } from '../../shared/model/input/wording.ts';

const PAGE = 100;

/** A program that reads the JSON would not see a note that it was cut short, so it gets all unless it asks for fewer. */
export function limitFrom({ limit, output }: { readonly limit?: string; readonly output: string }): number {
  if (limit === undefined) return output === 'json' ? Infinity : PAGE;
  if (limit === 'all') return Infinity;
  if (/^\d+$/.test(limit) && Number(limit) > 0) return Number(limit);
  throw new UserError(`--limit is ${quoted(limit)}; give a whole number above 0, or "all"`);
}

// The shape of `kubectl describe` text: "Key: value" lines, with what belongs to each indented below it.
import { DAY, HOUR, iso, MINUTE, SECOND } from '../../../model/time.ts';

export interface Field {
  readonly key: string;
  readonly value: string;
  readonly below: readonly string[];
}

const KEY = /^([A-Za-z0-9_][\w ./-]{0,252}):(?:\s+(.*))?$/s;
const NOTHING = /^<(?:none|unset|nil|unknown)>$/;

export const indentOf = (line: string): number => line.length - line.trimStart().length;

export class Fields {
  readonly all: Field[] = [];
  private readonly nested = new Map<Field | undefined, Fields>();

  /** The first line sets the margin. Text with line breaks in it is printed as it is, so any other line can be anywhere. */
  constructor(lines: readonly string[] = []) {
    const margin = indentOf(lines.find((line) => line !== '') ?? '');
    let below: string[] = [];
    for (const line of lines) {
      const mayBeKey = indentOf(line) === margin && this.all.at(-1)?.key !== 'Events';
      const field = mayBeKey ? KEY.exec(line.slice(margin)) : null;
      if (field) this.all.push({ key: field[1] ?? '', value: field[2] ?? '', below: (below = []) });
      else below.push(line);
    }
  }

  /** Releases differ in how they spell some keys. */
  find(...keys: string[]): Field | undefined {
    return this.all.find(({ key }) => keys.includes(key));
  }

  has(...keys: string[]): boolean {
    return this.find(...keys) !== undefined;
  }

  text(...keys: string[]): string | undefined {
    const value = this.find(...keys)?.value;
    return value && !NOTHING.test(value) ? value : undefined;
  }

  number(key: string, pattern = /^(-?\d{1,9})/): number | undefined {
    const digits = pattern.exec(this.text(key) ?? '')?.[1];
    return digits === undefined ? undefined : Number(digits);
  }

  time(...keys: string[]): string | undefined {
    return timestampIn(this.text(...keys));
  }

  within(...keys: string[]): Fields {
    return this.below(this.find(...keys));
  }

  below(field: Field | undefined): Fields {
    const fields = this.nested.get(field) ?? new Fields(field?.below);
    this.nested.set(field, fields);
    return fields;
  }

  /** One item on each line. */
  items(...keys: string[]): string[] {
    const { value = '', below = [] } = this.find(...keys) ?? {};
    return [value, ...below].map((item) => item.trim()).filter((item) => item !== '' && !NOTHING.test(item));
  }

  /** Of lines such as `app=cart`, or of one line with commas. */
  pairs(...keys: string[]): Record<string, string> | undefined {
    const items = this.items(...keys).flatMap((item) => (/^[\w./=,-]+$/.test(item) ? item.split(',') : item));
    const pairs = items.flatMap((item) => {
      const [, key, value = ''] = /^([\w./-]{1,320})(?:=|: |:$)(.*)$/.exec(item) ?? [];
      return key === undefined ? [] : [[key, value] as const];
    });
    return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
  }

  /** The fields below a key, by their keys. */
  values(key: string): Record<string, string> | undefined {
    const { all } = this.within(key);
    return all.length > 0 ? Object.fromEntries(all.map((field) => [field.key, field.value])) : undefined;
  }

  /** The rows of a table below a key, as words. */
  rows(key: string): string[][] {
    const rows = this.items(key).map((item) => item.split(/\s+/));
    return rows.filter(([first = '']) => first !== 'Type' && !first.startsWith('--'));
  }
}

export const DATE = /\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d [+-]\d{4}/g;

export function timestampIn(text: string | undefined): string | undefined {
  const instant = Date.parse(text?.match(DATE)?.[0] ?? '');
  // A container that never started has the year 1 or 1970.
  return instant > DAY && !text?.includes(' 0001 ') ? iso(instant) : undefined;
}

export const AGE = String.raw`(?:\d{1,5}[ydhms]){1,3}`;
const UNITS: Readonly<Record<string, number>> = { y: 365 * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND };

/** kubectl rounds an age down. */
export function ageIn(text: string | undefined): number | undefined {
  const parts = [...(text ?? '').matchAll(/(\d{1,5})([ydhms])/g)].slice(0, 3);
  const age = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
  return parts.length > 0 && age < 50 * 365 * DAY ? age : undefined;
}

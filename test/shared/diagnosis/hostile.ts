import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Openings of patterns, and near misses. Repeated, each makes a careless pattern search again from every start. */
// prettier-ignore
export const HOSTILE_UNITS = [
  'a', ' ', '\n', ':', '"', '\\', '\\"', '-', '/', '0', 'Aa0', 'a.', 'a b ', '\x1b[', '\x1b]', '://', '://a:', 'a:a@', 'eyJ-', '--password ',
  'password=', 'token"', 'password="\\', 'Bearer ', 'mysql ', '-----BEGIN PRIVATE KEY', 'authorization ', 'exec ', 'exec: ', 'sh: ', 'ELF',
  'dial tcp ', 'failed ', 'Caused by: x\n', '  x\n', 'ERROR exiting\n', 'f(a, ', 'timeout ', 'volume-subpaths', 'image ', 'snapshot ',
  'connection ', 'no a ', ' /', 'exec: "', 'code 403 ', '00:00:00 ERROR   x\n', 'module: ', 'low disk ',
  'host ', 'waiting for ', 'name: ', 'value: a', 'name: token\n', "'mysql', ", 'jdbc:oracle:thin:a/', "'--token', ",
];

export const repeated = (unit: string, length: number) => unit.repeat(Math.ceil(length / unit.length));

/** Every object of the labelled reports, by case. */
export function reportedObjects(): any[][] {
  const folder = join(import.meta.dirname, '../../fixtures/cases/reports');
  return readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name, 'objects.json'), 'utf8')).items);
}

function pathsIn(value: any, path: string[] = []): string[][] {
  if (typeof value !== 'object' || value === null) return [path];
  return [path, ...Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))];
}

/** A copy with some fields, chosen by number, replaced or (for undefined) removed. */
export function mutated<T>(original: T, changes: [number, unknown][]): T {
  const copy: any = structuredClone(original);
  for (const [choice, replacement] of changes) {
    const paths = pathsIn(copy).slice(1);
    const path = paths[choice % paths.length];
    if (!path) break;
    const parent = path.slice(0, -1).reduce((inner, key) => inner[key], copy);
    if (replacement === undefined) delete parent[path.at(-1)!];
    else parent[path.at(-1)!] = structuredClone(replacement);
  }
  return copy;
}

// prettier-ignore
export const ODD_VALUES = [
  undefined, null, '', 0, -1, 1e308, 0.5, true, [], [null], {}, { name: 7 }, '__proto__', 'constructor', '\x1b[2J\u202e\0',
  '0001-01-01T00:00:00Z', '+275760-09-13T00:00:00Z', 'x'.repeat(100_000),
];

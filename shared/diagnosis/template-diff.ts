// How two pod templates differ.
import { isDeepStrictEqual } from 'node:util';
import { listedUpTo } from '../model/input/wording.ts';
import type { Templates, Trigger } from '../model/trigger.ts';
import { redactTemplate } from '../redaction/object.ts';
import { oneLine } from '../redaction/printable.ts';

const MOST_NAMED = 10;
const MOST_DIFFERENCES = 20;
/** No real template is nested this deep. */
const MAX_DEPTH = 16;
/** Controllers add these to the template that they keep. */
const NOT_THE_TEAMS = ['pod-template-hash', 'creationTimestamp', '$patch'];
/** The keys by which Kubernetes merges a list's items. A list with none of them is replaced whole. */
const MERGE_KEYS = ['mountPath', 'containerPort', 'name', 'topologyKey', 'ip'];

type Fields = Readonly<Record<string, unknown>>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function keyOf(item: unknown): string | undefined {
  const key = isFields(item) ? MERGE_KEYS.map((name) => item[name]).find((value) => value !== undefined) : undefined;
  return typeof key === 'string' || typeof key === 'number' ? String(key) : undefined;
}

/** The parts of a value, by what each adds to its path. */
function partsOf(value: unknown): Map<string, unknown> {
  if (Array.isArray(value)) {
    const keyed = value.map((item: unknown) => ({ key: keyOf(item), item }));
    return new Map(keyed.flatMap(({ key, item }) => (key === undefined ? [] : [[`[${key}]`, item]])));
  }
  const fields = Object.entries(isFields(value) ? value : {}).filter(([key]) => !NOT_THE_TEAMS.includes(key));
  return new Map(fields.map(([key, part]) => [/^\w+$/.test(key) ? `.${key}` : `[${key}]`, part]));
}

function missingFrom(newer: unknown, older: unknown, path: string): string[] {
  const present = partsOf(newer);
  return [...partsOf(older)].flatMap(([step, part]) => {
    const within = missingFrom(present.get(step), part, path + step);
    if (present.has(step)) return within;
    // A list or a map is named by its items, and an item as a whole.
    const isCollection = Array.isArray(part) || ['.labels', '.annotations', '.metadata'].includes(step);
    if (isCollection && within.length > 0) return within;
    return isFields(part) && partsOf(part).size === 0 && step.startsWith('.') ? [] : [path + step];
  });
}

const shownPath = (path: string): string => oneLine(path.replace(/^\.(?:spec\.)?/, ''), 120);

/**
 * What an older template has that a newer one lacks, as paths such as `containers[api].env[POOL]`. No deploy tool knows
 * that a rollback has added these, so they outlive the next release.
 */
export const fieldsBroughtBack = (newer: unknown, older: unknown): string[] =>
  missingFrom(newer, older, '').map(shownPath);

/** To follow the description of a rollback. */
export function describeBroughtBack(paths: readonly string[]): string {
  if (paths.length === 0) return '';
  const named = listedUpTo(MOST_NAMED, paths, 'and');
  return ` (this brings back ${named}, which the next release will not remove)`;
}

/** Whether a value is compared part by part. A variable, and a list whose items have no keys of their own, are not. */
function hasParts(value: unknown, steps: readonly string[]): boolean {
  if (steps.at(-2) === '.env' || steps.length >= MAX_DEPTH) return false;
  return Array.isArray(value) ? partsOf(value).size === value.length : value === undefined || isFields(value);
}

function differences(from: unknown, to: unknown, steps: readonly string[]): (readonly string[])[] {
  if (isDeepStrictEqual(from, to)) return [];
  const isWholeItem = (from === undefined || to === undefined) && steps.at(-1)?.startsWith('[');
  if (isWholeItem || !hasParts(from, steps) || !hasParts(to, steps)) return [steps];
  const [before, after] = [partsOf(from), partsOf(to)];
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((step) =>
    differences(before.get(step), after.get(step), [...steps, step]),
  );
}

function valueAt(template: unknown, steps: readonly string[]): Trigger['fields'][number]['to'] {
  const found = steps.reduce((value, step) => partsOf(value).get(step), template);
  const value = steps.at(-2) === '.env' && isFields(found) ? (found.value ?? found.valueFrom ?? '') : found;
  if (value === undefined || value === null) return null;
  if (typeof value === 'number' || typeof value === 'boolean') return value;
  return oneLine(typeof value === 'string' ? value : JSON.stringify(value), 200);
}

/** The fields that differ, the spec's first. They are found in the templates as they are, and quoted redacted. */
export function fieldsChanged({ earlier, troubled }: Templates): Trigger['fields'] {
  const [from, to] = [redactTemplate(earlier, troubled), redactTemplate(troubled, earlier)];
  // The API server keeps `serviceAccount` the same as `serviceAccountName`.
  const changed = differences(earlier, troubled, []).filter((steps) => steps.join('') !== '.spec.serviceAccount');
  return changed
    .sort((a, b) => Number(a[0] === '.metadata') - Number(b[0] === '.metadata'))
    .slice(0, MOST_DIFFERENCES)
    .map((steps) => ({ path: shownPath(steps.join('')), from: valueAt(from, steps), to: valueAt(to, steps) }));
}

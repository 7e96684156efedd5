// What an older pod template has that a newer one lacks. No deploy tool knows that a rollback has added these, so
// they outlive the next release.
import { listed } from '../model/input/wording.ts';
import { oneLine } from '../redaction/printable.ts';

const MOST_NAMED = 10;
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

/** Paths such as `containers[api].env[POOL]`. Never their values, which can be secret. */
export const fieldsBroughtBack = (newer: unknown, older: unknown): string[] =>
  missingFrom(newer, older, '').map((path) => oneLine(path.replace(/^\.(?:spec\.)?/, ''), 120));

/** To follow the description of a rollback. */
export function describeBroughtBack(paths: readonly string[]): string {
  if (paths.length === 0) return '';
  const rest = paths.length > MOST_NAMED ? [`${paths.length - MOST_NAMED} more`] : [];
  const named = listed([...paths.slice(0, MOST_NAMED), ...rest], 'and');
  return ` (this brings back ${named}, which the next release will not remove)`;
}

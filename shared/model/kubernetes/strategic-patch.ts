// Strategic merge patches, as far as podmedic's own fixes use them.
import { parseQuantity } from './quantity.ts';

export type Patch = Readonly<Record<string, unknown>>;

/** The lists that are merged item by item, and the field by which an item is known. Any other is replaced whole. */
const MERGE_KEYS = new Map([
  ['containers', 'name'],
  ['initContainers', 'name'],
  ['volumes', 'name'],
  ['volumeMounts', 'mountPath'],
]);

/** Others may add to these later, so taking a value out of one must leave the rest. */
const SHARED_MAPS = ['resources', 'limits', 'requests'];

const isMap = (value: unknown): value is Patch => typeof value === 'object' && value !== null && !Array.isArray(value);
const asMap = (value: unknown): Patch => (isMap(value) ? value : {});
const itemsOf = (list: unknown): Patch[] => (Array.isArray(list) ? list.filter(isMap) : []);
const twinOf = (item: Patch, list: unknown, key: string): Patch | undefined =>
  itemsOf(list).find((other) => other[key] === item[key]);
const isRemoval = (item: Patch): boolean => item.$patch === 'delete';

function mergeItems(list: unknown, changes: unknown, key: string): Patch[] {
  const kept = itemsOf(list).flatMap((item) => {
    const change = twinOf(item, changes, key) ?? {};
    return isRemoval(change) ? [] : [applyPatch(item, change)];
  });
  return [...kept, ...itemsOf(changes).filter((change) => !isRemoval(change) && !twinOf(change, list, key))];
}

/** It also joins two patches that remove nothing. */
export function applyPatch(object: unknown, patch: Patch): Patch {
  const fields = new Map(Object.entries(asMap(object)));
  for (const [name, value] of Object.entries(patch)) {
    const key = MERGE_KEYS.get(name);
    if (value === null) fields.delete(name);
    else if (key !== undefined) fields.set(name, mergeItems(fields.get(name), value, key));
    else fields.set(name, isMap(value) ? applyPatch(fields.get(name), value) : value);
  }
  return Object.fromEntries(fields);
}

/** The patch that gives back what `patch` would change in `object`. */
export function inverseOf(patch: Patch, object: unknown): Patch {
  const inverseOfField = (name: string, value: unknown): unknown => {
    const [key, was] = [MERGE_KEYS.get(name), asMap(object)[name]];
    if (key === undefined) {
      return isMap(value) && (isMap(was) || SHARED_MAPS.includes(name)) ? inverseOf(value, was) : (was ?? null);
    }
    return itemsOf(value).map((item) => {
      const twin = twinOf(item, was, key);
      return twin ? inverseOf(item, twin) : { [key]: item[key], $patch: 'delete' };
    });
  };
  return Object.fromEntries(Object.entries(patch).map(([name, value]) => [name, inverseOfField(name, value)]));
}

/** The API server rewrites a quantity such as 1024Mi in its shortest form. */
const isSame = (name: string, a: unknown, b: unknown): boolean =>
  name === 'memory' ? parseQuantity(String(a)) === parseQuantity(String(b)) : JSON.stringify(a) === JSON.stringify(b);

/** Whether the patch would change nothing. */
export function isApplied(patch: Patch, object: unknown): boolean {
  return Object.entries(patch).every(([name, value]) => {
    const [key, found] = [MERGE_KEYS.get(name), asMap(object)[name]];
    if (value === null) return found === undefined;
    if (key === undefined) return isMap(value) ? isApplied(value, found) : isSame(name, value, found);
    return itemsOf(value).every((item) => {
      const twin = twinOf(item, found, key);
      return isRemoval(item) ? !twin : isApplied(item, twin);
    });
  });
}

/** Whether a manager's `fieldsV1` has every field that the patch sets. */
export function isCoveredBy(patch: Patch, fields: unknown): boolean {
  return Object.entries(patch).every(([name, value]) => {
    const [key, owned] = [MERGE_KEYS.get(name), asMap(fields)[`f:${name}`]];
    if (key === undefined) return owned !== undefined && (!isMap(value) || isCoveredBy(value, owned));
    return itemsOf(value).every((item) => isCoveredBy(item, asMap(owned)[`k:${JSON.stringify({ [key]: item[key] })}`]));
  });
}

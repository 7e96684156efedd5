// Replicas differ in a few names and times. Keeping one copy of all the rest lets a list of thousands fit in memory.
const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** `next`, with each part that equals the same part of `earlier` replaced by that. Neither may be changed afterwards. */
export function sharingWith<T>(earlier: unknown, next: T): T {
  if (!isObject(earlier) || !isObject(next) || Array.isArray(earlier) !== Array.isArray(next)) return next;
  const parts: Record<string, unknown> = next;
  const [keys, earlierKeys] = [Object.keys(parts), Object.keys(earlier)];
  let isSame = keys.length === earlierKeys.length;
  keys.forEach((key, at) => {
    const twin = Object.hasOwn(earlier, key) ? earlier[key] : undefined;
    const part = sharingWith(twin, parts[key]);
    if (part === twin) parts[key] = twin;
    isSame &&= part === twin && key === earlierKeys[at];
  });
  return isSame ? (earlier as T) : next;
}

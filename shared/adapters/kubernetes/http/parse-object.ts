import { type Kind, KINDS, type ObjectOf } from '../../../model/kubernetes/kinds.ts';
import { membersOf, parseJson, type RawObject } from './json-scan.ts';

/** Undefined for a value that is no Kubernetes object. */
export function asObject<K extends Kind>(kind: K, value: unknown): ObjectOf<K> | undefined {
  const { apiVersion, schema } = KINDS[kind];
  const object = schema.safeParse(value).data;
  return object && (Object.assign(object, { apiVersion, kind }) as ObjectOf<K>);
}

export const parseMembers = (raw: RawObject): Record<string, unknown> =>
  Object.fromEntries(Array.from(raw, ([key, value]) => [key, parseJson(value)]));

/** Leaves out a pod's managedFields, which are up to half of it. An owner's say who wrote its annotations. */
export function parseObject<K extends Kind>(kind: K, raw: RawObject): ObjectOf<K> | undefined {
  const metadata = new Map(membersOf(raw.get('metadata')));
  if (kind === 'Pod') metadata.delete('managedFields');
  const rest = new Map(raw);
  rest.delete('metadata');
  return asObject(kind, { metadata: parseMembers(metadata), ...parseMembers(rest) });
}

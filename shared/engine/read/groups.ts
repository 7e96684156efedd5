import type { Scope } from '../../model/incident.ts';
import type { KubeObject } from '../../model/kubernetes/meta.ts';
import type { Policy } from '../../model/policy.ts';
import { isController } from './controllers.ts';
import { hashOf } from './revisions.ts';

/** The group that a policy's `groupBy` puts an object in. One that lacks any of the labels stays with its owner. */
export function groupOf(policy: Policy | undefined, object: KubeObject): Scope | undefined {
  if (isController(object)) return undefined;
  const { metadata } = object;
  const keys = policy?.groupBy.toSorted() ?? [];
  const pairs = keys.flatMap((key) => {
    const value = metadata.labels?.[key];
    return typeof value === 'string' ? [[key, value] as const] : [];
  });
  if (keys.length === 0 || pairs.length < keys.length) return undefined;
  const name = pairs.map(([key, value]) => `${key}=${value}`).join(',');
  const { namespace } = metadata;
  const uid = `group-${hashOf(name)}`;
  return { apiVersion: 'podmedic/v1', kind: 'Group', namespace, name, uid, groupLabels: Object.fromEntries(pairs) };
}

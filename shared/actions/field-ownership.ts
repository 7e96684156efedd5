// A patch makes podmedic the manager of each field that it changed, and the team's next server-side apply, which is how
// Helm 4 deploys, would then fail with a conflict. So podmedic gives those fields up again.
import * as z from 'zod';
import { FIELD_MANAGER } from '../model/kubernetes/managed-fields.ts';
import { type KubeObject, refOf } from '../model/kubernetes/meta.ts';
import type { Write } from '../model/ports/cluster.ts';
import { anyRefusal, type Moment, type Next } from './action.ts';

const entriesSchema = z.array(z.looseObject({ manager: z.string().optional() })).catch([]);

/** Undefined if podmedic manages no field of the object. */
export function disown(object: KubeObject): Write | undefined {
  const entries = entriesSchema.parse(object.metadata.managedFields);
  const others = entries.filter(({ manager }) => manager !== FIELD_MANAGER);
  if (others.length === entries.length) return undefined;
  // The API server ignores an empty list, and takes one empty entry to mean "none".
  const body = { metadata: { managedFields: others.length > 0 ? others : [{}] } };
  const { resourceVersion } = object.metadata;
  return { verb: 'patch', target: refOf(object), type: 'merge', body, resourceVersion };
}

/** The last step of an action that has patched its target's spec. */
export function disownTarget({ attempt, live }: Moment): Next {
  const target = live(attempt.target);
  const write = target && disown(target);
  return write ? { writes: [write], last: true, tolerates: anyRefusal } : 'done';
}

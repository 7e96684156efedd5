import * as z from 'zod';
import { ownerReferenceSchema } from './kubernetes/meta.ts';

const nameSchema = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/);

/** In the order in which a sweep goes through them. diagnosis/watched-kinds.ts says how each is treated. */
// prettier-ignore
export const WATCHED_KINDS = [
  'Pod', 'Job', 'CronJob', 'Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'ReplicationController',
] as const;
export type WatchedKind = (typeof WATCHED_KINDS)[number];

/** "Look at this object." It may be late, repeated or forged, so nothing is decided on its content. */
export const hintSchema = z.object({
  kind: z.enum(WATCHED_KINDS),
  namespace: nameSchema,
  name: nameSchema,
  uid: z.string().max(64).optional(),
  /** Lets hints about replicas be merged. */
  owner: ownerReferenceSchema.optional(),
});

/** How the object stood. It can put a look off or bring it forward, and decides nothing else. */
export interface HintedStatus {
  readonly fingerprint: string;
  readonly symptom: string;
  /** The most of any container in trouble. */
  readonly restarts: number;
  /** Whether its sender had already reported this object as troubled. */
  readonly isFollowUp: boolean;
}

export type Hint = z.infer<typeof hintSchema> & { readonly status?: HintedStatus };

/** These stamp their pods from one template. The pods of another owner may differ in the labels that group them. */
const TEMPLATE_OWNERS = new Set(['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'Job']);

/** Objects with the same source belong to the same top owner. */
export const sourceOf = ({ kind, uid = '', owner }: Pick<Hint, 'kind' | 'uid' | 'owner'>): string =>
  `${kind}/${owner?.uid ?? uid}`;

/** Hints with the same key lead to the same workload, so one of them is enough. */
export function hintKey({ kind, namespace, name, uid = '', owner }: Hint): string {
  const replica = kind === 'Pod' && owner !== undefined && owner.uid !== '' && TEMPLATE_OWNERS.has(owner.kind);
  return (replica ? [owner.kind, namespace, owner.name, owner.uid] : [kind, namespace, name, uid]).join('/');
}

/** Hints with the same key also tell the same, so none hides another's news. */
export function newsKey(hint: Hint): string {
  const { status } = hint;
  return status?.isFollowUp ? `${hintKey(hint)}/${status.fingerprint}/${status.restarts}` : hintKey(hint);
}

import * as z from 'zod';
import { instantOf } from '../time.ts';
import { count, flag, listOf, text, textMap, texts } from './lenient.ts';

export const ownerReferenceSchema = z.object({
  apiVersion: z.string().catch('v1'),
  kind: z.string(),
  name: z.string(),
  uid: z.string().catch(''),
  controller: flag,
});
export type OwnerReference = z.infer<typeof ownerReferenceSchema>;

export const metadataSchema = z.looseObject({
  name: z.string(),
  namespace: z.string().catch(''),
  uid: z.string().catch(''),
  resourceVersion: text,
  generation: count,
  creationTimestamp: text,
  deletionTimestamp: text,
  deletionGracePeriodSeconds: count,
  labels: textMap,
  annotations: textMap,
  finalizers: texts,
  ownerReferences: listOf(ownerReferenceSchema),
});

export const objectSchema = z.looseObject({ apiVersion: text, kind: text, metadata: metadataSchema });
export type KubeObject = z.infer<typeof objectSchema>;

export const conditionSchema = z.looseObject({
  type: z.string(),
  status: text,
  reason: text,
  message: text,
  lastTransitionTime: text,
  lastUpdateTime: text,
});
export type Condition = z.infer<typeof conditionSchema>;

/** One particular object: a later one of the same name has another UID. */
export const objectRefSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
  uid: z.string(),
});
export type ObjectRef = z.infer<typeof objectRefSchema>;

/** The controlling owner, or else the first. */
export function ownerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller) ?? metadata.ownerReferences?.[0];
}

/** By name, as pasted text has no UIDs. */
export const isChildOf = ({ kind, metadata }: KubeObject, child: KubeObject): boolean =>
  ownerOf(child)?.kind === kind && ownerOf(child)?.name === metadata.name;

export function conditionOf(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

/** Readers fill in `apiVersion` and `kind`, which the API server leaves out of a list's items. */
export function refOf({ apiVersion = '', kind = '', metadata }: KubeObject): ObjectRef {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid };
}

export const createdAt = ({ metadata }: KubeObject): number => instantOf(metadata.creationTimestamp) ?? 0;

export const kindAndName = ({ kind, name }: { kind: string; name: string }): string => `${kind}/${name}`;

export const NAMESPACE_NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

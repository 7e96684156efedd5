import * as z from 'zod';
import type { KubeObject } from './meta.ts';

const templateSchema = z.looseObject({
  metadata: z.looseObject({ labels: z.record(z.string(), z.string()).default({}) }),
});
const holderSchema = z.object({ spec: z.object({ template: templateSchema }) });

/** The pod template that a ReplicaSet or a ControllerRevision holds. */
export const templateIn = (revision: KubeObject | undefined): z.infer<typeof templateSchema> | undefined =>
  holderSchema.safeParse(revision?.kind === 'ControllerRevision' ? revision.data : revision).data?.spec.template;

const REVISION_LABELS = ['pod-template-hash', 'controller-revision-hash', 'rollouts-pod-template-hash'];

export const revisionLabelOf = ({ metadata }: KubeObject): string | undefined =>
  REVISION_LABELS.map((label) => metadata.labels?.[label]).find((hash) => hash !== undefined);

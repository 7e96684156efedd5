import { ANNOTATIONS } from '../../model/annotations.ts';
import { templateOf } from '../../model/kubernetes/controller.ts';
import { managersOf } from '../../model/kubernetes/managed-fields.ts';
import { type KubeObject, ownerOf } from '../../model/kubernetes/meta.ts';
import type { Member } from '../../model/view.ts';

/** The controller copies a Deployment's annotations to its ReplicaSet, and leaves them there when they are removed. */
function withoutCopiedAnnotations(replicaSet: KubeObject): KubeObject {
  const { metadata } = replicaSet;
  const managers = managersOf(replicaSet);
  const isCopy = (key: string): boolean => {
    const writers = managers.filter(({ annotations }) => annotations.includes(key));
    return writers.length > 0 && writers.every(({ name }) => name === 'kube-controller-manager');
  };
  const annotations = Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => !isCopy(key)));
  return { ...replicaSet, metadata: { ...metadata, annotations } };
}

/** An opt-out that its pods would bear holds for a Job or a controller whose pods are not there to bear it. */
function withTemplateOptOut(object: KubeObject): KubeObject[] {
  const value = object.kind === 'Pod' ? undefined : templateOf(object)?.metadata?.annotations?.[ANNOTATIONS.ignore];
  if (value === undefined) return [object];
  return [{ ...object, metadata: { ...object.metadata, annotations: { [ANNOTATIONS.ignore]: value } } }, object];
}

/** The member and its owners, nearest first, as they count for podmedic's annotations. */
export function annotatedChainOf({ object, owners }: Pick<Member, 'object' | 'owners'>): KubeObject[] {
  const readable = owners.flatMap((owner) => owner.object ?? []);
  const isUnderDeployment = (owner: KubeObject): boolean =>
    readable.some(({ kind, metadata }) => kind === 'Deployment' && metadata.uid === ownerOf(owner)?.uid);
  return [
    ...withTemplateOptOut(object),
    ...readable.map((owner) => (isUnderDeployment(owner) ? withoutCopiedAnnotations(owner) : owner)),
  ];
}

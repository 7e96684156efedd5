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

/** The member and its owners, nearest first, as they count for podmedic's annotations. */
export function annotatedChainOf({ object, owners }: Pick<Member, 'object' | 'owners'>): KubeObject[] {
  const readable = owners.flatMap((owner) => owner.object ?? []);
  const isUnderDeployment = (owner: KubeObject): boolean =>
    readable.some(({ kind, metadata }) => kind === 'Deployment' && metadata.uid === ownerOf(owner)?.uid);
  return [object, ...readable.map((owner) => (isUnderDeployment(owner) ? withoutCopiedAnnotations(owner) : owner))];
}

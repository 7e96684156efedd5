// Kubernetes does not link a pod to the one that replaces it. A replacement is known by being newer than every pod
// that existed at the time of the action, which compares the cluster's clock only with itself.
import type { Attempt } from '../model/incident.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { createdAt, ownerOf } from '../model/kubernetes/meta.ts';
import { isLive, type Member, type WorkloadView } from '../model/view.ts';

type Replacement = NonNullable<Attempt['replacement']>;

const shortUid = ({ ref }: Member): string => ref.uid.slice(-12);

export function podsFromNowOn({ members }: WorkloadView): Replacement {
  const after = members.reduce((newest, member) => Math.max(newest, createdAt(member.object)), 0);
  return { after, known: members.filter((member) => createdAt(member.object) === after).map(shortUid) };
}

/** Whether removing the pod makes a controller create another. */
export function wouldBeReplaced({ pod, owners: [owner] }: Member): boolean {
  if (!pod || !owner || !ownerOf(pod)?.controller) return false;
  const kind = builtInKind(owner.ref);
  // A custom controller, such as a workflow engine, takes the loss of a run-once pod as that step's failure.
  if (kind === undefined) return (pod.spec?.restartPolicy ?? 'Always') === 'Always';
  return kind !== 'Pod' && kind !== 'Node';
}

/** Undefined where removing the pod only clears it away. */
export function replacementFor(member: Member, view: WorkloadView): Replacement | undefined {
  if (!isLive(member) || !wouldBeReplaced(member)) return undefined;
  const newer = podsFromNowOn(view);
  const kind = member.owners[0]?.ref.kind;
  if (kind === 'StatefulSet') return { ...newer, name: member.ref.name };
  const node = member.pod.spec?.nodeName;
  return kind === 'DaemonSet' && node !== undefined ? { ...newer, node } : { ...newer, revision: member.revision };
}

export function couldReplace(member: Member, { after, known, name, node, revision }: Replacement): boolean {
  const created = createdAt(member.object);
  return (
    member.pod !== undefined &&
    (created > after || (created === after && !known.includes(shortUid(member)))) &&
    (name === undefined || name === member.ref.name) &&
    (node === undefined || node === member.pod.spec?.nodeName) &&
    (revision === undefined || revision === member.revision)
  );
}

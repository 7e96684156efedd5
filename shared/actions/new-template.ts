// What the actions that give a workload another pod template have in common.
import type { Controller } from '../model/kubernetes/controller.ts';
import { type ObjectRef, refOf } from '../model/kubernetes/meta.ts';
import { isReady, type Pod } from '../model/kubernetes/pod.ts';
import { hasCaughtUp } from '../model/kubernetes/rollout.ts';
import { isTroubled, type Member, type WorkloadView } from '../model/view.ts';
import type { Moment, Next } from './action.ts';
import { disownTarget } from './field-ownership.ts';

const MOST_PODS_DELETED = 100;

/**
 * A StatefulSet waits for its stuck pod to become Ready before it replaces it, even with a new template. With
 * `OnDelete`, neither it nor a DaemonSet replaces any pod.
 */
function podsToDelete({ top, members, currentRevision }: WorkloadView): Member[] {
  const leavesThem = top?.kind === 'StatefulSet' || top?.spec?.updateStrategy?.type === 'OnDelete';
  return members.filter((member) => leavesThem && member.revision === currentRevision && isTroubled(member));
}

export const refsToDelete = (view: WorkloadView): ObjectRef[] =>
  podsToDelete(view)
    .slice(0, MOST_PODS_DELETED)
    .map(({ ref }) => ref);

/** A rolling update goes at the pace that the team has set for it. These go all at once. */
export const podsStoppedTogether = (view: WorkloadView): readonly Member[] =>
  view.top?.spec?.strategy?.type === 'Recreate' ? view.members : podsToDelete(view);

/** The steps after the patch: the stuck pods among the attempt's `related` go, while the template is still ours. */
export function clearStuckPods(moment: Moment, isStillOurs: (owner: Controller) => boolean): Next {
  const { attempt, live } = moment;
  const owner: Controller | undefined = live(attempt.target);
  const pods: Pod[] = attempt.related.filter(({ kind }) => kind === 'Pod').flatMap((ref) => live(ref) ?? []);
  // A pod that has turned Ready is not stuck any more.
  const stuck = pods.filter((pod) => pod.metadata.deletionTimestamp === undefined && !isReady(pod));
  if (!owner || stuck.length === 0) return disownTarget(moment);
  // Until its controller has seen the patch, it would make the pod again from the bad template.
  if (!hasCaughtUp(owner)) return 'wait';
  if (!isStillOurs(owner)) return disownTarget(moment);
  return { writes: stuck.map((pod) => ({ verb: 'delete', target: refOf(pod), force: false })) };
}

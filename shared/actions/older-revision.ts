// Which revision a workload could return to. The guards ask this before an action does.
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { hasSettled } from '../model/settled.ts';
import { isLive, isTroubled, type Revision, type WorkloadView } from '../model/view.ts';
import type { Situation } from './action.ts';

export const canRollBack = ({ top }: WorkloadView): boolean =>
  ['Deployment', 'StatefulSet', 'DaemonSet'].includes((top && builtInKind(top)) ?? '');

export const hasSettledPod = ({ view, patient, now }: Situation, hash: string | undefined): boolean =>
  view.members.some((member) => member.revision === hash && hasSettled(member, patient.policy.limits.settle, now));

/** The newest older revision that has settled pods now, or was seen to have and is not failing now. */
export function healthyRevision(situation: Situation): Revision | undefined {
  const { view, seenHealthy } = situation;
  const isFailing = (hash: string): boolean =>
    view.members.some((member) => member.revision === hash && isLive(member) && isTroubled(member));
  return view.revisions.find(
    ({ hash }) =>
      hash !== view.currentRevision && (hasSettledPod(situation, hash) || (seenHealthy.has(hash) && !isFailing(hash))),
  );
}

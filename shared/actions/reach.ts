import { isLive, jobOf, type Member, type WorkloadView } from '../model/view.ts';
import type { Action } from './action.ts';

/** The running and waiting pods that an action would stop, or have replaced. */
export function podsReached({ reach }: Action, patient: Member, { members }: WorkloadView): Member[] {
  const job = jobOf(patient)?.metadata.uid;
  const isReached = ({ ref, owners: [owner] }: Member): boolean => {
    if (reach === 'pod') return ref.uid === patient.ref.uid;
    if (reach === 'job') return job !== undefined && owner?.ref.uid === job;
    return reach === 'rollout' || reach === 'every-pod';
  };
  return members.filter((member) => isLive(member) && isReached(member));
}

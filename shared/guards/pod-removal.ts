import { wouldBeReplaced } from '../actions/replacement.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { isFinished, isReady } from '../model/kubernetes/pod.ts';
import { instantOf } from '../model/time.ts';
import { isWell, nodeIsDeleted } from '../model/view.ts';
import type { Guard, GuardInput } from './guard.ts';

/** Whether the step would remove a pod that may still be doing something. */
function removesRunningPod({ action, patient, now }: GuardInput): boolean {
  const { pod } = patient;
  if (action.kind !== 'remove' || !pod) return false;
  const pastDeletion = (instantOf(pod.metadata.deletionTimestamp) ?? Infinity) <= now;
  return !isFinished(pod) && !pastDeletion && !nodeIsDeleted(patient);
}

const hasJob = ({ patient: { owners } }: GuardInput): boolean => builtInKind(owners[0]?.ref ?? {}) === 'Job';

export const barePod: Guard = (input) =>
  removesRunningPod(input) && !wouldBeReplaced(input.patient)
    ? { code: 'bare-pod', reason: `no controller would replace ${input.patient.ref.name}` }
    : undefined;

export const jobPod: Guard = (input) =>
  removesRunningPod(input) && hasJob(input)
    ? { code: 'job-pod', reason: `its Job would run the work of ${input.patient.ref.name} again; use fail-job` }
    : undefined;

export const readyPod: Guard = (input) => {
  const { patient, view, action } = input;
  // Where every pod is stopped, one bad replica must not take the working ones with it.
  const ready =
    action.reach === 'every-pod'
      ? view.members.find(isWell)
      : [patient].find(({ pod }) => removesRunningPod(input) && pod && isReady(pod));
  return ready && { code: 'ready-pod', reason: `${ready.ref.name} is Ready right now` };
};

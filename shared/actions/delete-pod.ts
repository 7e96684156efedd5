import { type Condition, kindAndName } from '../model/kubernetes/meta.ts';
import { isFinished, isTrackedByJob } from '../model/kubernetes/pod.ts';
import { iso } from '../model/time.ts';
import { jobOf } from '../model/view.ts';
import { anyRefusal, type Behaviour, type Moment, notApplicable } from './action.ts';
import { removal } from './removal.ts';
import { replacementFor } from './replacement.ts';

/**
 * A Job's finalizer holds its pod until the pod has finished, which a lost kubelet will never report. The pod garbage
 * collector fails such a pod once its Node is deleted; this does the same for one that has been force-deleted.
 */
function keepsItsJobWaiting({ attempt, live }: Moment): boolean {
  const pod = live(attempt.target);
  const isAwaited = pod !== undefined && isTrackedByJob(pod) && !isFinished(pod);
  return attempt.force === true && attempt.cause === 'node-lost' && isAwaited;
}

/** By this a Job's `podFailurePolicy` tells a lost node from a failure of the work, and does not count it. */
const disruptedAt = (now: number): Condition => ({
  type: 'DisruptionTarget',
  status: 'True',
  reason: 'DeletionByPodmedic',
  message: 'podmedic: the node of this pod is lost',
  lastTransitionTime: iso(now),
});

export const deletePod: Behaviour = {
  ...removal,

  plan({ patient, view, step: { force } }) {
    if (!patient.pod)
      return notApplicable(
        `${kindAndName(patient.ref)} is no pod, so there is none to delete${jobOf(patient) ? '; use fail-job' : ''}`,
      );
    if (patient.pod.metadata.deletionTimestamp !== undefined && !force) {
      return notApplicable(`${patient.ref.name} is already being deleted; only "force: true" would add anything`);
    }
    return {
      target: patient.ref,
      description: `${force ? 'force-delete' : 'delete'} ${kindAndName(patient.ref)}`,
      force,
      replacement: replacementFor(patient, view),
    };
  },

  begun({ attempt, live }) {
    const metadata = live(attempt.target)?.metadata;
    if (!metadata) return true;
    return metadata.deletionTimestamp !== undefined && (!attempt.force || metadata.deletionGracePeriodSeconds === 0);
  },

  next(moment, begun) {
    const { target, force = false } = moment.attempt;
    const last = !keepsItsJobWaiting(moment);
    if (!begun) return { writes: [{ verb: 'delete', target, force }], last };
    if (last) return 'done';
    const body = { status: { phase: 'Failed', conditions: [disruptedAt(moment.now)] } };
    return {
      writes: [{ verb: 'patch', target, subresource: 'status', type: 'strategic', body }],
      last: true,
      tolerates: anyRefusal,
    };
  },
};

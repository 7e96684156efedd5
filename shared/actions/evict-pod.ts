import { kindAndName } from '../model/kubernetes/meta.ts';
import { jobOf } from '../model/view.ts';
import { type Behaviour, notApplicable } from './action.ts';
import { deletePod } from './delete-pod.ts';
import { removal } from './removal.ts';
import { replacementFor } from './replacement.ts';

/** A delete that honours PodDisruptionBudgets. */
export const evictPod: Behaviour = {
  ...removal,

  plan({ patient, view }) {
    if (!patient.pod)
      return notApplicable(
        `${kindAndName(patient.ref)} is no pod, so there is none to evict${jobOf(patient) ? '; use fail-job' : ''}`,
      );
    if (patient.pod.metadata.deletionTimestamp !== undefined) {
      return notApplicable(`${patient.ref.name} is already being deleted; use delete-pod with "force: true"`);
    }
    return {
      target: patient.ref,
      description: `evict ${kindAndName(patient.ref)}`,
      replacement: replacementFor(patient, view),
    };
  },

  begun: (moment) => deletePod.begun(moment),

  next: ({ attempt: { target } }, begun) => (begun ? 'done' : { writes: [{ verb: 'evict', target }], last: true }),
};

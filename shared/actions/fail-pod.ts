import { builtInKind } from '../model/kubernetes/kinds.ts';
import { kindAndName } from '../model/kubernetes/meta.ts';
import { isFinished } from '../model/kubernetes/pod.ts';
import { type Behaviour, notApplicable } from './action.ts';
import { requestsOf } from './requests.ts';
import { bearsEvidence, judgeFailing, nothingToFail, startedWorkAt, stopPod } from './stop-pod.ts';

/** Fails and keeps a batch pod that no Job owns. */
export const failPod: Behaviour = {
  interrupts: ({ patient }) => [patient],
  destroys: () => undefined,

  plan({ patient }) {
    const [owner] = patient.owners;
    const ownerKind = owner && builtInKind(owner.ref);
    if (!patient.pod || ownerKind === 'Job') {
      return notApplicable('a Job would run a failed pod again; use fail-job');
    }
    if (owner && ownerKind !== undefined && ownerKind !== 'Pod') {
      return notApplicable(`${kindAndName(owner.ref)} would replace a failed pod without end; use delete-pod`);
    }
    return (
      nothingToFail(patient) ?? {
        target: patient.ref,
        description: `fail and keep ${kindAndName(patient.ref)}`,
        freed: requestsOf([patient]),
      }
    );
  },

  begun(moment) {
    const pod = moment.live(moment.attempt.target);
    return pod !== undefined && bearsEvidence(pod, moment);
  },

  next(moment, begun) {
    const pod = moment.live(moment.attempt.target);
    if (!pod || isFinished(pod)) return begun ? 'done' : 'abandon';
    if (startedWorkAt(pod, moment) !== undefined) return 'abandon';
    const write = stopPod(pod, moment);
    return write ? { writes: [write] } : 'wait';
  },

  takeBack: () => [],
  judge: judgeFailing,
  undo: null,
};

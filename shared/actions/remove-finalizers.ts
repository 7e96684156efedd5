import { kindAndName } from '../model/kubernetes/meta.ts';
import { type Behaviour, type Moment, notApplicable } from './action.ts';
import { judgeRemoval } from './removal.ts';

const stillHeld = ({ attempt, live }: Moment): boolean =>
  live(attempt.target)?.metadata.finalizers?.some((name) => attempt.finalizers?.includes(name)) ?? false;

export const removeFinalizers: Behaviour = {
  // The pod is past its grace period. Whoever names a finalizer in a policy waives the clean-up that it stands for.
  interrupts: () => [],
  destroys: () => undefined,

  plan({ patient, step }) {
    const { deletionTimestamp, finalizers: present = [] } = patient.object.metadata;
    if (!patient.pod || deletionTimestamp === undefined) {
      return notApplicable(`${kindAndName(patient.ref)} is not a pod that is being deleted`);
    }
    const finalizers = present.filter((name) => step.finalizers.includes(name));
    if (finalizers.length === 0) {
      const holders = present.length > 0 ? `it is held by ${present.join(', ')}` : 'it has none at all';
      return notApplicable(`${patient.ref.name} has no finalizer that the policy names; ${holders}`);
    }
    return {
      target: patient.ref,
      description: `remove the finalizer ${finalizers.join(', ')} from ${kindAndName(patient.ref)}`,
      finalizers,
    };
  },

  begun: (moment) => !stillHeld(moment),

  next(moment, begun) {
    if (!stillHeld(moment)) return begun ? 'done' : 'abandon';
    const { target, finalizers } = moment.attempt;
    // Removes by value, so a finalizer that is added or removed meanwhile is left as it is.
    const body = { metadata: { '$deleteFromPrimitiveList/finalizers': finalizers } };
    return { writes: [{ verb: 'patch', target, type: 'strategic', body }], last: true };
  },

  takeBack: () => [],
  judge: judgeRemoval,
  undo: null,
};

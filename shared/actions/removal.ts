// What the actions that take one pod away have in common.
import { isBatch } from '../diagnosis/containers.ts';
import { deletesClaimsWhenScaled, isSurplus } from '../model/kubernetes/stateful-set.ts';
import { settlesAt } from '../model/settled.ts';
import { isLive, isTroubled, statefulSetOf } from '../model/view.ts';
import { type Behaviour, helped, type Judge } from './action.ts';
import { wouldBeReplaced } from './replacement.ts';

/** A pod that is restarted is judged by its replacement. One that is only cleared away has to be gone. */
export const judgeRemoval: Judge = {
  promisesCure: ({ replacement }) => replacement !== undefined,

  relapse: ({ attempt: { replacement }, due }) => due.filter(isLive).find(({ ref }) => ref.uid === replacement?.uid),

  verdict({ attempt: { target, replacement, startedAt }, view, settle, now }) {
    if (replacement) {
      const successor = view.members.find(({ ref }) => ref.uid === replacement.uid);
      const settles = successor && settlesAt(successor, settle);
      if (!successor || settles === undefined) return undefined;
      return settles <= now ? helped(`${successor.ref.name} has settled`) : 'settling';
    }
    const remains = view.members.find(({ ref }) => ref.uid === target.uid);
    if (!remains) return helped(`${target.name} is gone`);
    const isOverdue = isTroubled(remains) && now - Date.parse(startedAt) >= settle;
    return isOverdue ? { state: 'failed', why: `${target.name} is still there` } : undefined;
  },
};

export const removal: Omit<Behaviour, 'plan' | 'begun' | 'next'> = {
  takeBack: () => [],
  judge: judgeRemoval,
  undo: null,

  // A service goes on in its replacement. Batch work would start from the beginning.
  interrupts: ({ patient }) => (patient.pod && wouldBeReplaced(patient) && !isBatch(patient.pod) ? [] : [patient]),

  destroys({ patient }) {
    const set = statefulSetOf(patient);
    const { name } = patient.ref;
    return set && isLive(patient) && deletesClaimsWhenScaled(set) && isSurplus(set, name)
      ? `the volume claims of ${name}, which its StatefulSet has been scaled down past with "whenScaled: Delete"`
      : undefined;
  },
};

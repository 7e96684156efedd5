import { listed } from '../model/input/wording.ts';
import type { Controller } from '../model/kubernetes/controller.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { kindAndName, refOf } from '../model/kubernetes/meta.ts';
import { REPLICATED_KINDS } from '../model/kubernetes/rollout.ts';
import { deletesClaimsWhenScaled } from '../model/kubernetes/stateful-set.ts';
import { isLive, isWell } from '../model/view.ts';
import { anyRefusal, type Behaviour, helped, type Moment, notApplicable } from './action.ts';
import { bearsChangeNote, changeNote, isAsDecided, NO_CHANGE_NOTE } from './change-note.ts';
import { couldReplace, podsFromNowOn } from './replacement.ts';
import { requestsOf } from './requests.ts';

function isAtZero({ attempt, live }: Moment): boolean {
  const target: Controller | undefined = live(attempt.target);
  return target?.spec?.replicas === 0;
}

export const scaleToZero: Behaviour = {
  // Replicas that are wholly well have a guard of their own, which can be lifted apart from this one.
  interrupts: ({ view }) => view.members.filter((member) => !isWell(member)),

  destroys: ({ view: { top, scope } }) =>
    top && deletesClaimsWhenScaled(top)
      ? `the volume claims of ${kindAndName(scope)}, which has "whenScaled: Delete"`
      : undefined,

  plan({ view }) {
    const { top, scope } = view;
    if (!top || !REPLICATED_KINDS.includes(builtInKind(top) ?? '')) {
      return notApplicable(`${kindAndName(scope)} is not a ${listed(REPLICATED_KINDS)}, so it cannot be scaled`);
    }
    const from = top.spec?.replicas ?? 1;
    if (from === 0) return notApplicable(`${kindAndName(scope)} is already scaled to zero`);
    return {
      target: refOf(top),
      description: `scale ${kindAndName(scope)} from ${from} to 0`,
      generation: top.metadata.generation,
      change: { field: 'replicas', from, to: 0 },
      replacement: podsFromNowOn(view),
      freed: requestsOf(view.members),
    };
  },

  begun: (moment) => isAtZero(moment) || bearsChangeNote(moment),

  next(moment, begun) {
    const { target } = moment.attempt;
    const patch = { verb: 'patch', target, type: 'merge' } as const;
    if (!begun) {
      if (!isAsDecided(moment)) return 'abandon';
      const resourceVersion = moment.live(target)?.metadata.resourceVersion;
      return { writes: [{ ...patch, subresource: 'scale', body: { spec: { replicas: 0 } }, resourceVersion }] };
    }
    if (bearsChangeNote(moment)) return 'done';
    // /status takes annotations, so scaling needs no right with which the pod template could be changed.
    const writes = [{ ...patch, subresource: 'status', body: { metadata: changeNote(moment) } } as const];
    return { writes, last: true, tolerates: anyRefusal };
  },

  takeBack: () => [],

  judge: {
    promisesCure: () => true,
    relapse: ({ attempt: { replacement }, due }) =>
      replacement && due.filter(isLive).find((patient) => couldReplace(patient, replacement)),
    verdict: ({ view }) => (view.members.some(isLive) ? undefined : helped('no pod is left running')),
  },

  undo: {
    describe: ({ target, change }) => `scale ${kindAndName(target)} back to ${String(change?.from)}`,
    stands: (_, { top }) => !top || top.spec?.replicas === 0,
    write({ target, change }, { top }) {
      if (top?.spec?.replicas !== 0) return `it has been scaled to ${top?.spec?.replicas ?? 'another size'} since`;
      const body = { metadata: NO_CHANGE_NOTE, spec: { replicas: change?.from } };
      return { verb: 'patch', target, type: 'merge', body, resourceVersion: top.metadata.resourceVersion };
    },
  },
};

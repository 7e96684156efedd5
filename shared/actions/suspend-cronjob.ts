import { builtInKind } from '../model/kubernetes/kinds.ts';
import { kindAndName, refOf } from '../model/kubernetes/meta.ts';
import { type Behaviour, helped, notApplicable } from './action.ts';
import { bearsChangeNote, changeNote, isAsDecided, NO_CHANGE_NOTE } from './change-note.ts';
import { disownTarget } from './field-ownership.ts';

export const suspendCronjob: Behaviour = {
  // It stops no pod. But while a run does its work, so may the runs that it would keep from starting.
  interrupts: ({ view }) => view.members,
  destroys: () => undefined,

  plan({ view: { top, scope } }) {
    if (!top || builtInKind(top) !== 'CronJob') return notApplicable(`${kindAndName(scope)} is not a CronJob`);
    if (top.spec?.suspend) {
      return notApplicable(
        `${kindAndName(scope)} is suspended; a fail-job step before this one would end its stuck run`,
      );
    }
    return {
      target: refOf(top),
      description: `suspend ${kindAndName(scope)}`,
      generation: top.metadata.generation,
      change: { field: 'suspend', from: false, to: true },
    };
  },

  begun: bearsChangeNote,

  next(moment, begun) {
    if (begun) return disownTarget(moment);
    if (!isAsDecided(moment)) return 'abandon';
    const { target } = moment.attempt;
    const body = { metadata: changeNote(moment), spec: { suspend: true } };
    const resourceVersion = moment.live(target)?.metadata.resourceVersion;
    return { writes: [{ verb: 'patch', target, type: 'merge', body, resourceVersion }] };
  },

  takeBack: () => [],

  judge: {
    promisesCure: () => true,
    relapse: ({ view, due }) => (view.top?.spec?.suspend ? undefined : due[0]),
    verdict: () => helped('no more runs will start'),
  },

  undo: {
    describe: ({ target }) => `resume ${kindAndName(target)}`,
    stands: (_, { top }) => !top || top.spec?.suspend === true,
    write({ target }, { top }) {
      if (!top?.spec?.suspend) return 'it has been resumed since';
      const body = { metadata: NO_CHANGE_NOTE, spec: { suspend: false } };
      return { verb: 'patch', target, type: 'merge', body, resourceVersion: top.metadata.resourceVersion };
    },
  },
};

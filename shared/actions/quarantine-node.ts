// The taint is the Node's incident. Its stuck pods are replaced in their own workloads' incidents, under their guards.
import { kindAndName, refOf } from '../model/kubernetes/meta.ts';
import type { KubeNode } from '../model/kubernetes/node.ts';
import type { Write } from '../model/ports/cluster.ts';
import { isNodeScope, isQuarantined, QUARANTINE } from '../model/quarantine.ts';
import { formatDuration, instantOf, iso } from '../model/time.ts';
import { type Behaviour, helped, type Moment, notApplicable } from './action.ts';
import { bearsChangeNote, changeNote, NO_CHANGE_NOTE } from './change-note.ts';
import { disownTarget } from './field-ownership.ts';

function setTaint(node: KubeNode, isOn: boolean, metadata: object): Write {
  const others = (node.spec?.taints ?? []).filter(({ key }) => key !== QUARANTINE.key);
  const body = { metadata, spec: { taints: isOn ? [...others, QUARANTINE] : others } };
  // The list is replaced whole, so it must not land on one that somebody has added to.
  return { verb: 'patch', target: refOf(node), type: 'merge', body, resourceVersion: node.metadata.resourceVersion };
}

const hasLanded = (moment: Moment): boolean =>
  moment.attempt.sequelTo ? !isQuarantined(moment.live(moment.attempt.target)) : bearsChangeNote(moment);

export const quarantineNode: Behaviour = {
  interrupts: () => [],
  destroys: () => undefined,
  forEachPod: 'delete-pod',

  plan({ view: { top, scope }, patient, step, now }) {
    if (!top || !isNodeScope(scope)) {
      return notApplicable(`nothing shows that the node of ${patient.ref.name} is bad; match "remedy: other-node"`);
    }
    if (isQuarantined(top))
      return { code: 'verifying', reason: `${scope.name} is in quarantine, and its stuck pods are yet to go` };
    return {
      target: refOf(top),
      description: `quarantine ${kindAndName(scope)} for ${formatDuration(step.lasts)}`,
      change: { field: 'quarantine', from: false, to: true },
      until: iso(now + step.lasts),
    };
  },

  begun: hasLanded,

  next(moment) {
    const { target, sequelTo } = moment.attempt;
    const node = moment.live(target);
    if (!node) return 'abandon';
    if (hasLanded(moment)) return disownTarget(moment);
    return { writes: [sequelTo ? setTaint(node, false, NO_CHANGE_NOTE) : setTaint(node, true, changeNote(moment))] };
  },

  takeBack: () => [],

  judge: {
    promisesCure: () => false,
    relapse: () => undefined,
    verdict: ({ view }) => (view.members.length === 0 ? helped('no pod that could move is stuck on it') : undefined),
  },

  sequels: ({ attempt: { id, target, until }, now }) =>
    now < (instantOf(until) ?? 0)
      ? []
      : [
          {
            target,
            description: `end the quarantine of ${kindAndName(target)}, as its time is up`,
            sequelTo: { attempt: id, reverses: true },
          },
        ],

  undo: {
    describe: ({ target }) => `end the quarantine of ${kindAndName(target)}`,
    stands: (_, { top }) => !top || isQuarantined(top),
    write: (_, { top }) =>
      top && isQuarantined(top) ? setTaint(top, false, NO_CHANGE_NOTE) : 'its taint has been removed since',
  },
};

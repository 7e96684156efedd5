import { describeBroughtBack, fieldsBroughtBack } from '../diagnosis/template-diff.ts';
import type { Attempt } from '../model/incident.ts';
import type { Controller } from '../model/kubernetes/controller.ts';
import { kindAndName, type KubeObject, refOf } from '../model/kubernetes/meta.ts';
import { templateIn } from '../model/kubernetes/revision.ts';
import { hasCaughtUp, podsWanted } from '../model/kubernetes/rollout.ts';
import type { Write } from '../model/ports/cluster.ts';
import { hasSettled } from '../model/settled.ts';
import { isLive } from '../model/view.ts';
import { type Behaviour, helped, notApplicable } from './action.ts';
import { bearsChangeNote, changeNote, isAsDecided, NO_CHANGE_NOTE } from './change-note.ts';
import { clearStuckPods, podsStoppedTogether, refsToDelete } from './new-template.ts';
import { canRollBack, healthyRevision } from './older-revision.ts';

/** Puts back, whole, the template that a ReplicaSet or ControllerRevision holds. */
function restore(owner: KubeObject, revision: KubeObject | undefined, metadata: object): Write | undefined {
  const template = templateIn(revision);
  if (!template) return undefined;
  const { 'pod-template-hash': hash, ...labels } = template.metadata.labels;
  return {
    verb: 'patch',
    target: refOf(owner),
    type: 'strategic',
    body: {
      metadata,
      spec: { template: { ...template, metadata: { ...template.metadata, labels }, $patch: 'replace' } },
    },
    resourceVersion: owner.metadata.resourceVersion,
  };
}

/** A DaemonSet's status names no revision, so there any later edit counts as the team's next release. */
const isStillRolledBack = ({ kind, metadata, status }: Controller, { change, generation = 0 }: Attempt): boolean =>
  kind === 'StatefulSet' ? status?.updateRevision === change?.to : metadata.generation === generation + 1;

export const rollback: Behaviour = {
  interrupts({ view }) {
    const working = podsStoppedTogether(view).filter(({ work }) => work?.stage === 'serving');
    return working.length > 1 ? working : [];
  },

  destroys: ({ view: { top, scope } }) =>
    top?.spec?.revisionHistoryLimit === 0
      ? `the newest pod template of ${kindAndName(scope)}, which has "revisionHistoryLimit: 0"`
      : undefined,

  plan(situation) {
    const { view } = situation;
    const { top, scope, currentRevision } = view;
    const to = healthyRevision(situation);
    if (!top || !canRollBack(view) || !to || currentRevision === undefined) {
      return notApplicable(`${kindAndName(scope)} is not a Deployment, StatefulSet or DaemonSet with a history`);
    }
    const broughtBack = describeBroughtBack(fieldsBroughtBack(top.spec?.template, to.template));
    return {
      target: refOf(top),
      description: `roll ${kindAndName(scope)} back to revision ${to.number}${broughtBack}`,
      generation: top.metadata.generation,
      change: { field: 'revision', from: currentRevision, to: to.hash },
      related: [to.ref, ...refsToDelete(view)],
    };
  },

  begun: bearsChangeNote,

  next(moment, begun) {
    const { attempt, live } = moment;
    const [revision] = attempt.related.map(live);
    const owner: Controller | undefined = live(attempt.target);
    if (!begun) {
      const write = owner && isAsDecided(moment) ? restore(owner, revision, changeNote(moment)) : undefined;
      return write ? { writes: [write] } : 'abandon';
    }
    return clearStuckPods(moment, (now) => isStillRolledBack(now, attempt));
  },

  takeBack: () => [],

  judge: {
    promisesCure: () => true,
    relapse: ({ attempt, due }) =>
      due.find((patient) => (isLive(patient) || !patient.pod) && patient.revision === attempt.change?.to),
    verdict({ attempt, view, settle, now }) {
      const live = view.members.filter(isLive);
      const isBack = live.every((member) => member.revision === attempt.change?.to && hasSettled(member, settle, now));
      // Where pods were refused, those that are there say nothing of the one that is not.
      const enough = attempt.cause === 'cannot-create-pods' ? (podsWanted(view.top) ?? 1) : 1;
      return live.length >= enough && isBack ? helped('every pod of the older revision has settled') : undefined;
    },
  },

  undo: {
    describe: ({ target }) => `restore the newer pod template of ${kindAndName(target)}`,
    stands({ change }, { top, currentRevision, revisions }) {
      if (!top || !hasCaughtUp(top) || revisions.length === 0) return true;
      return currentRevision === change?.to && revisions.some(({ hash }) => hash === change?.from);
    },
    write({ change }, { top, currentRevision }, replaced) {
      if (!top || !hasCaughtUp(top) || currentRevision !== change?.to) return 'its pod template has been changed since';
      if (top.spec?.paused) return 'its rollout has been paused since; resume it first';
      return restore(top, replaced, NO_CHANGE_NOTE) ?? 'the newer revision is no longer in its history';
    },
  },
};

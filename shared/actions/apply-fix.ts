// Each attempt holds all that the incident's fixes have changed so far, and one patch that takes it all back.
import { ANNOTATIONS } from '../model/annotations.ts';
import type { Hold } from '../model/hold.ts';
import { type Attempt, isInForce } from '../model/incident.ts';
import { listed } from '../model/input/wording.ts';
import type { Controller } from '../model/kubernetes/controller.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { isInManifest } from '../model/kubernetes/manifest.ts';
import { kindAndName, type KubeObject, refOf } from '../model/kubernetes/meta.ts';
import { hasSeenItsSpec } from '../model/kubernetes/rollout.ts';
import { startsInOrder } from '../model/kubernetes/stateful-set.ts';
import { applyPatch, inverseOf, isApplied, type Patch } from '../model/kubernetes/strategic-patch.ts';
import type { Write } from '../model/ports/cluster.ts';
import type { Fix } from '../model/remedy.ts';
import { hasSettled } from '../model/settled.ts';
import { isTroubled } from '../model/view.ts';
import { type Behaviour, type Moment, notApplicable, type Plan } from './action.ts';
import { bearsChangeNote, changeNote, isAsDecided } from './change-note.ts';
import { asClause, chosenFix, noFixListed } from './chosen-edit.ts';
import { judgeFix, podsMadeBy } from './judge-fix.ts';
import { clearStuckPods, podsStoppedTogether, refsToDelete } from './new-template.ts';

const KINDS_FIXED = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob'];

const noteOn = ({ metadata }: KubeObject): string | null => metadata.annotations?.[ANNOTATIONS.changed] ?? null;

function whyItWouldNotRollOut(top: Controller): Hold | undefined {
  if (top.spec?.paused) return { code: 'rollout-paused', reason: 'somebody has paused the rollout' };
  if (top.spec?.updateStrategy?.rollingUpdate?.partition) {
    return { code: 'rollout-paused', reason: 'somebody has partitioned the rollout' };
  }
  return hasSeenItsSpec(top)
    ? undefined
    : { code: 'rollout-under-way', reason: 'a newer revision is being rolled out' };
}

function buildOn(earlier: Attempt | undefined, fix: Fix, top: Controller): Pick<Plan, 'fix' | 'original'> {
  const steps = [
    ...(earlier?.original?.steps ?? []),
    { name: fix.name, summary: fix.summary, revert: inverseOf(fix.patch, top) },
  ];
  const patch = applyPatch(earlier?.fix?.patch, fix.patch);
  const asItWas = applyPatch(top, earlier?.original?.patch ?? {});
  return {
    fix: { name: fix.name, summary: steps.map(({ summary }) => summary).join(' '), patch },
    original: {
      patch: inverseOf(patch, asItWas),
      note: earlier?.original ? earlier.original.note : noteOn(top),
      steps,
    },
  };
}

function patchOf(owner: KubeObject, patch: Patch | undefined, metadata: object): Write {
  const { resourceVersion } = owner.metadata;
  return { verb: 'patch', target: refOf(owner), type: 'strategic', body: { ...patch, metadata }, resourceVersion };
}

const putBack = (owner: KubeObject, { original }: Attempt): Write =>
  patchOf(owner, original?.patch, { annotations: { [ANNOTATIONS.changed]: original?.note ?? null } });

/** Removing the note is how a team that deploys with Helm 3 says that the fix is now its own. */
const isAdopted = ({ fix }: Attempt, top: Controller): boolean =>
  noteOn(top) === null || isInManifest(fix?.patch ?? {}, top);

const isFixed = ({ fix }: Attempt, top: Controller): boolean => isApplied(fix?.patch ?? {}, top);

function isPutBack({ attempt, live }: Moment): boolean {
  const owner = live(attempt.target);
  return owner !== undefined && isApplied(attempt.original?.patch ?? {}, owner);
}

export const applyFix: Behaviour = {
  // A Parallel StatefulSet stops a pod for its update although others are down, which could cost its quorum.
  interrupts({ view }) {
    const { top, members } = view;
    const isParallel =
      top?.kind === 'StatefulSet' && !startsInOrder(top) && top.spec?.updateStrategy?.type !== 'OnDelete';
    const stopped = isParallel && members.some(isTroubled) ? members : podsStoppedTogether(view);
    return stopped.length > 1 ? stopped.filter(({ work }) => work?.stage === 'serving') : [];
  },
  destroys: () => undefined,

  plan(situation) {
    const { view, incident } = situation;
    const { top, scope } = view;
    if (!top || !KINDS_FIXED.includes(builtInKind(top) ?? '')) {
      return notApplicable(`${kindAndName(scope)} is not a ${listed(KINDS_FIXED)}, so its template cannot be patched`);
    }
    const fix = whyItWouldNotRollOut(top) ?? chosenFix(situation, top) ?? noFixListed(situation);
    if ('code' in fix) return fix;
    if (isApplied(fix.patch, top)) return notApplicable(`the template of ${kindAndName(scope)} has that fix already`);
    const earlier = incident.attempts.findLast((attempt) => isInForce(attempt) && attempt.original);
    return {
      target: refOf(top),
      description: `patch ${kindAndName(scope)} to ${asClause(fix.summary)}`,
      generation: top.metadata.generation,
      change: { field: 'template', from: view.currentRevision ?? '', to: fix.name },
      related: refsToDelete(view),
      ...buildOn(earlier, fix, top),
    };
  },

  begun: (moment) => (moment.attempt.sequelTo ? isPutBack(moment) : bearsChangeNote(moment)),

  next(moment, begun) {
    const { attempt, live } = moment;
    const owner = live(attempt.target);
    const isDone = (now: Controller): boolean => (attempt.sequelTo ? isPutBack(moment) : isFixed(attempt, now));
    if (attempt.sequelTo ? isPutBack(moment) : begun) return clearStuckPods(moment, isDone);
    if (!owner || !isAsDecided(moment)) return 'abandon';
    return {
      writes: [attempt.sequelTo ? putBack(owner, attempt) : patchOf(owner, attempt.fix?.patch, changeNote(moment))],
    };
  },

  takeBack: () => [],
  judge: judgeFix,

  sequels({ attempt, view, isLastTry, settle, now }) {
    const { top, scope } = view;
    if (attempt.state !== 'failed' || !isLastTry || !top || !isFixed(attempt, top) || top.spec?.paused) return [];
    // Where some pods do well with the fix, the old template would take those down too.
    const made = podsMadeBy(attempt, view);
    if (made.some((pod) => hasSettled(pod, settle, now) || (pod.work?.stage === 'serving' && !isTroubled(pod))))
      return [];
    return [
      {
        target: attempt.target,
        description: `put back the pod template that ${kindAndName(scope)} had, as the fix did not help`,
        generation: top.metadata.generation,
        original: attempt.original,
        related: refsToDelete(view),
        sequelTo: { attempt: attempt.id, reverses: true },
      },
    ];
  },

  undo: {
    describe: ({ target }) => `take the fix out of ${kindAndName(target)}`,
    stands: (attempt, { top }) => !top || (isFixed(attempt, top) && !isAdopted(attempt, top)),
    write(attempt, { top }) {
      if (!top || !isFixed(attempt, top)) return 'those fields have been changed since';
      return isAdopted(attempt, top) ? 'the fix is in its manifest now; change it there' : putBack(top, attempt);
    },
  },
};

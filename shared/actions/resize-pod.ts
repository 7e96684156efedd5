// Status shows a new limit whether or not it is in force, so a resize is judged by what the pod then does.
import { lastExitOf, type PodContainer, timeOf } from '../diagnosis/containers.ts';
import { memoryEdit } from '../diagnosis/edits.ts';
import { containerNamed, fitToTemplate, fixFor, podOfTemplate } from '../diagnosis/template-fix.ts';
import { type Attempt, isInForce, isPending } from '../model/incident.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { conditionOf, kindAndName } from '../model/kubernetes/meta.ts';
import { isActive, type Pod } from '../model/kubernetes/pod.ts';
import { formatQuantity } from '../model/kubernetes/quantity.ts';
import { podsWanted } from '../model/kubernetes/rollout.ts';
import type { Sizing } from '../model/remedy.ts';
import { settlesAt } from '../model/settled.ts';
import { instantOf, SECOND } from '../model/time.ts';
import { isLive, isTroubled, type Member, type WorkloadView } from '../model/view.ts';
import { type Behaviour, helped, type Legacy, notApplicable, type Situation } from './action.ts';
import { chosenEdit, noFixListed } from './chosen-edit.ts';
import { containerOf, hasBegunToResize, limitAsked, nextResize, restartsToResize } from './resize-steps.ts';

const MOST_AT_ONCE = 10;

/** A kill that comes this soon after the last write was under way before it. */
const KUBELET_TAKES = 3 * SECOND;

const inUnits = (bytes: number): string => formatQuantity(bytes, 'memory');

function whyNotInPlace(pod: Pod, container: PodContainer, { list }: Sizing): string | undefined {
  if (list === 'pod') return 'its limit stands on the pod as a whole';
  if (container.role === 'init') return `${container.name} is an init container`;
  return isActive(pod) && pod.spec?.restartPolicy !== 'Never' ? undefined : 'its container will not run again';
}

function wasKilledSince(pod: Pod | undefined, { resize, actedAt }: Attempt): boolean {
  const container = containerOf(pod, resize?.container);
  const endedAt = container && timeOf(lastExitOf(container.status)?.finishedAt);
  return (endedAt ?? 0) > (instantOf(actedAt) ?? Infinity) + KUBELET_TAKES;
}

/** The status of a pod keeps its last kill for hours after a resize has ended them. */
const awaitedOn = ({ patient, incidents }: Situation): Attempt | undefined =>
  incidents
    .flatMap(({ attempts }) => attempts)
    .find(
      (attempt) =>
        attempt.resize &&
        attempt.actedAt &&
        attempt.target.uid === patient.ref.uid &&
        !wasKilledSince(patient.pod, attempt),
    );

const limitInTemplate = (name: string, { top }: WorkloadView): number =>
  limitAsked(containerNamed(name, podOfTemplate(top) ?? {}));

/** The pods that were made like the one that was cured, and lack its memory. */
function lacking({ resize, revision }: Attempt, { incident, view }: Pick<Legacy, 'incident' | 'view'>): Member[] {
  const treated = incident.attempts
    .filter((other) => isPending(other) || other.state === 'failed')
    .filter((other) => other.resize?.to === resize?.to);
  const isTreated = ({ ref }: Member): boolean => treated.some(({ target }) => target.uid === ref.uid);
  return view.members.filter(isLive).filter((member) => {
    const container = containerOf(member.pod, resize?.container);
    if (!container || !resize || member.revision !== revision || isTreated(member)) return false;
    const hasStarted = container.status.state?.running !== undefined || lastExitOf(container.status) !== undefined;
    const wouldStopWork = restartsToResize(container.spec) && member.work !== undefined;
    return limitAsked(container.spec) < resize.to && hasStarted && !wouldStopWork;
  });
}

function whyItWaits(situation: Situation): string | undefined {
  const {
    patient: { ref },
    incident,
    view,
  } = situation;
  if (awaitedOn(situation)) return `${ref.name} has not been killed since it was resized`;
  const last = incident.attempts.findLast((attempt) => attempt.resize && isInForce(attempt));
  if (!last || last.target.uid === ref.uid) return undefined;
  if (last.state === 'helped') {
    return lacking(last, situation).some((member) => member.ref.uid === ref.uid)
      ? `${ref.name} is to get what cured ${last.target.name}`
      : undefined;
  }
  // Attempts that went from pod to pod would never get past the first step.
  const isStillThere = view.members.some(
    (member) => member.ref.uid === last.target.uid && isLive(member) && isTroubled(member),
  );
  return isStillThere ? `${last.target.name} is finding out how much memory is needed` : undefined;
}

export const resizePod: Behaviour = {
  interrupts({ patient }) {
    const container = containerOf(patient.pod, patient.diagnosis.edit?.container);
    return container && restartsToResize(container.spec) ? [patient] : [];
  },
  destroys: () => undefined,

  plan(situation) {
    const { patient, view, incident } = situation;
    const wait = whyItWaits(situation);
    if (wait !== undefined) return { code: 'verifying', reason: wait };
    const edit = chosenEdit(situation) ?? noFixListed(situation);
    if ('code' in edit) return edit;
    const { pod, ref, revision } = patient;
    const { sizing } = edit;
    const container = containerOf(pod, edit.container);
    if (!pod || !container || !sizing) return notApplicable(`${kindAndName(ref)} has no pod to resize; use rerun-job`);
    const obstacle = whyNotInPlace(pod, container, sizing);
    if (obstacle !== undefined) return notApplicable(`${ref.name} cannot be resized in place: ${obstacle}`);

    const earlier = incident.attempts.findLast((one) => isInForce(one) && one.resize?.container === container.name);
    const base = earlier?.resize?.base ?? Math.min(limitInTemplate(container.name, view), limitAsked(container.spec));
    const forSource = fitToTemplate(memoryEdit(container.name, { ...sizing, from: inUnits(base) }), pod, view.top);
    const kind = builtInKind(view.scope);
    return {
      target: ref,
      description: `resize ${container.name} of ${kindAndName(ref)} from ${sizing.from} to ${inUnits(sizing.to)} of memory`,
      resize: { container: container.name, base, to: sizing.to },
      revision,
      change: { field: 'memory', from: inUnits(base), to: inUnits(sizing.to) },
      fix: forSource && kind && fixFor(kind, forSource),
    };
  },

  begun: hasBegunToResize,
  next: nextResize,
  takeBack: () => [],

  judge: {
    promisesCure: () => false,
    relapse: ({ attempt, due }) =>
      due.find(
        ({ ref, pod, diagnosis }) =>
          ref.uid === attempt.target.uid && diagnosis.edit?.sizing && wasKilledSince(pod, attempt),
      ),
    verdict({ attempt, view, settle, now }) {
      const member = view.members.find(({ ref }) => ref.uid === attempt.target.uid);
      const pending = member?.pod && conditionOf(member.pod, 'PodResizePending');
      if (pending?.reason === 'Infeasible') return { state: 'failed', why: 'its node is too small for that' };
      const settles = member && !pending ? settlesAt(member, settle) : undefined;
      if (settles === undefined) return undefined;
      const hasLasted = settles === 0 || Math.max(settles, (instantOf(attempt.actedAt) ?? now) + settle) <= now;
      return hasLasted ? helped(`${attempt.target.name} has settled`) : 'settling';
    },
  },

  sequels(legacy) {
    const { id, state, resize } = legacy.attempt;
    if (state !== 'helped' || !resize) return [];
    return lacking(legacy.attempt, legacy)
      .slice(0, MOST_AT_ONCE)
      .map(({ ref }) => ({
        target: ref,
        description: `resize ${resize.container} of ${kindAndName(ref)} to ${inUnits(resize.to)} of memory, like the pod before it`,
        resize,
        sequelTo: { attempt: id, reverses: false },
      }));
  },

  // A lower limit could kill the container, so a pod keeps what it was given.
  undo: {
    describe: ({ resize }) => `stop giving new pods ${inUnits(resize?.to ?? 0)} of memory`,
    stands: ({ revision }, { members, currentRevision, top }) =>
      members.some((member) => isLive(member) && member.revision === revision) ||
      ((podsWanted(top) !== undefined || top?.kind === 'CronJob') && (currentRevision ?? revision) === revision),
    write: (attempt, view) => (resizePod.undo?.stands(attempt, view) ? null : 'the pods of that template are gone'),
  },
};

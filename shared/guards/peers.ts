// Removing a pod that its controller replaces, with regard for the pods beside it.
import { actions } from '../actions/index.ts';
import { WORK_STAGES, type Work } from '../model/diagnosis.ts';
import { isPending } from '../model/incident.ts';
import { covers, podsToKeep } from '../model/kubernetes/disruption-budget.ts';
import { isActive, isReady, type Pod } from '../model/kubernetes/pod.ts';
import { podsWanted } from '../model/kubernetes/rollout.ts';
import { ordinalOf, startsInOrder } from '../model/kubernetes/stateful-set.ts';
import { isLive, isWell, type Member, statefulSetOf } from '../model/view.ts';
import type { Guard, GuardInput } from './guard.ts';

const topOf = ({ owners }: Member): Member['owners'][number] | undefined => owners.at(-1);

const peersOf = ({ patient, view }: GuardInput): Member[] =>
  view.members.filter(
    (member) => member.ref.uid !== patient.ref.uid && topOf(member)?.ref.uid === topOf(patient)?.ref.uid,
  );

/** The work that the step would restart, if there is any. */
const workAtStake = ({ action, patient }: GuardInput): Work | undefined =>
  action.kind === 'remove' ? patient.work : undefined;

/** Whether a peer could stand in for a pod with this work. One that is still catching up cannot for one that serves. */
const keepsUpWith = (work: Work, peer: Member): boolean =>
  isWell(peer) || (peer.work !== undefined && WORK_STAGES.indexOf(peer.work.stage) >= WORK_STAGES.indexOf(work.stage));

/** Whatever the canary has proven, and also with `canary: false`. */
export const oneAtATime: Guard = (input) => {
  if (!workAtStake(input)) return undefined;
  const attempts = input.incidents.flatMap((incident) => incident.attempts);
  const awaited = attempts.find((attempt) => isPending(attempt) && actions[attempt.action].kind === 'remove');
  const leaving = peersOf(input).find(
    ({ pod, troubles }) => pod?.metadata.deletionTimestamp !== undefined && troubles.length === 0,
  );
  const other = awaited?.target ?? leaving?.ref;
  return (
    other && {
      code: 'one-at-a-time',
      reason: `${input.patient.ref.name} still works, so it waits until ${other.name} has been replaced`,
    }
  );
};

/** The replacement would not be made, and the pod before it may need this one in order to get well. */
export const inOrder: Guard = (input) => {
  const { action, patient } = input;
  const set = action.kind === 'remove' && isLive(patient) ? statefulSetOf(patient) : undefined;
  if (!set || !startsInOrder(set) || patient.diagnosis.cause === 'node-lost') return undefined;
  const { name } = patient.ref;
  const blocking = peersOf(input).find((peer) => ordinalOf(peer.ref.name) < ordinalOf(name) && !isWell(peer));
  return (
    blocking && {
      code: 'one-at-a-time',
      reason: `its StatefulSet would not make ${name} again until ${blocking.ref.name} is Ready`,
    }
  );
};

/** A DaemonSet's pods do not stand in for each other, so one that is down elsewhere is no reason to wait. */
export const peerDown: Guard = (input) => {
  const work = workAtStake(input);
  const top = topOf(input.patient);
  if (!work || work.stage === 'starting' || !top || top.ref.kind === 'DaemonSet') return undefined;
  const peers = peersOf(input).filter(isLive);
  const up = peers.filter((peer) => keepsUpWith(work, peer)).length;
  const needed = (podsWanted(top.object) ?? peers.length + 1) - 1;
  const { name } = input.patient.ref;
  return up < needed
    ? { code: 'peer-down', reason: `${name} still works, and only ${up} of the ${needed} pods beside it do` }
    : undefined;
};

/**
 * The budget's own status counts only Ready pods, so with a broken sidecar in each it allows nothing, for ever. This
 * counts the pods that work.
 */
export const withinDisruptionBudget: Guard = (input) => {
  const work = workAtStake(input);
  const { patient, view } = input;
  if (!work || work.stage === 'starting') return undefined;
  const members = new Map(view.members.map((member) => [member.ref.uid, member]));
  const isUp = (pod: Pod): boolean => {
    const member = members.get(pod.metadata.uid);
    return member ? keepsUpWith(work, member) : isReady(pod);
  };
  for (const { budget, pods } of view.disruptionBudgets ?? []) {
    if (!covers(budget, patient.object)) continue;
    const live = pods.filter(isActive);
    const needed = podsToKeep(budget, Math.max(live.length, budget.status?.expectedPods ?? 0));
    const left = live.filter((pod) => pod.metadata.uid !== patient.ref.uid && isUp(pod)).length;
    if (left >= needed) continue;
    return {
      code: 'disruption-budget',
      reason: `PodDisruptionBudget/${budget.metadata.name} wants ${needed} pods up, and without ${patient.ref.name} ${left} would work`,
    };
  }
  return undefined;
};

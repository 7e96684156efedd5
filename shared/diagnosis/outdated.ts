// A pod that its controller will leave as it is, although the template has changed since.
import type { Diagnosis, Relatives } from '../model/diagnosis.ts';
import type { Controller } from '../model/kubernetes/controller.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { isChildOf } from '../model/kubernetes/meta.ts';
import { type Container, isActive, type Pod } from '../model/kubernetes/pod.ts';
import { revisionLabelOf } from '../model/kubernetes/revision.ts';
import { hasCaughtUp } from '../model/kubernetes/rollout.ts';
import { ordinalOf } from '../model/kubernetes/stateful-set.ts';
import type { Refinement } from './rule.ts';
import { podOfTemplate } from './template-fix.ts';
import { podTroubles } from './trouble.ts';

/** Webhooks add variables and rewrite registries, so only what they leave alone is compared. */
function isMadeFrom(made: Container | undefined, { image, command, args, env = [] }: Container): boolean {
  const bare = (name = ''): string | undefined => name.split('@')[0]?.split('/').at(-1);
  const hasVariables = env.every(({ name, value }) => made?.env?.find((one) => one.name === name)?.value === value);
  return (
    bare(made?.image) === bare(image) &&
    JSON.stringify([made?.command, made?.args]) === JSON.stringify([command, args]) &&
    hasVariables
  );
}

function isOfOlderTemplate(pod: Pod, owner: Controller): boolean {
  const [current, own] = [owner.status?.updateRevision, revisionLabelOf(pod)];
  if (current !== undefined && own !== undefined) return own !== current;
  const { spec } = podOfTemplate(owner) ?? {};
  const made = pod.spec?.containers ?? [];
  return (spec?.containers ?? []).some(
    (wanted) =>
      !isMadeFrom(
        made.find(({ name }) => name === wanted.name),
        wanted,
      ),
  );
}

function leavesItsPods(owner: Controller, pod: Pod): boolean {
  const { type, rollingUpdate } = owner.spec?.updateStrategy ?? {};
  const kind = builtInKind(owner);
  // Below a partition, the pod would come back with the old template.
  if (kind === 'StatefulSet')
    return hasCaughtUp(owner) && ordinalOf(pod.metadata.name) >= (rollingUpdate?.partition ?? 0);
  return kind === 'DaemonSet' ? type === 'OnDelete' : kind === 'ReplicaSet' || kind === 'ReplicationController';
}

export function outdatedPod(
  pod: Pod,
  { cause, symptom }: Diagnosis,
  { top, pods }: Relatives,
  now: number,
): Refinement | undefined {
  const isOwn = top && isChildOf(top, pod);
  if (!isOwn || !isActive(pod) || cause === 'node-lost' || symptom === 'recurring-crash') return undefined;
  if (!leavesItsPods(top, pod) || !isOfOlderTemplate(pod, top)) return undefined;
  // A template whose own pods fail is no cure.
  if (pods.some((other) => isActive(other) && !isOfOlderTemplate(other, top) && podTroubles(other, now).length > 0))
    return undefined;
  return {
    subcause: 'outdated-pod',
    blame: null,
    advice: `The ${top.kind ?? ''} has a newer template, and will not replace this pod by itself. Delete the pod, and it comes back with that template.`,
  };
}

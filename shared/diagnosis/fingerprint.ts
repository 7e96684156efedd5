// A short name for how an object in trouble stands. The watcher, the sweep and the engine each work it out from
// status alone, so that a hint which repeats what the last pass saw can be told from news.
import { createHash } from 'node:crypto';
import { ANNOTATIONS } from '../model/annotations.ts';
import type { Trouble } from '../model/diagnosis.ts';
import type { HintedStatus } from '../model/hint.ts';
import { conditionOf, type KubeObject } from '../model/kubernetes/meta.ts';
import type { Pod } from '../model/kubernetes/pod.ts';

/**
 * Differs whenever a decision about the object could, but for the restarts of a crash loop, which matter only at a
 * threshold. The kubelet's flapping between reasons leaves it alone.
 */
export function standingOf(object: KubeObject, troubles: readonly Trouble[]): string {
  const { annotations = {}, deletionTimestamp, finalizers } = object.metadata;
  const own = [
    conditionOf(object as Pod, 'Ready')?.status,
    deletionTimestamp && `deleted ${finalizers?.length ?? 0}`,
    ...[ANNOTATIONS.ignore, ANNOTATIONS.restarts, ANNOTATIONS.for].map((name) => annotations[name]?.slice(0, 32)),
  ];
  const parts = troubles.map(({ symptom, container, restarts, exitCode, waiting }) =>
    [symptom, container, symptom === 'crash-loop' ? '' : restarts, exitCode, waiting].join(),
  );
  return [own.join(), ...parts].join(';');
}

export const fingerprintOf = (standing: string): string =>
  createHash('sha256').update(standing).digest('hex').slice(0, 12);

export const mostRestarts = (troubles: readonly Trouble[]): number =>
  Math.max(0, ...troubles.map(({ restarts }) => restarts));

/** Undefined for an object with no trouble. */
export function statusOf(object: KubeObject, troubles: readonly Trouble[]): HintedStatus | undefined {
  const [worst] = troubles;
  if (!worst) return undefined;
  const fingerprint = fingerprintOf(standingOf(object, troubles));
  return { fingerprint, symptom: worst.symptom, restarts: mostRestarts(troubles), isFollowUp: false };
}

// The built-in controllers of a workload, which are in trouble themselves when they lack pods or runs.
import { refusedAmong } from '../../diagnosis/diagnose-controller.ts';
import { traitsOf } from '../../diagnosis/watched-kinds.ts';
import type { Relatives } from '../../model/diagnosis.ts';
import type { Controller } from '../../model/kubernetes/controller.ts';
import { createdAt, type KubeObject, refOf } from '../../model/kubernetes/meta.ts';
import { revisionLabelOf } from '../../model/kubernetes/revision.ts';
import type { Owner } from '../../model/view.ts';
import { hashOf } from './revisions.ts';

export const isController = (object: { apiVersion?: string; kind?: string }): boolean =>
  traitsOf(object)?.examinedAs === 'controller';

/** The highest one among an object and its owners. A Deployment speaks for its ReplicaSets. */
export const controllerAmong = (object: KubeObject, chain: readonly Owner[]): Owner | undefined =>
  [{ ref: refOf(object), object }, ...chain].findLast((link) => link.object && isController(link.ref));

/** The revision of the pods that it lacks, as they would have it. */
export function revisionLacked(
  controller: Controller,
  relatives: Relatives,
  current: string | undefined,
  now: number,
): string {
  const asking = refusedAmong(controller, relatives, now) ?? controller;
  const isReplicaSet = asking.kind === 'ReplicaSet' || asking.kind === 'ReplicationController';
  if (isReplicaSet) return revisionLabelOf(asking) ?? hashOf(asking.spec?.template);
  const [newest] = relatives.pods.toSorted((a, b) => createdAt(b) - createdAt(a));
  return current ?? controller.status?.updateRevision ?? (newest && revisionLabelOf(newest)) ?? '';
}

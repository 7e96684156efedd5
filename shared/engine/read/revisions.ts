// Which pod template a pod was made from, and which ones its owner has had.
import { createHash } from 'node:crypto';
import { ForbiddenError } from '../../model/errors.ts';
import type { Controller, ControllerRevision } from '../../model/kubernetes/controller.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { type KubeObject, ownerOf, refOf } from '../../model/kubernetes/meta.ts';
import { revisionLabelOf, templateIn } from '../../model/kubernetes/revision.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { lineageOf } from '../../model/rerun.ts';
import { instantOf } from '../../model/time.ts';
import type { Owner, Revision } from '../../model/view.ts';
import { selectorOf } from './selector.ts';

export function hashOf(value: unknown): string {
  const sorted = (_: string, part: unknown): unknown =>
    part && typeof part === 'object' && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;
  return createHash('sha256')
    .update(JSON.stringify(value ?? null, sorted))
    .digest('hex')
    .slice(0, 16);
}

export function revisionOf(object: KubeObject, chain: readonly Owner[]): string {
  const top = chain.at(-1);
  const topKind = top && builtInKind(top.ref);
  if (topKind === 'CronJob') {
    const job = object.kind === 'Job' ? (object as Controller) : chain[0]?.object;
    return (job && lineageOf(job)?.revision) ?? hashOf(job?.spec?.template?.spec);
  }
  // Their pods do not say which template they came from, so all count as the present one's.
  if (topKind === 'ReplicationController' || topKind === 'ReplicaSet') {
    return revisionLabelOf(object) ?? hashOf(top?.object?.spec?.template);
  }
  return (top && revisionLabelOf(object)) ?? '';
}

/** Newest first. `objects` are ReplicaSets or ControllerRevisions. */
function historyOf(top: Controller, objects: readonly (Controller | ControllerRevision)[]): Revision[] {
  return objects
    .filter((object) => ownerOf(object)?.uid === top.metadata.uid)
    .map((object) => ({
      // A StatefulSet labels its pods with the revision's whole name.
      hash: top.kind === 'StatefulSet' ? object.metadata.name : (revisionLabelOf(object) ?? ''),
      number: Number(object.revision ?? object.metadata.annotations?.['deployment.kubernetes.io/revision'] ?? 0),
      ref: refOf(object),
      createdAt: instantOf(object.metadata.creationTimestamp),
      template: templateIn(object),
    }))
    .sort((a, b) => b.number - a.number);
}

/** A StatefulSet's or DaemonSet's revisions cost a request, so they are read only if `wanted`. */
export async function readHistory(
  api: ClusterReader,
  top: Controller,
  replicaSets: readonly Controller[],
  wanted: boolean,
): Promise<Revision[]> {
  const kind = builtInKind(top);
  if (!wanted || (kind !== 'StatefulSet' && kind !== 'DaemonSet')) return historyOf(top, replicaSets);
  const selected = { namespace: top.metadata.namespace, labelSelector: selectorOf(top) };
  try {
    return historyOf(top, await api.list('ControllerRevision', selected));
  } catch (error) {
    // With no history, rollback is held and everything else goes on.
    if (error instanceof ForbiddenError) return [];
    throw error;
  }
}

export function currentRevisionOf(top: Controller | undefined, history: readonly Revision[]): string | undefined {
  const kind = top && builtInKind(top);
  if (kind === 'CronJob') return hashOf(top?.spec?.jobTemplate?.spec?.template?.spec);
  return kind === 'StatefulSet' ? top?.status?.updateRevision : history[0]?.hash;
}

// Goes through all objects once by their status, and then examines the workloads that showed a sign of trouble.
import pLimit from 'p-limit';
import { byLabels } from '../../shared/adapters/saved/selectors.ts';
import { signsIn } from '../../shared/diagnosis/watched-kinds.ts';
import { isController } from '../../shared/engine/read/controllers.ts';
import { RecentReads } from '../../shared/engine/read/recent-reads.ts';
import { WATCHED_KINDS, type WatchedKind } from '../../shared/model/hint.ts';
import { templateOf } from '../../shared/model/kubernetes/controller.ts';
import { type KubeObject, ownerOf } from '../../shared/model/kubernetes/meta.ts';
import type { ClusterReader } from '../../shared/model/ports/cluster.ts';
import type { WorkloadName } from './arguments.ts';
import type { Finding } from './finding.ts';
import { Inventory, type Named, type Shelves } from './inventory.ts';
import { type RootWorkloads, rootWorkloadsAmong } from './roots.ts';
import { Owners } from './top-owners.ts';
import { findingsIn } from './workload-findings.ts';

/** Objects examined at once. Each makes up to four requests. */
const AT_ONCE = 4;

/** Where the objects come from. */
export interface ObjectSource {
  readonly reader: ClusterReader;
  readonly shelves: Shelves;
  readonly selector: string | undefined;
  readonly isEager: boolean;
  /** The kubeconfig's, for a live cluster. */
  readonly context?: string;
  readonly now: number;
  readonly notes: readonly string[];
}

export interface Survey {
  readonly findings: Finding[];
  readonly rootWorkloads: RootWorkloads;
  readonly notes: string[];
  /** Pods and Jobs that were looked at. */
  readonly examined: number;
  /** Deployments, CronJobs and the like that were looked at. */
  readonly workloads: number;
  /** Those that are in trouble, but not yet for long enough to count as stuck. */
  readonly early: number;
  /** Those of the workloads asked for of which anything was seen. */
  readonly seen: ReadonlySet<WorkloadName>;
}

interface Suspected {
  readonly namespace: string;
  readonly top: Named;
  readonly suspects: { readonly kind: WatchedKind; readonly name: string }[];
}

const isWatched = (kind: string): kind is WatchedKind => WATCHED_KINDS.some((watched) => watched === kind);

/** Whether the run that a CronJob waits for is hung is for that Job to show, so every running Job is looked at. */
const isSuspect = (kind: WatchedKind, object: KubeObject, now: number, isEager: boolean): boolean =>
  signsIn(kind, object, now, kind === 'Job' ? { overdueAfter: 0 } : { isEager }).length > 0;

/** Diagnoses what belongs to `workloads`, or everything if there are none. Only troubled objects cost requests. */
export async function examine(
  { reader, shelves, selector, isEager, now, ...source }: ObjectSource,
  workloads: readonly WorkloadName[],
): Promise<Survey> {
  const owners = new Owners(reader, shelves);
  const inventory = new Inventory(shelves);
  const counts = { examined: 0, workloads: 0, seen: new Set<WorkloadName>() };
  const suspected = new Map<string, Suspected>();
  const hasLabels = byLabels(selector);

  async function isWanted(kind: WatchedKind, object: KubeObject): Promise<boolean> {
    // A manifest that was never applied says nothing of how it fares.
    if (object.status === undefined && object.metadata.uid === '') return false;
    const labels = { ...object.metadata.labels, ...(isController(object) && templateOf(object)?.metadata?.labels) };
    if (!hasLabels({ metadata: { ...object.metadata, labels } })) return false;
    if (workloads.length === 0) return true;
    const chain = await owners.chainOf(kind, object);
    const asked = workloads.filter(({ kind, name }) => chain.some((link) => link.kind === kind && link.name === name));
    for (const workload of asked) counts.seen.add(workload);
    return asked.length > 0;
  }

  async function suspect(kind: WatchedKind, object: KubeObject): Promise<void> {
    const { namespace, name } = object.metadata;
    const [self = { kind, name }, owner, parent] = await owners.chainOf(kind, object);
    // A dump may hold a Deployment and its pods without the ReplicaSets between them.
    if (owner && parent) inventory.link(namespace, parent, owner);
    const speaksForItself = isController(object) && kind !== 'ReplicaSet';
    const top = speaksForItself ? self : (parent ?? owner ?? self);
    const key = `${namespace}/${top.kind}/${top.name}`;
    const known = suspected.get(key) ?? { namespace, top, suspects: [] };
    known.suspects.push({ kind, name });
    suspected.set(key, known);
  }

  for (const kind of WATCHED_KINDS) {
    for (const object of shelves.each(kind)) {
      inventory.note(kind, object);
      if (!(await isWanted(kind, object))) continue;
      if (!isController(object)) counts.examined++;
      else if (kind !== 'ReplicaSet' || !ownerOf(object)) counts.workloads++;
      if (isSuspect(kind, object, now, isEager)) await suspect(kind, object);
    }
  }

  const notes = new Set(source.notes);
  const around = new RecentReads(
    reader,
    () => now,
    (refusal) => notes.add(`Went on without some detail: ${refusal}`),
  );
  const context = { reader, around, context: source.context, isEager, now, notes, inTurn: pLimit(AT_ONCE) };
  const podLabels = new Map<string, KubeObject['metadata']['labels']>();
  const results = await pLimit(AT_ONCE).map([...suspected], async ([key, { namespace, top, suspects }]) => {
    const read = isWatched(top.kind)
      ? (shelves.find(top.kind, namespace, top.name) ??
        (await reader.get(top.kind, namespace, top.name).catch(() => undefined)))
      : undefined;
    const relatives = inventory.relativesOf(namespace, top, read);
    podLabels.set(key, relatives.pods[0]?.metadata.labels ?? (read && templateOf(read)?.metadata?.labels));
    const objects = suspects.flatMap(({ kind, name }) => shelves.find(kind, namespace, name) ?? []);
    return findingsIn({ namespace, top, relatives, suspects: objects }, context);
  });

  const findings = results.flatMap((result) => result.findings);
  return {
    ...counts,
    findings,
    rootWorkloads: await rootWorkloadsAmong(findings, podLabels, around),
    early: results.reduce((sum, { early }) => sum + early, 0),
    notes: [...context.notes],
  };
}

export interface Examined extends Survey {
  readonly now: number;
  /** Completes "in …". */
  readonly where: string;
}

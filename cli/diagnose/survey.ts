import { diagnoseJob, diagnosePod } from '../../shared/diagnosis/diagnose.ts';
import { observeJob, observePod } from '../../shared/diagnosis/observe.ts';
import { jobTrouble, podTroubles } from '../../shared/diagnosis/trouble.ts';
import type { Diagnosis } from '../../shared/model/diagnosis.ts';
import type { Job } from '../../shared/model/kubernetes/controller.ts';
import { type KubeObject, ownerOf } from '../../shared/model/kubernetes/meta.ts';
import { isFinished, type Pod } from '../../shared/model/kubernetes/pod.ts';
import type { ClusterReader } from '../../shared/model/ports/cluster.ts';
import type { WorkloadName } from './arguments.ts';
import { type Finding, findingOf } from './finding.ts';
import { Owners } from './top-owners.ts';

/** Pods examined at once. Each makes up to four requests. */
const AT_ONCE = 4;

/** Where the objects come from. */
export interface ObjectSource {
  readonly reader: ClusterReader;
  readonly pods: Iterable<Pod>;
  readonly jobs: Iterable<Job>;
  readonly now: number;
  readonly notes: readonly string[];
}

export interface Survey {
  readonly findings: Finding[];
  readonly notes: string[];
  /** Pods and Jobs that were looked at. */
  readonly examined: number;
  /** Those of them that are in trouble, but not yet for long enough to count as stuck. */
  readonly early: number;
  /** Those of the workloads asked for that have a pod or Job. */
  readonly seen: ReadonlySet<WorkloadName>;
}

/** The workers share one iterator, so that no more than a few objects are taken from it at a time. */
async function eachOf<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  const queue = items[Symbol.iterator]();
  const worker = async (): Promise<void> => {
    for (let next = queue.next(); !next.done; next = queue.next()) await work(next.value);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

/** Diagnoses what belongs to `workloads`, or everything if there are none. Only troubled objects cost requests. */
export async function examine(
  { reader, pods, jobs, now, ...source }: ObjectSource,
  workloads: readonly WorkloadName[],
): Promise<Survey> {
  const owners = new Owners(reader);
  const result = { findings: [] as Finding[], examined: 0, early: 0, seen: new Set<WorkloadName>() };
  const notes = new Set(source.notes);
  const jobsWithPods = new Set<string>();

  async function isWanted(kind: string, object: KubeObject): Promise<boolean> {
    // A manifest that was never applied says nothing of how it fares.
    if (object.status === undefined && object.metadata.uid === '') return false;
    const chain = workloads.length > 0 ? await owners.chainOf(kind, object) : [];
    const asked = workloads.filter((workload) =>
      chain.some((link) => link.kind === workload.kind && link.name === workload.name),
    );
    if (workloads.length > 0 && asked.length === 0) return false;
    for (const workload of asked) result.seen.add(workload);
    result.examined++;
    return true;
  }

  async function record(
    kind: string,
    object: KubeObject,
    diagnoses: readonly Diagnosis[],
    missed: readonly string[],
  ): Promise<void> {
    for (const note of missed) notes.add(note);
    if (diagnoses.length === 0) return;
    const top = (await owners.chainOf(kind, object)).at(-1) ?? { kind, name: object.metadata.name };
    const finding = findingOf(kind, object, top, diagnoses);
    if (finding) result.findings.push(finding);
    else result.early++;
  }

  await eachOf(pods, async (pod) => {
    const owner = ownerOf(pod);
    if (owner?.kind === 'Job' && !isFinished(pod)) jobsWithPods.add(`${pod.metadata.namespace}/${owner.name}`);
    if (!(await isWanted('Pod', pod)) || podTroubles(pod, now).length === 0) return;
    const observation = await observePod(reader, pod, now);
    await record('Pod', pod, diagnosePod(observation, now), observation.notes);
  });

  await eachOf(jobs, async (job) => {
    const { namespace, name } = job.metadata;
    if (!(await isWanted('Job', job)) || jobsWithPods.has(`${namespace}/${name}`) || !jobTrouble(job, now)) return;
    const observation = await observeJob(reader, job);
    const diagnosis = diagnoseJob(observation, now);
    await record('Job', job, diagnosis ? [diagnosis] : [], observation.notes);
  });

  return { ...result, notes: [...notes] };
}

export interface Examined extends Survey {
  readonly now: number;
  /** Completes "in …". */
  readonly where: string;
}

// A workload as one pass of the engine has read it.
import type { Diagnosis, Observation, Relatives, Trouble, Work } from './diagnosis.ts';
import type { Incident, Scope } from './incident.ts';
import type { Controller, Job } from './kubernetes/controller.ts';
import type { DisruptionBudget } from './kubernetes/disruption-budget.ts';
import { builtInKind, type ObjectOf } from './kubernetes/kinds.ts';
import type { KubeObject, ObjectRef } from './kubernetes/meta.ts';
import type { KubeNode } from './kubernetes/node.ts';
import { isActive, isReady, type Pod } from './kubernetes/pod.ts';
import type { Policy } from './policy.ts';
import type { Blocker } from './workload.ts';

export interface Owner {
  readonly ref: ObjectRef;
  /** Absent where it is gone or may not be read. */
  readonly object?: Controller;
  /** Why a built-in owner, which podmedic should be able to read, could not be. */
  readonly forbidden?: string;
}

/** A pod of the workload, or a Job or controller that is in trouble itself. */
export interface Member {
  readonly ref: ObjectRef;
  readonly object: KubeObject;
  readonly pod?: Pod;
  /** Nearest first. */
  readonly owners: readonly Owner[];
  /** Stands for its pod template. '' where there is only ever one. */
  readonly revision: string;
  readonly troubles: readonly Trouble[];
  /** Signs of the opt-in symptoms. They stand apart, so that guards and verdicts take a pod that has one as it is. */
  readonly suspicions: readonly Trouble[];
  /** Absent where stopping the pod would interrupt nothing. */
  readonly work?: Work;
}

/** A ReplicaSet or ControllerRevision: a pod template to which a workload can return. */
export interface Revision {
  /** As in `Member.revision`. */
  readonly hash: string;
  readonly number: number;
  readonly ref: ObjectRef;
  readonly createdAt?: number;
  readonly template: unknown;
}

/** A PodDisruptionBudget with its pods, which can belong to several workloads. */
export interface CoveredPods {
  readonly budget: DisruptionBudget;
  readonly pods: readonly Pod[];
}

/** What limits the memory that a pod can be given. Whatever could not be read is left out. */
export interface MemoryBounds {
  readonly autoscalers: readonly KubeObject[];
  readonly limitRanges: readonly KubeObject[];
  readonly quotas: readonly ObjectOf<'ResourceQuota'>[];
  readonly nodes: readonly KubeNode[];
}

/** Where the pods on a bad node could go. */
export interface NodePool {
  readonly nodes: readonly KubeNode[];
  /** The UIDs of the stuck pods that no other node could run. */
  readonly stranded: ReadonlySet<string>;
}

export interface WorkloadView {
  readonly scope: Scope;
  /** Absent for a group, and for a top owner that is gone or may not be read. */
  readonly top?: Controller;
  readonly deleted: boolean;
  readonly namespace?: KubeObject;
  /** Why the namespace could not be read. */
  readonly forbidden?: string;
  readonly members: readonly Member[];
  readonly jobs: readonly Job[];
  readonly replicaSets: readonly Controller[];
  /** Newest first. For StatefulSets and DaemonSets, read only where a policy can change a template. */
  readonly revisions: readonly Revision[];
  readonly currentRevision?: string;
  /** Read only where a pod that still works may be removed. */
  readonly disruptionBudgets?: readonly CoveredPods[];
  /** Read only where a due patient may be given more memory. */
  readonly memoryBounds?: MemoryBounds;
  /** Read only where a node may be isolated. */
  readonly pool?: NodePool;
  /** For `waitUntil`: what each revision waits on. */
  readonly blockers?: readonly Blocker[];
}

export type Dueness =
  | { readonly due: true }
  /** `at` is given where time alone will make it due, and `atRestarts` where it lacks restarts. */
  | { readonly due: false; readonly reason: string; readonly at?: number; readonly atRestarts?: number };

/** A member in trouble, diagnosed, with the policy that owns it. */
export interface Patient extends Member {
  readonly observation: Observation;
  readonly diagnosis: Diagnosis;
  readonly policy?: Policy;
  /** The object that bears `podmedic/ignore`. */
  readonly ignoredBy?: string;
  readonly invalidAnnotation?: string;
  readonly dueness: Dueness;
}

export type DuePatient = Patient & { readonly policy: Policy };

export const isDue = (patient: Patient): patient is DuePatient => patient.policy !== undefined && patient.dueness.due;

/** The Job that the member is, or that directly owns it. */
export function jobOf(member: Member): Job | undefined {
  if (builtInKind(member.ref) === 'Job') return member.object;
  const [owner] = member.owners;
  return owner && builtInKind(owner.ref) === 'Job' ? owner.object : undefined;
}

/** The StatefulSet that directly owns the member. */
export const statefulSetOf = ({ owners: [owner] }: Member): Controller | undefined =>
  owner && builtInKind(owner.ref) === 'StatefulSet' ? owner.object : undefined;

export const isLive = <T extends Pick<Member, 'pod'>>(member: T): member is T & { readonly pod: Pod } =>
  member.pod !== undefined && isActive(member.pod);

export const isMemberOf = (incident: Incident, { revision }: Member): boolean => incident.revisions.includes(revision);

export const isTroubled = (member: Pick<Member, 'troubles'>): boolean => member.troubles.length > 0;

/** All that gives reason to examine it, worst first. */
export const signsOf = ({ troubles, suspicions }: Member): Trouble[] => [...troubles, ...suspicions];

export const relativesIn = ({ top, members, jobs, replicaSets }: WorkloadView): Relatives => ({
  top,
  pods: members.flatMap(({ pod }) => pod ?? []),
  jobs,
  replicaSets,
});

export const isWell = (member: Member): boolean => isLive(member) && isReady(member.pod) && !isTroubled(member);

export const nodeIsDeleted = ({ observation }: Patient): boolean =>
  'node' in observation && observation.node === 'deleted';

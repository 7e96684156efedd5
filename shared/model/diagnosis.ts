import * as z from 'zod';
import type { Blame } from './culprit.ts';
import type { Controller, Job } from './kubernetes/controller.ts';
import type { KubeEvent } from './kubernetes/event.ts';
import type { KubeNode } from './kubernetes/node.ts';
import type { Pod } from './kubernetes/pod.ts';
import type { Fix, Remedy, SpecEdit } from './remedy.ts';
import type { Subcause } from './subcause.ts';

/** A policy that acts covers these only if it names them, or one of OPT_IN_CAUSES. */
export const OPT_IN_SYMPTOMS = ['no-pods', 'job-failed', 'overdue', 'recurring-crash'] as const;

// prettier-ignore
export const SYMPTOMS = [
  'crash-loop', 'image-pull', 'not-starting', 'terminating', 'failed', 'job-stalled', ...OPT_IN_SYMPTOMS,
] as const;
export type Symptom = (typeof SYMPTOMS)[number];

export const isOptIn = ({ symptom }: { readonly symptom: string }): boolean =>
  OPT_IN_SYMPTOMS.some((optIn) => optIn === symptom);

/** The causes that only the opt-in symptoms have. */
// prettier-ignore
export const OPT_IN_CAUSES = [
  'cannot-create-pods', 'deadline-exceeded', 'job-hung', 'init-hung', 'schedule-missed', 'rollout-stalled',
] as const;

// prettier-ignore
export const CAUSES = [
  'exits-cleanly', 'out-of-memory', 'memory-limit-too-small', 'probe-failed', 'wrong-architecture',
  'command-not-found', 'permission-denied', 'fatal-signal', 'dependency-unreachable', 'stale-mount', 'mesh-not-ready',
  'app-error',
  'image-not-found', 'image-denied', 'image-rate-limited', 'image-registry-unreachable', 'image-certificate',
  'image-platform', 'image-invalid', 'image-never-pull', 'disk-full',
  'config-missing', 'security-context', 'volume-unavailable', 'sandbox-failed', 'no-pod-ip', 'unschedulable',
  'stuck-terminating', 'node-lost',
  'evicted', 'node-shutdown',
  'job-cannot-create-pods', 'job-sidecar-running',
  ...OPT_IN_CAUSES,
  'unknown',
] as const;
export type Cause = (typeof CAUSES)[number];

/** Causes that many workloads get at once when something shared is down. */
// prettier-ignore
export const OUTAGE_CAUSES: readonly Cause[] = [
  'dependency-unreachable', 'probe-failed', 'image-registry-unreachable', 'image-rate-limited', 'sandbox-failed',
  'no-pod-ip', 'volume-unavailable', 'node-lost',
];

/** Whether it may be part of an outage that is going on now. A Job that has failed says only what was down then. */
export const suggestsOutage = ({ symptom, cause }: { symptom: string; cause: string }): boolean =>
  OUTAGE_CAUSES.some((outage) => outage === cause) && symptom !== 'job-failed' && symptom !== 'recurring-crash';

/** A container's `count`th crash came at `at`, or soon after. */
export const crashSchema = z.object({ count: z.number(), at: z.number() });
export type Crash = z.infer<typeof crashSchema>;

/** What status alone shows to be wrong, whether or not it has lasted long enough to count as stuck. */
export interface Trouble {
  readonly symptom: Symptom;
  readonly container: string | null;
  /** When it began, from the object's timestamps. It stays put while the kubelet flaps between reasons. */
  readonly since: number;
  /** Of `container`; 0 where there is none. */
  readonly restarts: number;
  readonly exitCode?: number;
  /** Nothing has failed outright: the pod or Job is only waiting, as every healthy one does for a while. */
  readonly waiting: boolean;
  /** For `recurring-crash`: those that are known, oldest first. */
  readonly crashes?: readonly Crash[];
}

/** How far a pod's work has got, in order: an init container or a pull; its own container runs; that one is ready. */
export const WORK_STAGES = ['starting', 'running', 'serving'] as const;

/** What still goes well in a pod, whatever else is wrong with it. */
export interface Work {
  readonly stage: (typeof WORK_STAGES)[number];
  /** As in "container migrate is running". */
  readonly what: string;
}

export const evidenceLineSchema = z.object({
  /** `log` covers all that the workload wrote itself, termination messages included. */
  source: z.enum(['status', 'event', 'log', 'spec', 'node']),
  text: z.string(),
});
export type EvidenceLine = z.infer<typeof evidenceLineSchema>;

/** How a call to another service failed, by the caller's log. Nothing ever connects to this address. */
export interface FailedCall {
  readonly host?: string;
  readonly port?: number;
  /** A name that does not exist gives `lookup`, but with some resolvers `resolver-error`. */
  readonly failure: 'no-resolver' | 'resolver-error' | 'lookup' | 'connection';
}

/** What a rule leaves for the stage that looks beyond the pod. */
export interface Clues {
  /** Something outside the workload blocks it. Absent: as is usual for the cause. */
  readonly isBlocked?: boolean;
  /** The fault may be the node's. Absent: as is usual for the cause. */
  readonly isNodeSide?: boolean;
  readonly edit?: SpecEdit;
  readonly call?: FailedCall;
}

/** All text is redacted, bounded in length and free of control characters. Only `evidence` may quote a log. */
export interface Diagnosis extends Trouble, Clues {
  readonly cause: Cause;
  readonly subcause?: Subcause;
  readonly blame?: Blame;
  readonly remedy: Remedy;
  readonly fix?: Fix;
  readonly summary: string;
  readonly advice: string;
  /** The next step, ready to paste into a shell. */
  readonly command: string;
  readonly newPodHelps: 'yes' | 'maybe' | 'no';
  readonly evidence: readonly EvidenceLine[];
  /** Whether `podmedic diagnose` reports it. A policy's own thresholds replace this. */
  readonly stuck: boolean;
}

export interface ContainerLogs {
  readonly container: string;
  readonly current?: string;
  readonly previous?: string;
}

interface Observed {
  readonly events: readonly KubeEvent[];
  /** What could not be read, and why. */
  readonly notes: readonly string[];
}

/** All that diagnosis needs of one pod. Not redacted. */
export interface PodObservation extends Observed {
  readonly pod: Pod;
  readonly logs: readonly ContainerLogs[];
  /** Absent where the pod has no node, or the node was not or could not be read. */
  readonly node?: KubeNode | 'deleted';
  /** What earlier readings saw, by container. Status keeps only the last. */
  readonly crashes?: Readonly<Record<string, readonly Crash[]>>;
}

/** The objects around one that is in trouble, as far as they could be read. Others may be among them. */
export interface Relatives {
  readonly top?: Controller;
  readonly pods: readonly Pod[];
  readonly jobs: readonly Job[];
  readonly replicaSets: readonly Controller[];
}

/** A Job that has no unfinished pod, has failed, or runs for long. */
export interface JobObservation extends Observed {
  readonly job: Job;
  readonly relatives?: Relatives;
  /** The pod that explains it: the last that failed, or the one that has run longest. */
  readonly witness?: PodObservation;
}

/** A workload or a CronJob that lacks what it should have made. */
export interface ControllerObservation extends Observed {
  readonly controller: Controller;
  readonly relatives: Relatives;
}

export type Observation = PodObservation | JobObservation | ControllerObservation;

/** The pod whose status, Events and logs were read. */
export const podObserved = (observation: Observation): PodObservation | undefined =>
  'pod' in observation ? observation : 'job' in observation ? observation.witness : undefined;

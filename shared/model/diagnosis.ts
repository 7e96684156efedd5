import * as z from 'zod';
import type { Job } from './kubernetes/controller.ts';
import type { KubeEvent } from './kubernetes/event.ts';
import type { KubeNode } from './kubernetes/node.ts';
import type { Pod } from './kubernetes/pod.ts';

export const SYMPTOMS = ['crash-loop', 'image-pull', 'not-starting', 'terminating', 'failed', 'job-stalled'] as const;
export type Symptom = (typeof SYMPTOMS)[number];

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
  'unknown',
] as const;
export type Cause = (typeof CAUSES)[number];

/** Causes that many workloads get at once when something shared is down. */
// prettier-ignore
export const OUTAGE_CAUSES: readonly Cause[] = [
  'dependency-unreachable', 'probe-failed', 'image-registry-unreachable', 'image-rate-limited', 'sandbox-failed',
  'no-pod-ip', 'volume-unavailable', 'node-lost',
];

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

/** All text is redacted, bounded in length and free of control characters. Only `evidence` may quote a log. */
export interface Diagnosis extends Trouble {
  readonly cause: Cause;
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
}

/** A Job that has no unfinished pod. */
export interface JobObservation extends Observed {
  readonly job: Job;
}

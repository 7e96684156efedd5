import type { Controller } from './controller.ts';
import { builtInKind } from './kinds.ts';

export const REPLICATED_KINDS = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController'];

/** Whether the controller has seen the latest spec, so that its status and revisions describe it. */
export const hasCaughtUp = ({ metadata, status }: Controller): boolean =>
  (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);

/** How many pods a long-running workload wants. Undefined for anything else. */
export function podsWanted(top: Controller | undefined): number | undefined {
  if (!top) return undefined;
  const kind = builtInKind(top) ?? '';
  if (kind === 'DaemonSet') return top.status?.desiredNumberScheduled ?? 1;
  return REPLICATED_KINDS.includes(kind) ? (top.spec?.replicas ?? 1) : undefined;
}

/** The same, also for a CronJob, which makes each run from its spec as it stands and reports no generation. */
export const hasSeenItsSpec = (top: Controller): boolean => top.kind === 'CronJob' || hasCaughtUp(top);

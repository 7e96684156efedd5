import type { Action, Situation } from '../actions/action.ts';
import type { ActionName } from '../model/action-traits.ts';
import type { Budget } from '../model/budget.ts';
import type { Hold } from '../model/hold.ts';
import type { Pause } from '../model/pause.ts';
import type { Mode, PolicySet } from '../model/policy.ts';
import type { Workload } from '../model/workload.ts';

/** Which cluster this is, and how far podmedic may go in it. */
export interface ClusterBounds {
  readonly name: string;
  /** What a person's kubeconfig calls it, for commands to paste. */
  readonly context?: string;
  /** Where podmedic's own pods run. */
  readonly ownNamespace?: string;
  /** Caps every policy. */
  readonly maxMode?: Mode;
  /** The actions that RBAC was granted for. Absent: all. */
  readonly actions?: readonly ActionName[];
}

/** What is known of the cluster as a whole. */
export interface Gates {
  readonly pause?: Pause;
  readonly budget: Budget;
  /** How many workloads are in the storm, if there is one. */
  readonly storm?: number;
  /** When podmedic first saw this workload with an outage cause. */
  readonly outageSeenAt?: number;
}

export interface GuardInput extends Situation {
  readonly action: Action;
  readonly cluster: ClusterBounds;
  readonly limits: PolicySet['limits'];
  readonly gates: Gates;
  readonly workload: Workload;
}

export type Guard = (input: GuardInput) => Hold | undefined;

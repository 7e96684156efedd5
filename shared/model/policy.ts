// Policies as the engine sees them: defaults filled in, durations in milliseconds, single values made lists.
import { type ActionName, TRAITS } from './action-traits.ts';
import type { Cause, Symptom } from './diagnosis.ts';
import type { FixName, Remedy } from './remedy.ts';
import type { Subcause } from './subcause.ts';

export const MODES = ['off', 'dry-run', 'enforce'] as const;
export type Mode = (typeof MODES)[number];

/** The guards that a step can lift with `allow`. */
// prettier-ignore
export const LIFTABLE_GUARDS = [
  'system-namespace', 'bare-pod', 'job-pod', 'ready-pod', 'stateful', 'job-making-progress', 'gitops', 'storm',
  'still-working',
] as const;
export type LiftableGuard = (typeof LIFTABLE_GUARDS)[number];

export interface Step {
  readonly action: ActionName;
  /** `Infinity` for "unlimited". */
  readonly attempts: number;
  readonly force: boolean;
  readonly canary: boolean;
  readonly allow: readonly LiftableGuard[];
  readonly finalizers: readonly string[];
  readonly waitUntil?: 'cleared';
  readonly approval?: 'required';
  readonly fixes: readonly FixName[];
  /** In bytes. */
  readonly maxMemory?: number;
  readonly maxNodes: number;
  readonly lasts: number;
  /** For a step that the engine has derived from another: the action that the policy names. */
  readonly partOf?: ActionName;
}

/** For each key, the values or patterns that fit. */
export type PatternMap = Readonly<Record<string, readonly string[]>>;

/** A field that is absent fits everything. */
export interface Match {
  readonly clusters?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly exceptNamespaces?: readonly string[];
  readonly kinds?: readonly string[];
  readonly names?: readonly string[];
  readonly exceptNames?: readonly string[];
  readonly labels?: PatternMap;
  readonly exceptLabels?: PatternMap;
  readonly namespaceLabels?: PatternMap;
  readonly annotations?: PatternMap;
}

/** A bare cause covers all its subcauses. */
export type CauseName = Cause | `${Cause}/${Subcause}`;

export interface When {
  readonly symptom?: readonly Symptom[];
  readonly causes?: readonly CauseName[];
  readonly exceptCauses?: readonly CauseName[];
  readonly remedy?: readonly Remedy[];
  readonly containers?: readonly string[];
  readonly exceptContainers?: readonly string[];
  readonly exitCodes?: readonly number[];
  readonly restarts?: number;
  readonly within?: number;
  readonly for?: number;
}

/** A weekly span in which a policy may act. One that ends before it starts runs past midnight. */
export interface TimeWindow {
  /** The days on which it starts; 0 is Sunday. */
  readonly days: readonly number[];
  /** Minutes after midnight. */
  readonly from: number;
  readonly to: number;
  readonly timeZone: string;
}

export interface Policy {
  readonly name: string;
  readonly mode?: Mode;
  readonly match: Match;
  readonly when: When;
  readonly then: readonly Step[];
  /** `settle` and `cooldown` fall back to the file's. `actionsPerHour` is a budget beside the cluster's. */
  readonly limits: { readonly settle: number; readonly cooldown: number; readonly actionsPerHour?: number };
  /** Empty: at any time. */
  readonly windows: readonly TimeWindow[];
  /** Pods that agree on these labels share an incident, whatever owns them. */
  readonly groupBy: readonly string[];
  /** Names of configured destinations. `$owner`, or none at all, stands for those that the workload picks. */
  readonly notify: readonly string[];
  readonly logs: 'none' | 'evidence-only' | 'notices';
  /** Between reminders of an incident that stays open. `Infinity` for "never". */
  readonly remind: number;
}

export interface PolicySet {
  readonly mode: Mode;
  readonly limits: {
    readonly settle: number;
    readonly cooldown: number;
    readonly actionsPerHour: number;
    readonly stormThreshold: number;
  };
  readonly policies: readonly Policy[];
}

export const mayRollBack = ({ then }: Policy): boolean => then.some(({ action }) => TRAITS[action].restoresRevision);
export const usesRollback = ({ policies }: PolicySet): boolean => policies.some(mayRollBack);

/** Only its history tells which revision of a DaemonSet is the newest. */
export const changesTemplates = ({ policies }: PolicySet): boolean =>
  policies.some(({ then }) => then.some(({ action }) => TRAITS[action].reach === 'rollout'));

export const mayIsolate = ({ then }: Policy): boolean => then.some(({ action }) => TRAITS[action].kind === 'isolate');

export const hasGroups = ({ policies }: PolicySet): boolean => policies.some(({ groupBy }) => groupBy.length > 0);

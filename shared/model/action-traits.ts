// The table of actions. Policies, RBAC, the guards, the engine and the docs all go by these traits, never by a name.
// What each action writes, and how it is judged and undone, is in shared/actions/NAME.ts.
import { type Grant, may } from './kubernetes/grant.ts';

export const ACTION_KINDS = ['remove', 'contain', 'change', 'resize', 'rerun', 'isolate', 'tell'] as const;
export const REACHES = ['nothing', 'pod', 'job', 'rollout', 'every-pod', 'schedule', 'node'] as const;
export type StepOption = 'force' | 'canary' | 'finalizers' | 'fixes' | 'maxMemory' | 'maxNodes' | 'lasts';

export interface ActionTraits {
  /** Its row in docs/actions.md. */
  readonly summary: string;
  /**
   * `remove` takes one pod away. `contain` fails one Job or pod and keeps it. `change` edits the top owner.
   * `resize` changes one pod in place. `rerun` starts failed work again. `isolate` keeps pods off a node. `tell`
   * writes nothing.
   */
  readonly kind: (typeof ACTION_KINDS)[number];
  /**
   * The pods that it bears on: none; the patient; those of the patient's Job; all of the workload's, either replaced
   * by a `rollout` or stopped outright; a CronJob's runs to come; or those that a node would be given.
   */
  readonly reach: (typeof REACHES)[number];
  /** Whether Argo CD or Flux would put back what it changes. */
  readonly isRevertedByGitOps: boolean;
  /** Whether it returns to an older revision, which needs the workload's history and a record of what was healthy. */
  readonly restoresRevision: boolean;
  /** What it needs beyond the reads of a diagnosis. Adding a write here widens the role of everybody who upgrades. */
  readonly rights: readonly Grant[];
  /** The keys that its step may have, beside `attempts`, `allow`, `waitUntil` and `approval`. */
  readonly options: readonly StepOption[];
  /** Kinds to which it never applies. A policy that matches only these gets a warning. */
  readonly neverFor: readonly string[];
}

const READ_BUDGETS = may('list', 'policy', 'poddisruptionbudgets');
const FAIL_PODS = may('patch', '', 'pods', 'pods/status');
const READ_MEMORY_BOUNDS = [
  ...may('list', '', 'limitranges'),
  ...may('list', 'autoscaling.k8s.io', 'verticalpodautoscalers'),
];
const SERVICES = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'ReplicationController'];

const TABLE = {
  notify: {
    summary: "Nothing beyond the incident's notices. Ahead of another step, it gives people 15 minutes an attempt.",
    kind: 'tell',
    reach: 'nothing',
    isRevertedByGitOps: false,
    restoresRevision: false,
    rights: [],
    options: ['canary'],
    neverFor: [],
  },
  'delete-pod': {
    summary:
      'Deletes the pod; with `force`, with no grace period. It also clears evicted and shut-down pods, and, with `force`, those stuck in Terminating or on a lost node.',
    kind: 'remove',
    reach: 'pod',
    isRevertedByGitOps: false,
    restoresRevision: false,
    // A Job waits for a force-deleted pod on a lost node until that pod is marked as failed.
    rights: [...may('delete', '', 'pods'), ...may('patch', '', 'pods/status'), ...READ_BUDGETS],
    options: ['force', 'canary'],
    neverFor: [],
  },
  'evict-pod': {
    summary: 'Evicts the pod, honouring PodDisruptionBudgets',
    kind: 'remove',
    reach: 'pod',
    isRevertedByGitOps: false,
    restoresRevision: false,
    rights: [...may('create', '', 'pods/eviction'), ...READ_BUDGETS],
    options: ['canary'],
    neverFor: [],
  },
  'fail-job': {
    summary: 'Fails the Job and keeps its stuck pods',
    kind: 'contain',
    reach: 'job',
    isRevertedByGitOps: false,
    restoresRevision: false,
    rights: [...FAIL_PODS, ...may('patch', 'batch', 'jobs')],
    options: [],
    neverFor: SERVICES,
  },
  'fail-pod': {
    summary: "Fails and keeps a batch pod that no Job owns, such as Airflow's or Spark's",
    kind: 'contain',
    reach: 'pod',
    isRevertedByGitOps: false,
    restoresRevision: false,
    rights: FAIL_PODS,
    options: [],
    neverFor: [...SERVICES, 'Job', 'CronJob'],
  },
  rollback: {
    summary: 'Returns a Deployment, StatefulSet or DaemonSet to a revision that was healthy',
    kind: 'change',
    reach: 'rollout',
    isRevertedByGitOps: true,
    restoresRevision: true,
    rights: [
      ...may('get', 'apps', 'controllerrevisions'),
      ...may('list', 'apps', 'controllerrevisions'),
      ...may('patch', 'apps', 'deployments', 'statefulsets', 'daemonsets'),
      ...may('delete', '', 'pods'),
    ],
    options: ['canary'],
    neverFor: ['Job', 'CronJob', 'ReplicationController'],
  },
  'scale-to-zero': {
    summary: 'Scales a Deployment, StatefulSet, ReplicaSet or ReplicationController to 0',
    kind: 'change',
    reach: 'every-pod',
    isRevertedByGitOps: true,
    restoresRevision: false,
    // The record of the change is written through /status, which cannot touch the pod template.
    rights: ['scale', 'status'].flatMap((part) => [
      ...may('patch', '', `replicationcontrollers/${part}`),
      ...may('patch', 'apps', `deployments/${part}`, `statefulsets/${part}`, `replicasets/${part}`),
    ]),
    options: ['canary'],
    neverFor: ['Job', 'CronJob', 'DaemonSet'],
  },
  'suspend-cronjob': {
    summary: 'Stops a CronJob from starting runs. A run that is stuck stays so, unless a `fail-job` step comes first.',
    kind: 'change',
    reach: 'schedule',
    isRevertedByGitOps: true,
    restoresRevision: false,
    rights: may('patch', 'batch', 'cronjobs'),
    options: ['canary'],
    neverFor: SERVICES,
  },
  'remove-finalizers': {
    summary: 'Removes the named finalizers, and no others, from a pod that is past its grace period',
    kind: 'remove',
    reach: 'pod',
    isRevertedByGitOps: false,
    restoresRevision: false,
    rights: may('patch', '', 'pods'),
    options: ['canary', 'finalizers'],
    neverFor: [],
  },
  'apply-fix': {
    summary: "Patches a Deployment, StatefulSet, DaemonSet or CronJob with the finding's [fix](cures.md#apply-fix)",
    kind: 'change',
    reach: 'rollout',
    isRevertedByGitOps: true,
    restoresRevision: false,
    rights: [
      ...may('patch', 'apps', 'deployments', 'statefulsets', 'daemonsets'),
      ...may('patch', 'batch', 'cronjobs'),
      ...may('delete', '', 'pods'),
      ...READ_MEMORY_BOUNDS,
    ],
    options: ['fixes', 'maxMemory'],
    neverFor: ['ReplicationController'],
  },
  'resize-pod': {
    summary: "Raises a pod's memory [in place](cures.md#resize-pod), and leaves its template alone",
    kind: 'resize',
    reach: 'pod',
    isRevertedByGitOps: false,
    restoresRevision: false,
    rights: [...may('patch', '', 'pods/resize'), ...READ_MEMORY_BOUNDS],
    options: ['maxMemory'],
    neverFor: [],
  },
  'rerun-job': {
    summary: '[Runs a failed Job again](cures.md#rerun-job) under a new name, with a fix if the step lists one',
    kind: 'rerun',
    reach: 'job',
    isRevertedByGitOps: false,
    restoresRevision: false,
    // A CronJob's `concurrencyPolicy` counts only the runs that its status lists.
    rights: [
      ...may('create', 'batch', 'jobs'),
      ...may('patch', 'batch', 'jobs', 'cronjobs/status'),
      ...READ_MEMORY_BOUNDS,
    ],
    options: ['fixes', 'maxMemory'],
    neverFor: SERVICES,
  },
  'quarantine-node': {
    summary:
      '[Taints a bad node](cures.md#quarantine-node) for a time, and then replaces the pods that are stuck on it',
    kind: 'isolate',
    reach: 'node',
    isRevertedByGitOps: false,
    restoresRevision: false,
    rights: [...may('patch', '', 'nodes'), ...may('delete', '', 'pods'), ...READ_BUDGETS],
    options: ['canary', 'maxNodes', 'lasts'],
    neverFor: ['DaemonSet'],
  },
} as const satisfies Record<string, ActionTraits>;

export type ActionName = keyof typeof TABLE;
export const TRAITS: Readonly<Record<ActionName, ActionTraits>> = TABLE;
export const ACTIONS = Object.keys(TABLE) as readonly ActionName[];

export const actionsThat = (fit: (traits: ActionTraits) => boolean): ActionName[] =>
  ACTIONS.filter((name) => fit(TRAITS[name]));

const ONLY_TELL: readonly string[] = actionsThat(({ kind }) => kind === 'tell');

/** Said of a step or an attempt, also of a later release's. One that only tells spends no budget and needs no right. */
export const touchesCluster = ({ action }: { readonly action: string }): boolean => !ONLY_TELL.includes(action);

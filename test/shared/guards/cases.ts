// For each guard, situations in which it holds an action back.
import { onTestFinished } from 'vitest';
import { actions } from '../../../shared/actions/index.ts';
import { policySet, cannotStartPolicy, ownedBy, timestamp } from '../../support/builders.ts';
import type { Rig } from '../../support/engine-rig.ts';
import type { Simulation } from '../../support/simulation.ts';

export interface GuardCase {
  /** The name of the guard's function. */
  guard: string;
  code: string;
  where: string;
  step: object;
  /** Laid over the policy, whose `when` is three restarts. */
  policy?: object;
  file?: object;
  bounds?: object;
  /** Brings it about. Writes that are made in here do not count. */
  arrange(cluster: Simulation, rig: Rig): unknown;
  runFor?: string;
  /** Something else stops the write too, so without the guard only the reason changes. */
  isBackedUp?: true;
  /** Other incidents than the one that is opted out are opened. */
  tellsOthers?: true;
}

export const IGNORED = { annotations: { 'podmedic/ignore': 'true' } };
export const ARGO = { annotations: { 'argocd.argoproj.io/tracking-id': 'x' } };
export const DELETES_CLAIMS = { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } };
export const DEBUGGED = { spec: { ephemeralContainers: [{ name: 'debugger-x', image: 'busybox' }] } };
export const CANNOT_START = { when: cannotStartPolicy({}).when };
const RETRIES = { restartPolicy: 'OnFailure' };

export const force = { action: 'delete-pod', force: true };
export const scale = { action: 'scale-to-zero' };
export const failJob = { action: 'fail-job' };
export const suspend = { action: 'suspend-cronjob' };
const failPod = { action: 'fail-pod' };
const rollback = { action: 'rollback' };

type Arrange = GuardCase['arrange'];

export const crashing =
  (options = {}, kind = 'Deployment'): Arrange =>
  (cluster) =>
    cluster.workload(kind, 'web', 'crash', options);

export const job =
  (image: string, options = {}): Arrange =>
  (cluster) =>
    cluster.workload('Job', 'web', image, options);

/** A workload whose pods work, and of which the first ones get these ailments, in `container`. */
export const ailing =
  (kind: string, options: object, ailments: string[], container = 'app'): Arrange =>
  (cluster) => {
    cluster.workload(kind, 'web', 'good', options);
    for (const [index, as] of ailments.entries()) cluster.afflict(cluster.podsOf('web')[index], as, container);
  };

export const inTurn =
  (...steps: Arrange[]): Arrange =>
  async (cluster, rig) => {
    for (const step of steps) await step(cluster, rig);
  };

export const edit =
  (kind: string, patch: object, index = 0): Arrange =>
  (cluster) =>
    cluster.edit(cluster.all(kind)[index], patch);

const moveTo =
  (namespace: string): Arrange =>
  (cluster) => {
    for (const { kind, metadata } of cluster.objects.values())
      if (!['Node', 'Namespace'].includes(kind)) metadata.namespace = namespace;
  };

export const forbid =
  (kind: string): Arrange =>
  (cluster) =>
    cluster.forbidden.add(kind);

const after =
  (duration: string): Arrange =>
  (_, rig) =>
    rig.run(duration, 10_000);

const release =
  (image: string, kind = 'Deployment'): Arrange =>
  (cluster) =>
    cluster.setImage(cluster.all(kind)[0], image);

const ranWell = (options = {}, kind = 'Deployment') => inTurn(ailing(kind, options, []), after('2m'));
const crashFirstPod: Arrange = (cluster) => cluster.afflict(cluster.podsOf('web')[0]);

export const stuckRun: Arrange = (cluster) => {
  cluster.trigger(cluster.workload('CronJob', 'web', 'missing'));
  cluster.step();
};

/** A later run of the CronJob, which behaves so. */
export const laterRun =
  (as: string): Arrange =>
  (cluster, rig) => {
    rig.idle('5s');
    cluster.trigger(cluster.all('CronJob')[0]).spec.template.spec.containers[0].image = as;
    cluster.step();
    cluster.step();
  };

const budgetOf =
  (spec: object): Arrange =>
  (cluster) =>
    cluster.add({
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { selector: { matchLabels: { app: 'web' } }, ...spec },
    });

export const withSidecars = (replicas: number) => ({
  replicas,
  podManagementPolicy: 'Parallel',
  pod: { sidecar: 'good' },
});

export const MEMORY = { fixes: ['memory'], maxMemory: '1Gi' };
export const applyFix = { action: 'apply-fix', ...MEMORY };
export const resize = { action: 'resize-pod', maxMemory: '1Gi' };
export const rerun = { action: 'rerun-job' };
export const quarantine = { action: 'quarantine-node' };
export const JOB_FAILED = { when: { symptom: 'job-failed' } };
export const BAD_NODE = { when: { remedy: 'other-node', for: '30s' } };

/** A workload with a limit of 64Mi, whose program needs more. */
export const starved =
  (options: any = {}, kind = 'Deployment', needs = 100): Arrange =>
  (cluster) =>
    cluster.workload(kind, 'web', `needs:${needs}`, { ...options, pod: { limit: '64Mi', ...options.pod } });
const adding =
  (kind: string, rest: object): Arrange =>
  (cluster) =>
    cluster.add({ kind, metadata: { name: 'web' }, ...rest });
export const autoscaled = (spec = {}) =>
  adding('VerticalPodAutoscaler', { spec: { targetRef: { kind: 'Deployment', name: 'web' }, ...spec } });
export const limitRange = (limit: object) => adding('LimitRange', { spec: { limits: [limit] } });
export const quota = (hard: string, spec = {}) =>
  adding('ResourceQuota', { spec, status: { hard: { 'limits.memory': hard }, used: { 'limits.memory': '64Mi' } } });
export const setLimit =
  (memory: string): Arrange =>
  (cluster) =>
    cluster.edit(
      cluster.all('Deployment')[0],
      { spec: { template: { spec: { containers: [{ name: 'app', resources: { limits: { memory } } }] } } } },
      true,
    );
export const failedRun =
  (spec = {}, image = 'fails'): Arrange =>
  (cluster) => {
    const cronJob = cluster.workload('CronJob', 'web', image, { pod: { limit: '64Mi' }, ...spec });
    cronJob.spec.jobTemplate.spec.backoffLimit = 0;
    cluster.trigger(cronJob);
    cluster.step();
    cluster.step();
  };
/** Two workloads are stuck on a node of this name, and one runs well on node-1. */
export const badNode =
  (name = 'node-2', pod = {}, metadata = {}): Arrange =>
  (cluster) => {
    cluster.node(name, metadata);
    cluster.badNodes.set(name, cluster.now);
    cluster.workload('Deployment', `well-beside-${name}`, 'good');
    for (const app of ['a', 'b'])
      cluster.workload('Deployment', `${app}-on-${name}`, 'good', { pod: { labels: { prefers: name }, ...pod } });
  };
const withStep =
  (then: object, arrange: Arrange): Arrange =>
  async (cluster, rig) => {
    const { policies } = rig;
    rig.policies = policySet([{ name: 'earlier', when: { restarts: 3 }, then }]);
    await arrange(cluster, rig);
    rig.policies = policies;
  };
const takenNode = adding('Node', { spec: { taints: [{ key: 'podmedic/quarantine', effect: 'NoSchedule' }] } });
const manyNodes =
  (count: number): Arrange =>
  (cluster) =>
    Array.from({ length: count }, (_, index) => cluster.node(`spare-${index}`));
const GPU = { gpu: 'yes' };

type Row = [where: string, step: object, arrange: Arrange, rest?: Partial<GuardCase>];

const of = (guard: string, code: string, ...rows: Row[]): GuardCase[] =>
  rows.map(([where, step, arrange, rest]) => ({ guard, code, where, step, arrange, ...rest }));

/** Until the test ends, the action lacks a trait, as a new one might. */
export const withoutTrait = (action: string, trait: string) => () => {
  const declared = actions[action][trait];
  delete actions[action][trait];
  onTestFinished(() => void (actions[action][trait] = declared));
};

const isBackedUp = true;
const policy = CANNOT_START;

// prettier-ignore
export const GUARD_CASES: GuardCase[] = [
  ...of('optedOut', 'opted-out',
    ['on the top owner', force, crashing({ metadata: IGNORED })],
    ['on the namespace', force, inTurn(edit('Namespace', { metadata: IGNORED }), crashing())],
    ['on a CronJob', suspend, inTurn(stuckRun, edit('CronJob', { metadata: IGNORED })), { policy }],
    ['on the pod of a CronJob', suspend, inTurn(stuckRun, edit('Pod', { metadata: IGNORED })), { policy, isBackedUp }]),
  ...of('undeclared', 'not-applicable',
    ['for an action that does not say whether GitOps reverts it', scale, inTurn(crashing({ metadata: ARGO }), withoutTrait('scale-to-zero', 'isRevertedByGitOps'))]),
  ...of('siblingOptedOut', 'opted-out',
    ['on another pod of the Job', failJob, inTurn(job('missing', { parallelism: 2 }), edit('Pod', { metadata: IGNORED }, 1)), { policy }],
    ['on another replica', scale, inTurn(crashing({ replicas: 2 }), edit('Pod', { metadata: IGNORED }, 1))]),
  ...of('paused', 'paused',
    ['everywhere', force, inTurn(crashing(), (_, rig) => rig.setPaused(true)), { isBackedUp }]),
  ...of('invalidAnnotation', 'invalid-annotation',
    ['on an owner', force, crashing({ metadata: { annotations: { 'podmedic/for': 'soon' } } })]),
  ...of('cannotRead', 'cannot-read',
    ['for an owner', force, inTurn(forbid('Deployment'), crashing())],
    ['for the namespace', force, inTurn(forbid('Namespace'), crashing())]),
  ...of('systemNamespace', 'system-namespace',
    ['in kube-system', force, inTurn(crashing(), moveTo('kube-system'))],
    ["in podmedic's own", force, inTurn(crashing(), moveTo('podmedic'))],
    ['for a critical pod', force, crashing({ pod: { priorityClassName: 'system-node-critical' } })],
    ['for a static pod', force, crashing({ pod: { annotations: { 'kubernetes.io/config.mirror': 'x' } } })]),
  ...of('undone', 'undone',
    ['after an undo', scale, inTurn(crashing(), after('2m'), (_, rig) => rig.undo())]),
  ...of('actionNotEnabled', 'action-not-enabled',
    ['without its rights', force, crashing(), { bounds: { actions: ['fail-job'] } }]),
  ...of('irreversible', 'irreversible',
    ['for claims that scaling deletes', scale, crashing(DELETES_CLAIMS, 'StatefulSet')],
    ['with no history to undo from', rollback, inTurn(ranWell({ revisionHistoryLimit: 0 }), release('crash'))]),
  ...of('waitsOnPurpose', 'waits-on-purpose',
    ['in a batch queue', failJob, job('huge', { pod: { schedulerName: 'volcano' } }), { policy }],
    ['in a pod group', failJob, job('huge', { pod: { labels: { 'scheduling.x-k8s.io/pod-group': 'a' } } }), { policy }],
    ['in a suspended Job', failJob, job('missing', { suspend: true }), { policy }],
    ["in another controller's Job", failJob, job('missing', { managedBy: 'example.com/other' }), { policy }]),
  ...of('beingDebugged', 'being-debugged',
    ['in the pod', force, inTurn(crashing(), edit('Pod', DEBUGGED))],
    ['in another replica', scale, inTurn(crashing({ replicas: 2 }), edit('Pod', DEBUGGED, 1))]),
  ...of('canary', 'verifying',
    ['while the first is judged', force, inTurn(ailing('Deployment', { replicas: 2 }, ['crash']), after('30s'), (c) => c.afflict(c.podsOf('web')[1]), after('40s')), { policy: { limits: { settle: '10m' } } }]),
  ...of('barePod', 'bare-pod',
    ['without an owner', force, (c) => c.pod('web', 'crash')],
    ['for an eviction', { action: 'evict-pod' }, (c) => c.pod('web', 'crash')],
    ['owned by a pod', force, (c) => c.pod('web', 'crash', { metadata: { ownerReferences: ownedBy(c.pod('driver', 'good')) } })]),
  ...of('jobPod', 'job-pod',
    ['of a Job', force, job('crash', { pod: RETRIES })]),
  ...of('stateful', 'stateful',
    ['that its node has not stopped', force, inTurn(ailing('StatefulSet', {}, []), (c) => (c.frozen.add(c.all('Pod')[0].metadata.uid), c.remove(c.all('Pod')[0], 30))), { policy: { when: { symptom: 'terminating', for: '10s' } }, isBackedUp }]),
  ...of('gitops', 'gitops',
    ["by Argo CD's annotation", scale, crashing({ metadata: ARGO })],
    ["by Argo CD's field manager", scale, crashing({ metadata: { managedFields: [{ manager: 'argocd-controller' }] } })],
    ["by Flux's label", scale, crashing({ metadata: { labels: { 'helm.toolkit.fluxcd.io/name': 'x' } } })],
    ['for a fix', applyFix, starved({ metadata: ARGO })],
    ['for a CronJob', suspend, inTurn(stuckRun, edit('CronJob', { metadata: ARGO })), { policy }]),
  ...of('laterRunSucceeded', 'later-run-succeeded',
    ['by its Job', suspend, inTurn(stuckRun, laterRun('finishes')), { policy }],
    ["by the CronJob's status", suspend, inTurn(stuckRun, (c) => c.edit(c.all('CronJob')[0], { status: { lastSuccessfulTime: timestamp(c.now + 5000) } })), { policy }]),
  ...of('rollout', 'rollout-paused',
    ['by its team', rollback, inTurn(ranWell(), release('crash'), edit('Deployment', { spec: { paused: true } }))]),
  ...of('newerRevision', 'rollout-under-way',
    ['beside an old pod that crashes', scale, inTurn(crashing(), release('huge'))]),
  ...of('alreadyRolledBack', 'already-rolled-back',
    ['and sick again', { ...rollback, attempts: 3 }, inTurn(ranWell({ strategy: 'Recreate' }), release('good:2'), after('2m'), release('crash'), after('90s'), crashFirstPod), { isBackedUp }]),
  ...of('noHealthyRevision', 'no-healthy-revision',
    ['for a first revision', rollback, crashing(), { isBackedUp }],
    ['for a database that may be down', rollback, inTurn(ranWell({ strategy: 'Recreate' }), release('no-database'))]),
  ...of('revisionWasHealthy', 'revision-was-healthy',
    ['before its trouble', rollback, inTurn(ranWell(), release('good:2'), after('3m'), crashFirstPod)]),
  ...of('jobMakingProgress', 'job-making-progress',
    ['beside a working pod', failJob, ailing('Job', { parallelism: 2, pod: RETRIES }, ['crash'])],
    ['beside a long pull', failJob, inTurn(job('pulling', { parallelism: 2 }), (c) => c.afflict(c.podsOf('web')[0], 'missing')), { policy: { when: { symptom: 'image-pull', for: '1m' } } }]),
  ...of('stillWorking', 'still-working',
    ['in a retry', failJob, job('retried', { pod: RETRIES }), { runFor: '45s' }],
    ['beside a sidecar that crashes', failJob, job('good', { pod: { ...RETRIES, sidecar: 'crash' } })],
    ['beside a native sidecar that crashes', failJob, job('good', { pod: { nativeSidecar: 'crash' } })],
    ['beside a sidecar with no image', failJob, job('good', { pod: { sidecar: 'missing' } }), { policy }],
    ['in a task', failPod, (c) => c.pod('web', 'good', { restartPolicy: 'Never', sidecar: 'missing' }), { policy }],
    ['in a long pull', failJob, job('pulling'), { policy }],
    ['in replicas that Recreate would stop', applyFix, inTurn(starved({ replicas: 2, strategy: { type: 'Recreate' } }, 'Deployment', 10), (c) => c.afflict(c.podsOf('web')[0], 'oom'))],
    ['in the quorum of a Parallel set', applyFix, inTurn(starved({ replicas: 3, podManagementPolicy: 'Parallel' }, 'StatefulSet', 10), (c) => c.afflict(c.podsOf('web')[0], 'oom'))],
    ['in a consumer', scale, ailing('Deployment', { pod: { sidecar: 'missing' } }, []), { policy }],
    ['in a later run', suspend, inTurn(stuckRun, laterRun('good')), { policy }]),
  ...of('inOrder', 'one-at-a-time',
    ['behind a lower ordinal', force, ailing('StatefulSet', { replicas: 2 }, ['unready', 'crash'])]),
  ...of('oneAtATime', 'one-at-a-time',
    ['while a peer is replaced', { ...force, canary: false }, inTurn(ailing('Deployment', withSidecars(3), ['crash'], 'proxy'), after('30s'), (c) => c.afflict(c.podsOf('web')[1], 'crash', 'proxy'), after('40s')), { policy: { limits: { settle: '10m' } } }]),
  ...of('peerDown', 'peer-down',
    ['in a quorum', force, inTurn(ailing('StatefulSet', withSidecars(3), ['crash'], 'proxy'), (c) => c.afflict(c.podsOf('web')[2], 'huge'))]),
  ...of('withinDisruptionBudget', 'disruption-budget',
    ['by minAvailable', force, inTurn(budgetOf({ minAvailable: 2 }), ailing('StatefulSet', withSidecars(2), ['crash'], 'proxy'))],
    ['by maxUnavailable', force, inTurn(budgetOf({ maxUnavailable: '0%' }), ailing('Deployment', withSidecars(3), ['crash'], 'proxy'))]),
  ...of('storm', 'storm',
    ['of three', force, (c) => ['web', 'b', 'c'].map((name) => c.workload('Deployment', name, 'no-database')), { file: { limits: { stormThreshold: 2 } } }]),
  ...of('outsideWindow', 'outside-window',
    ['by day', force, crashing(), { policy: { windows: [{ from: '01:00', to: '02:00', timeZone: 'UTC' }] } }]),
  ...of('outageWait', 'outage-wait',
    ['in its first minute', force, (c, rig) => (c.workload('Deployment', 'web', 'no-database'), rig.idle('1h')), { runFor: '45s' }]),
  ...of('cooldown', 'cooldown',
    ['after a failure', { ...force, attempts: 2 }, inTurn(crashing(), after('90s')), { policy: { limits: { cooldown: '1h' } } }]),
  ...of('budget', 'budget',
    ['once spent', { ...force, attempts: 2 }, inTurn(crashing(), after('90s')), { file: { limits: { actionsPerHour: 1, cooldown: '1s' } }, isBackedUp }]),
  ...of('backOff', 'refused',
    ['for a while', force, inTurn(crashing(), (c) => (c.refuse = () => ({ outcome: 'refused', message: 'no' })), after('12m'), (c) => (c.refuse = () => undefined))]),
  ...of('nodeOptedOut', 'opted-out', ['on the Node', quarantine, badNode('node-2', {}, IGNORED), { policy: BAD_NODE, tellsOthers: true }]),
  ...of('reverted', 'reverted', ['by a deploy', { ...applyFix, attempts: 3 }, inTurn(starved(), after('6m'), setLimit('64Mi'))],
    ['for a rollback to it', rollback, inTurn(starved(), withStep(applyFix, after('6m')), setLimit('64Mi'))]),
  ...of('verticalAutoscaler', 'vertical-autoscaler',
    ['for a fix', applyFix, inTurn(autoscaled(), starved())],
    ['for a resize', resize, inTurn(autoscaled({ updatePolicy: { updateMode: 'Initial' } }), starved())]),
  ...of('runActive', 'run-active',
    ['under Forbid', rerun, inTurn(failedRun({ concurrencyPolicy: 'Forbid' }), laterRun('good')), { policy: JOB_FAILED }],
    ['behind a later run', rerun, inTurn(failedRun(), laterRun('good')), { policy: JOB_FAILED }]),
  ...of('runActive', 'waits-on-purpose', ['in a suspended CronJob', rerun, inTurn(failedRun(), edit('CronJob', { spec: { suspend: true } })), { policy: JOB_FAILED }]),
  ...of('noRoom', 'no-room',
    ["over a LimitRange's maximum", applyFix, inTurn(limitRange({ type: 'Container', max: { memory: '100Mi' } }), starved())],
    ["over a LimitRange's ratio", resize, inTurn(limitRange({ type: 'Pod', maxLimitRequestRatio: { memory: '4' } }), starved())],
    ['in a quota with no room for the rollout', applyFix, inTurn(quota('150Mi'), starved())],
    ['on nodes that are too small', applyFix, inTurn(edit('Node', { status: { allocatable: { memory: '100Mi' } } }), starved())]),
  ...of('nodeLimit', 'node-limit',
    ['beside one in quarantine', quarantine, inTurn(manyNodes(20), takenNode, badNode()), { policy: BAD_NODE }],
    ['past a fifth', { ...quarantine, maxNodes: 5 }, inTurn(manyNodes(6), takenNode, badNode()), { policy: BAD_NODE }]),
  ...of('lastNode', 'last-node', ['with the label that its pods need', quarantine, badNode('node-2', { nodeSelector: GPU }, { labels: GPU }), { policy: BAD_NODE }]),
  ...of('awaitingQuarantine', 'awaiting-quarantine', ['while the node cannot be taken', quarantine, inTurn(takenNode, badNode()), { policy: BAD_NODE }]),
  ...of('notCleared', 'not-cleared',
    ['while the Service has no pod', { ...force, waitUntil: 'cleared' }, inTurn((c) => c.add({ kind: 'Service', metadata: { name: 'stock' }, spec: { selector: { app: 'stock' } } }), (c) => c.workload('Deployment', 'web', 'no-stock'))],
    ['while nobody has got through to the address', { ...force, waitUntil: 'cleared' }, (c) => c.workload('Deployment', 'web', 'no-database')],
    ['for trouble with no blocker', { ...force, waitUntil: 'cleared' }, crashing()]),
  ...of('readyPod', 'ready-pod',
    ['for scaling, beside a working replica', scale, ailing('Deployment', { replicas: 2 }, ['crash'])]),
];

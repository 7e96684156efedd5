// Just enough of the kubelet and the controllers, after what they were measured to do. test/e2e has the real ones.
import { createHash } from 'node:crypto';
import { parseQuantity } from '../../shared/model/kubernetes/quantity.ts';
import { type Image, ownedBy, template, timestamp } from './builders.ts';
import { FakeCluster } from './fake-cluster.ts';
import { type Behaviour, exitOf, LOGS, runningStatus } from './simulated-kubelet.ts';

const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';
const NO_ACCOUNT = 'pods "x-" is forbidden: error looking up service account shop/absent';

const FIRST_EVENTS = {
  pulling: { type: 'Normal', reason: 'Pulling', message: 'Pulling image "large"' },
  'no-network': {
    type: 'Warning',
    reason: 'FailedCreatePodSandBox',
    message:
      'Failed to create pod sandbox: rpc error: failed to setup network for sandbox: plugin type="aws-cni" failed (add): connection refused',
  },
};

const hash = (value: unknown) => createHash('sha1').update(JSON.stringify(value)).digest('hex').slice(0, 6);
const isDone = (pod: any) => ['Failed', 'Succeeded'].includes(pod.status?.phase);
const isActive = (pod: any) => !isDone(pod) && !pod.metadata.deletionTimestamp;
const isChildOf = (owner: any) => (child: any) => child.metadata.ownerReferences?.[0].uid === owner.metadata.uid;
const isReady = (pod: any) => pod.status?.conditions?.some((c: any) => c.type === 'Ready' && c.status === 'True');

export class Simulation extends FakeCluster {
  /** Containers that behave otherwise than their image says, by `UID/NAME`. A new pod is free of it. */
  private readonly ailments = new Map<string, Behaviour>();
  /** Pods whose kubelet has gone silent. */
  readonly frozen = new Set<string>();
  /** The pods as the Job controller last saw them, while its watch on them is broken. */
  private stalePods: any[] | undefined;
  /** By name: since when a node has been unable to give a new pod its network. */
  readonly badNodes = new Map<string, number>();
  private readonly resized = new Map<string, number>();
  private made = 0;

  constructor() {
    super();
    this.logOf = (pod, container) => {
      const { as } = this.behaviourOf(pod, container);
      return LOGS[as === 'fails' ? 'crash' : as] ?? 'ready\n';
    };
    this.add({ kind: 'Namespace', metadata: { name: 'shop' } });
    this.node('node-1');
  }

  node(name: string, metadata = {}) {
    return this.add({
      kind: 'Node',
      metadata: { name, ...metadata },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
  }

  /** A resize works at once here. What a real kubelet makes of one is in test/e2e. */
  override async write(write: any) {
    const result = await super.write(write);
    if (write.subresource === 'resize' && result.outcome === 'done') this.resized.set(write.target.uid, this.now);
    return result;
  }

  workload(kind: string, name: string, image: Image, { replicas = 1, metadata, pod, ...spec }: any = {}) {
    const isBatch = kind === 'Job' || kind === 'CronJob';
    const pods = { template: template(name, image, { ...(isBatch && { restartPolicy: 'Never' }), ...pod }) };
    const own =
      kind === 'CronJob' ? { jobTemplate: { spec: pods } } : { ...pods, selector: { matchLabels: { app: name } } };
    const object = this.add({
      kind,
      metadata: { name, ...metadata },
      spec: { ...own, ...(!isBatch && { replicas }), ...spec },
    });
    this.step();
    return object;
  }

  pod(name: string, image: Image, { metadata, ...spec }: any = {}) {
    const made = template(name, image, spec);
    const pod = this.add({ kind: 'Pod', ...made, metadata: { ...made.metadata, name, ...metadata } });
    this.step();
    return pod;
  }

  setImage(workload: any, image: Image) {
    this.edit(workload, { spec: { template: { spec: { containers: template('', image).spec.containers } } } });
  }

  /** From now on this one container acts as if it ran `as`. */
  afflict(pod: any, as: Image = 'crash', container = 'app') {
    this.ailments.set(`${pod.metadata.uid}/${container}`, { as, since: this.now });
  }

  /** The Job controller still sees Jobs change, but no pod, until the returned function is called. */
  breakJobControllersPodWatch() {
    this.stalePods = structuredClone(this.all('Pod'));
    return () => void (this.stalePods = undefined);
  }

  /** Starts a run of a CronJob. */
  trigger(cronJob: any) {
    if (cronJob.spec.suspend) return undefined;
    const metadata = { name: `${cronJob.metadata.name}-${++this.made}`, ownerReferences: ownedBy(cronJob) };
    return this.add({ kind: 'Job', metadata, spec: structuredClone(cronJob.spec.jobTemplate.spec) });
  }

  podsOf(name: string) {
    return this.all('Pod').filter((pod) => pod.metadata.labels?.app === name);
  }

  behaviourOf({ metadata, spec }: any, container = 'app'): Behaviour {
    const { image, resources } = [...spec.containers, ...(spec.initContainers ?? [])].find(
      ({ name }) => name === container,
    );
    const [named, tag] = image.split(':');
    const since = Date.parse(metadata.creationTimestamp);
    if (this.badNodes.has(spec.nodeName) && since >= this.badNodes.get(spec.nodeName))
      return { as: 'no-network', since };
    const resizedAt = this.resized.get(metadata.uid) ?? since;
    const isFed = (parseQuantity(resources?.limits?.memory) ?? Infinity) >= Number(tag) * 2 ** 20;
    const whenFed = spec.restartPolicy === 'Never' ? 'finishes' : 'good';
    const byImage = named === 'needs' ? { as: isFed ? whenFed : 'oom', since: resizedAt } : { as: named, since };
    return this.ailments.get(`${metadata.uid}/${container}`) ?? byImage;
  }

  step() {
    for (const object of this.objects.values()) {
      const owner = object.metadata.ownerReferences?.[0];
      if (owner && owner.kind !== 'Workflow' && owner.kind !== 'Node' && !this.objects.has(owner.uid))
        this.remove(object);
    }
    for (const deployment of this.all('Deployment')) this.runDeployment(deployment);
    for (const set of this.all('StatefulSet')) this.runStatefulSet(set);
    for (const job of this.all('Job')) this.runJob(job);
    for (const pod of this.stalePods ? [] : this.all('Pod')) this.countForJob(pod);
    for (const pod of this.all('Pod')) if (!this.frozen.has(pod.metadata.uid)) this.runPod(pod);
  }

  private childrenOf(kind: string, owner: any) {
    return this.all(kind).filter(isChildOf(owner));
  }

  private addPod(owner: any, from: any, labels: object, name = `${owner.metadata.name}-${++this.made}`) {
    const { metadata, spec } = structuredClone(from);
    const own = { name, labels: { ...metadata.labels, ...labels }, ownerReferences: ownedBy(owner) };
    const tracking = owner.kind === 'Job' && { finalizers: [JOB_TRACKING, ...(metadata.finalizers ?? [])] };
    this.add({ kind: 'Pod', metadata: { ...metadata, ...own, ...tracking }, spec });
  }

  /** Old pods stay until all the new ones are Ready, unless the strategy is Recreate. */
  private runDeployment(deployment: any) {
    const { template: wanted, replicas, strategy, paused } = deployment.spec;
    const revision = hash(wanted.spec);
    const sets = this.childrenOf('ReplicaSet', deployment);
    const numberOf = (set: any) => Number(set.metadata.annotations?.['deployment.kubernetes.io/revision'] ?? 0);
    const labels = { ...wanted.metadata.labels, 'pod-template-hash': revision };
    const current =
      sets.find((set) => set.metadata.labels['pod-template-hash'] === revision) ??
      this.add({
        kind: 'ReplicaSet',
        metadata: { name: `${deployment.metadata.name}-${revision}`, labels, ownerReferences: ownedBy(deployment) },
        spec: { template: { ...structuredClone(wanted), metadata: { ...wanted.metadata, labels } } },
      });
    const newest = Math.max(0, ...sets.filter((set) => set !== current).map(numberOf));
    const number = `${Math.max(newest + 1, numberOf(current))}`;
    this.edit(current, { metadata: { annotations: { 'deployment.kubernetes.io/revision': number } } });

    const pods = this.childrenOf('Pod', current).filter(isActive);
    const creatable = wanted.spec.serviceAccountName === 'absent' ? 0 : replicas;
    for (const set of sets) if (set !== current) this.reportRefusal(set, false);
    this.edit(current, { spec: { replicas }, status: { replicas: Math.max(pods.length, creatable) } });
    this.reportRefusal(current, pods.length < replicas && creatable === 0);
    for (let count = pods.length; count < creatable; count++) this.addPod(current, current.spec.template, {});
    for (const pod of pods.slice(replicas)) this.remove(pod, 30);
    if (!paused && (strategy === 'Recreate' || pods.filter(isReady).length >= replicas)) {
      const old = sets.filter((set) => set !== current).flatMap((set) => this.childrenOf('Pod', set));
      for (const pod of old.filter(isActive)) this.remove(pod, 30);
    }
    const { replicas: updatedReplicas, conditions: refusals = [] } = current.status;
    const others = deployment.status?.conditions?.filter(({ type }: any) => type !== 'ReplicaFailure') ?? [];
    const conditions = [...others, ...refusals];
    this.edit(deployment, {
      status: { observedGeneration: deployment.metadata.generation, updatedReplicas, conditions },
    });
  }

  private reportRefusal(set: any, isRefused: boolean) {
    const condition = { type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message: NO_ACCOUNT };
    const conditions = set.status?.conditions ?? [{ ...condition, lastTransitionTime: timestamp(this.now) }];
    this.edit(set, { status: { conditions: isRefused ? conditions : null } });
  }

  /** Replaces an outdated pod only while it is Ready, as the real controller does. */
  private runStatefulSet(set: any) {
    const { name } = set.metadata;
    const revision = `${name}-${hash(set.spec.template.spec)}`;
    const history = this.childrenOf('ControllerRevision', set);
    const metadata = { name: revision, labels: { app: name }, ownerReferences: ownedBy(set) };
    const data = { spec: { template: { ...structuredClone(set.spec.template), $patch: 'replace' } } };
    const current =
      history.find((old) => old.metadata.name === revision) ?? this.add({ kind: 'ControllerRevision', metadata, data });
    if (set.status?.updateRevision !== revision)
      current.revision = Math.max(0, ...history.map((old) => old.revision)) + 1;

    const pods = this.childrenOf('Pod', set);
    for (let index = 0; index < Math.max(set.spec.replicas, pods.length); index++) {
      const pod = pods.find((candidate) => candidate.metadata.name === `${name}-${index}`);
      const isOutdated = pod && pod.metadata.labels['controller-revision-hash'] !== revision && isReady(pod);
      if (pod && isActive(pod) && (isOutdated || index >= set.spec.replicas)) this.remove(pod, 30);
      const waitsForLower =
        set.spec.podManagementPolicy !== 'Parallel' &&
        pods.some((other) => other.metadata.name < `${name}-${index}` && !isReady(other));
      if (!pod && index < set.spec.replicas && !waitsForLower)
        this.addPod(set, set.spec.template, { 'controller-revision-hash': revision }, `${name}-${index}`);
    }
    this.edit(set, { status: { observedGeneration: set.metadata.generation, updateRevision: revision } });
  }

  private runJob(job: any) {
    if (job.status?.conditions || (job.spec.suspend && job.metadata.labels?.['podmedic/rerun-of'])) return;
    const pods = (this.stalePods ?? this.all('Pod')).filter(isChildOf(job));
    const active = pods.filter(isActive);
    const end = (type: string, reason?: string) => {
      const at = timestamp(this.now);
      const conditions = [{ type, status: 'True', reason, lastTransitionTime: at }];
      this.edit(job, { status: { active: 0, conditions, ...(type === 'Complete' && { completionTime: at }) } });
    };
    if (job.spec.activeDeadlineSeconds) {
      for (const pod of active) this.remove(this.objects.get(pod.metadata.uid));
      return end('Failed', 'DeadlineExceeded');
    }
    if (pods.some((pod) => pod.status?.phase === 'Succeeded')) return end('Complete');
    if (pods.filter(isDone).length > job.spec.backoffLimit) return end('Failed', 'BackoffLimitExceeded');
    const wanted = job.spec.template.spec.serviceAccountName === 'absent' ? 0 : (job.spec.parallelism ?? 1);
    for (let count = active.length; count < wanted; count++)
      this.addPod(job, job.spec.template, { 'job-name': job.metadata.name });
    if (wanted === 0 && !job.status) {
      const message = `Error creating: ${NO_ACCOUNT}`;
      const event = { type: 'Warning', reason: 'FailedCreate', message, lastTimestamp: timestamp(this.now) };
      this.add({ kind: 'Event', metadata: { name: `event-${++this.made}` }, involvedObject: job.metadata, ...event });
    }
    this.edit(job, { status: { active: wanted, startTime: job.metadata.creationTimestamp } });
  }

  /** The first with no taint among those that it may use, beginning with the one in its label `prefers`. */
  private nodeFor({ metadata, spec }: any): string {
    const fits = (node: any) =>
      Object.entries(spec.nodeSelector ?? {}).every(([key, value]) => node.metadata.labels?.[key] === value);
    const open = this.all('Node')
      .filter((node) => !node.spec?.taints?.length && fits(node))
      .map((node) => node.metadata.name);
    return open.includes(metadata.labels?.prefers) ? metadata.labels.prefers : (open[0] ?? 'node-1');
  }

  private countForJob(pod: any) {
    const hasEnded = isDone(pod) || (pod.metadata.deletionTimestamp && !this.frozen.has(pod.metadata.uid));
    if (!hasEnded || !pod.metadata.finalizers?.includes(JOB_TRACKING)) return;
    this.edit(pod, { metadata: { '$deleteFromPrimitiveList/finalizers': [JOB_TRACKING] } });
  }

  private runPod(pod: any) {
    const { as, since } = this.behaviourOf(pod);
    if (pod.metadata.deletionTimestamp) return this.edit(pod, { metadata: { deletionGracePeriodSeconds: 0 } });
    if (isDone(pod)) return;
    const condition = (type: string, status: string, more = {}) => ({
      type,
      status,
      lastTransitionTime: timestamp(since),
      ...more,
    });
    if (as === 'huge') {
      const why = { reason: 'Unschedulable', message: '0/1 nodes are available: 1 Insufficient cpu.' };
      return this.edit(pod, {
        status: { phase: 'Pending', containerStatuses: null, conditions: [condition('PodScheduled', 'False', why)] },
      });
    }
    if (!pod.spec.nodeName) {
      pod.spec.nodeName = this.nodeFor(pod);
      return this.runPod(pod);
    }
    const report = (phase: string, ready: boolean, container: object, more = {}) => {
      const status = { phase, startTime: pod.metadata.creationTimestamp, ...more };
      const containerStatuses = [{ name: 'app', ready, restartCount: 0, ...container }];
      this.edit(pod, {
        status: { ...status, conditions: [condition('Ready', ready ? 'True' : 'False')], containerStatuses },
      });
    };

    if (pod.spec.activeDeadlineSeconds) {
      const terminated = { reason: 'ContainerStatusUnknown', exitCode: 137 };
      return report('Failed', false, { state: { terminated } }, { reason: 'DeadlineExceeded' });
    }
    if (as === 'evicted')
      return report('Failed', false, {}, { reason: 'Evicted', message: 'The node was low on resource: memory.' });
    if (as === 'fails' || (as === 'oom' && pod.spec.restartPolicy === 'Never')) {
      const terminated = { ...exitOf(as), finishedAt: timestamp(this.now) };
      return report('Failed', false, { state: { terminated } });
    }
    if (as === 'finishes')
      return report('Succeeded', false, { state: { terminated: { reason: 'Completed', exitCode: 0 } } });
    const event = FIRST_EVENTS[as];
    if (event && !pod.status) {
      const about = { involvedObject: { ...pod.metadata }, lastTimestamp: timestamp(this.now) };
      this.add({ kind: 'Event', metadata: { name: `event-${++this.made}` }, ...about, ...event });
    }
    this.edit(pod, { status: runningStatus(pod, (name) => this.behaviourOf(pod, name), this.now) });
  }
}

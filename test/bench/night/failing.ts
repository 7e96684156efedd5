// Workloads in trouble, made through the API, with the status that their kubelet would write.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { call, create, pathOf } from '../../support/cluster/api.ts';
import { createNamespace } from '../../support/kubernetes/bare-objects.ts';
import { crashingStatus, creatingStatus, realisticPod } from '../../support/kubernetes/pods.ts';
import { range } from '../population.ts';

export const RESTARTS = 12;
const { spec } = realisticPod('');
const runOnce = { ...spec, restartPolicy: 'Never' };

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid, controller: true }];

const make = (apiVersion: string, kind: string, metadata: object, spec: object) =>
  create({ apiVersion, kind, metadata, spec });

export const setStatus = (object: any, status: object) =>
  call('PATCH', `${pathOf(object, object.metadata.namespace)}/${object.metadata.name}/status`, { status });

/** Returns only what is needed to set its status again. */
async function podOf(owner: any, name: string, status: object, labels = {}, podSpec = spec) {
  const { namespace } = owner.metadata;
  const pod = await make('v1', 'Pod', { namespace, name, labels, ownerReferences: ownedBy(owner) }, podSpec);
  await setStatus(pod, status);
  return { apiVersion: 'v1', kind: 'Pod', metadata: { namespace, name } };
}

async function replicaSetOf(namespace: string, name: string, replicas: number) {
  const of = (labels: object) => ({
    replicas,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec },
  });
  const deployment = await make('apps/v1', 'Deployment', { namespace, name }, of({ app: name }));
  const labels = { app: name, 'pod-template-hash': 'a' };
  const metadata = { namespace, name: `${name}-a`, labels, ownerReferences: ownedBy(deployment) };
  return make('apps/v1', 'ReplicaSet', metadata, of(labels));
}

const replicaOf = (set: any, index: number) =>
  podOf(set, `${set.metadata.name}-${index}`, crashingStatus(RESTARTS), set.metadata.labels);

function cannotPull() {
  const status = creatingStatus(1200);
  const message = 'Back-off pulling image "shop/web:1.42.0": ErrImagePull: shop/web:1.42.0: not found';
  status.containerStatuses[0].state.waiting = { reason: 'ImagePullBackOff', message };
  return status;
}

async function defineWorkflows() {
  const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  const name = 'workflows.argoproj.io';
  if (await call('GET', `${path}/${name}`)) return;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1alpha1', served: true, storage: true, schema }];
  const names = { kind: 'Workflow', plural: 'workflows' };
  await call('POST', path, {
    metadata: { name },
    spec: { group: 'argoproj.io', scope: 'Namespaced', names, versions },
  });
  await sleep(2000);
}

const each = <T>(count: number, work: (index: number) => Promise<T>) => pLimit(8).map(range(0, count), work);

const SORTS = {
  /** Fifty to a namespace. */
  async Deployments(namespace: string, count: number) {
    await each(Math.ceil(count / 50), (index) => createNamespace(`${namespace}-${index}`));
    return each(count, async (index) =>
      replicaOf(await replicaSetOf(`${namespace}-${Math.floor(index / 50)}`, `app${index}`, 1), 0),
    );
  },
  async replicas(namespace: string, count: number) {
    const set = await replicaSetOf(namespace, 'web', count);
    return each(count, (index) => replicaOf(set, index));
  },
  CronJobs: (namespace: string, count: number) =>
    each(count, async (index) => {
      const template = { spec: runOnce };
      const plan = { schedule: '0 0 1 1 *', jobTemplate: { spec: { template } } };
      const cronJob = await make('batch/v1', 'CronJob', { namespace, name: `cron${index}` }, plan);
      const metadata = { namespace, name: `cron${index}-1`, ownerReferences: ownedBy(cronJob) };
      const job = await make('batch/v1', 'Job', metadata, { template });
      await setStatus(job, { active: 1, startTime: job.metadata.creationTimestamp });
      return podOf(job, `cron${index}-1-a`, cannotPull(), job.spec.template.metadata.labels, runOnce);
    }),
  async workflows(namespace: string, count: number) {
    await defineWorkflows();
    return each(count, async (index) => {
      const workflow = await make('argoproj.io/v1alpha1', 'Workflow', { namespace, name: `flow${index}` }, {});
      return podOf(workflow, `flow${index}-a`, crashingStatus(RESTARTS));
    });
  },
};
export type FailingSort = keyof typeof SORTS;

/** Straight from etcd: through the API it would take as long as making them. */
async function removeAll(namespace: string) {
  for (const resource of ['pods', 'jobs', 'cronjobs', 'replicasets', 'deployments', 'argoproj.io/workflows']) {
    const [key, end] = ['-', '0'].map((last) => btoa(`/registry/${resource}/${namespace}${last}`));
    await fetch('http://127.0.0.1:2379/v3/kv/deleterange', {
      method: 'POST',
      body: JSON.stringify({ key, range_end: end }),
    });
  }
  await sleep(2000);
}

let made = 0;

/** They are gone again afterwards. */
export async function withFailing<T>(
  sort: FailingSort,
  count: number,
  use: (namespace: string, pods: any[]) => Promise<T>,
) {
  const namespace = `night-${++made}`;
  console.error(`Making ${count} ${sort} in trouble...`);
  await createNamespace(namespace);
  try {
    return await use(namespace, await SORTS[sort](namespace, count));
  } finally {
    await removeAll(namespace);
  }
}

/** Restarts one pod after another for so long, as the kubelet does. */
export async function keepRestarting(pods: any[], perSecond: number, seconds: number) {
  const started = performance.now();
  const restarts = range(0, Math.floor(perSecond * seconds)).map(async (index) => {
    await sleep((index * 1000) / perSecond);
    await setStatus(pods[index % pods.length], crashingStatus(RESTARTS + 1 + Math.floor(index / pods.length)));
  });
  await Promise.all(restarts);
  await sleep(Math.max(0, started + seconds * 1000 - performance.now()));
}

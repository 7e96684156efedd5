// Objects for an API server that has no controllers or kubelet: the tests write the status themselves.
import { call, create, pathOf } from '../cluster/api.ts';
import { realisticPod } from './pods.ts';

function specsWith(labels: object) {
  const containers = [{ name: 'app', image: 'web' }];
  const workload = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
  const job = { template: { spec: { containers, restartPolicy: 'Never' } } };

  return {
    Deployment: ['apps/v1', workload],
    ReplicaSet: ['apps/v1', workload],
    StatefulSet: ['apps/v1', workload],
    DaemonSet: ['apps/v1', workload],
    ReplicationController: ['v1', { ...workload, selector: labels }],
    Job: ['batch/v1', job],
    CronJob: ['batch/v1', { schedule: '@daily', jobTemplate: { spec: job } }],
    ConfigMap: ['v1'],
    Pod: ['v1', realisticPod('').spec],
  };
}

export const createNamespace = (name: string) => create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

/** Returns a reference to it, and its path. */
export async function createObject(kind: string, namespace: string, name: string, metadata = {}) {
  const labels = { app: name.slice(0, 63) };
  const [apiVersion, spec] = specsWith(labels)[kind];
  const created = await create({ apiVersion, kind, metadata: { namespace, name, labels, ...metadata }, spec });
  const target = { apiVersion, kind, namespace, name, uid: created.metadata.uid };
  return { target, path: `${pathOf(target, namespace)}/${name}` };
}

/** A pod with a ReplicaSet of its own. */
export async function createOwnedPod(namespace: string, name: string, status: object) {
  const { apiVersion, kind, uid } = (await createObject('ReplicaSet', namespace, name)).target;
  const pod = await createObject('Pod', namespace, name, {
    ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
  });
  await call('PATCH', `${pod.path}/status`, { status });
  return pod;
}

// Fills the test bed's API server. Creating a pod and its status through the API costs some 10 ms of CPU, which would make
// the benchmark take most of an hour and could not make 5,000 pods fail at once. So only one pod of each sort is made that
// way. The rest are copies of what the API server stored for it, put straight into its etcd under other names.
import pLimit from 'p-limit';
import type { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import type { ApiRequest } from '../../shared/adapters/kubernetes/http/transport.ts';
import { crashingStatus, healthyStatus, realisticPod } from '../support/kubernetes/pods.ts';
import { until } from './processes.ts';

const ETCD = 'http://127.0.0.1:2379/v3/kv';
const NODES = 10;
const PUTS_AT_ONCE = 100;
/** Where the API server asks for logs. */
export const KUBELET_PORT = 10250;

// Each copy's names have the length of the original's, so the lengths inside the protobuf stay right.
const digits = (value: number, width: number) => String(value).padStart(width, '0');
const namespaceOf = (index: number) => `team-${digits(Math.floor(index / 500), 3)}`;
const nameOf = (index: number) => `web-6c85dfb699-${digits(index, 6)}`;
const ORIGINAL = { namespace: 'team-xxx', name: 'web-6c85dfb699-xxxxxx' };

const base64 = (text: string) => Buffer.from(text, 'latin1').toString('base64');
const keyOf = (namespace: string, name: string) => base64(`/registry/pods/${namespace}/${name}`);

async function etcd(call: string, body: object): Promise<any> {
  const reply = await fetch(`${ETCD}/${call}`, { method: 'POST', body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`etcd answered ${reply.status}: ${await reply.text()}`);
  return reply.json();
}

export const range = (from: number, to: number) => Array.from({ length: Math.max(0, to - from) }, (_, i) => from + i);

export type Sort = 'healthy' | 'healthy-moved' | 'crashing';

export class Population {
  size = 0;
  /** Of one healthy pod, as JSON. */
  podBytes = 0;
  readonly #stored = new Map<Sort, string>();
  #uid = '';

  constructor(readonly cluster: KubernetesCluster) {}

  async call(request: ApiRequest): Promise<any> {
    const { status, body } = await this.cluster.request({ timeout: 60_000, ...request });
    if (status >= 300) throw new Error(`${request.method} ${request.path}: ${JSON.stringify(body)}`);
    return body;
  }

  create = (path: string, body: object) => this.call({ method: 'POST', path, body });

  setStatus = (path: string, status: object) =>
    this.call({
      method: 'PATCH',
      path: `${path}/status`,
      query: { fieldManager: 'kubelet' },
      contentType: 'application/merge-patch+json',
      body: { status },
    });

  async prepare() {
    for (const index of range(0, NODES)) {
      const status = {
        conditions: [{ type: 'Ready', status: 'True' }],
        addresses: [{ type: 'Hostname', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: KUBELET_PORT } },
      };
      await this.create('/api/v1/nodes', { metadata: { name: `node-${index}` }, status });
    }
    await this.create('/api/v1/namespaces', { metadata: { name: ORIGINAL.namespace } });
    const pods = `/api/v1/namespaces/${ORIGINAL.namespace}/pods`;
    const path = `${pods}/${ORIGINAL.name}`;
    const pod = realisticPod(ORIGINAL.name, healthyStatus(), { namespace: ORIGINAL.namespace, uid: undefined });
    this.#uid = (await this.create(pods, pod)).metadata.uid;
    const moved = { ...healthyStatus(), podIP: '10.0.45.68', podIPs: [{ ip: '10.0.45.68' }] };
    const crashing = crashingStatus();
    for (const [sort, status] of [
      ['healthy-moved', moved],
      ['healthy', healthyStatus()],
      ['crashing', crashing],
    ] as const) {
      const stored = await this.setStatus(path, status);
      if (sort === 'healthy') this.podBytes = JSON.stringify(stored).length;
      const { kvs } = await etcd('range', { key: keyOf(ORIGINAL.namespace, ORIGINAL.name) });
      this.#stored.set(sort, Buffer.from(kvs[0].value, 'base64').toString('latin1'));
    }
    await this.call({ method: 'DELETE', path, body: { gracePeriodSeconds: 0 } });
  }

  async growTo(size: number) {
    if (size <= this.size) return;
    console.error(`Filling the API server to ${size} pods...`);
    const starts = range(this.size, size).filter((_, offset) => offset % PUTS_AT_ONCE === 0);
    // Two at a time, so that one is prepared while etcd takes the other.
    await pLimit(2).map(starts, (start) => {
      const indexes = range(start, Math.min(start + PUTS_AT_ONCE, size));
      return etcd('txn', { success: indexes.map((index) => ({ requestPut: this.#copy(index, 'healthy') })) });
    });
    this.size = size;
    await this.settle();
  }

  /** Healthy Deployments, each with its ReplicaSet and one from an earlier release. No controller runs here. */
  async addDeployments(count: number) {
    console.error(`Adding ${count} Deployments...`);
    const { spec } = realisticPod('web', healthyStatus());
    const status = { observedGeneration: 1, replicas: 5, readyReplicas: 5, availableReplicas: 5 };
    const add = async (resource: string, name: string, replicas: number) => {
      const path = `/apis/apps/v1/namespaces/${ORIGINAL.namespace}/${resource}`;
      const labels = { app: name };
      const template = { metadata: { labels }, spec };
      await this.create(path, { metadata: { name }, spec: { replicas, selector: { matchLabels: labels }, template } });
      if (replicas > 0) await this.setStatus(`${path}/${name}`, status);
    };
    await pLimit(8).map(range(0, count), async (index) => {
      await add('deployments', `web-${index}`, 5);
      await add('replicasets', `web-${index}-new`, 5);
      await add('replicasets', `web-${index}-old`, 0);
    });
  }

  /** Not in one transaction: a watch relies on each change having a version of its own. */
  async set(indexes: number[], sort: Sort) {
    await pLimit(20).map(indexes, (index) => etcd('put', this.#copy(index, sort)));
  }

  #copy(index: number, sort: Sort) {
    const value = this.#stored
      .get(sort)!
      .replace(ORIGINAL.namespace, namespaceOf(index))
      .replace(ORIGINAL.name, nameOf(index))
      .replace(this.#uid, this.#uid.slice(0, -12) + digits(index, 12))
      .replace('node-0', `node-${index % NODES}`);
    return { key: keyOf(namespaceOf(index), nameOf(index)), value: base64(value) };
  }

  /** Waits until the API server's cache has caught up, so that it does not compete with what is measured. */
  async settle() {
    const last = this.size - 1;
    await this.set([last], 'healthy');
    const path = `/api/v1/namespaces/${namespaceOf(last)}/pods/${nameOf(last)}`;
    const { resourceVersion } = (await this.call({ path })).metadata;
    await until(
      'the API server',
      async () => (await this.cluster.request({ path, query: { resourceVersion } })).status === 200,
    );
  }
}

import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { call, create, eventually, pathOf } from './api.ts';
import { auditedWrites } from './audit.ts';
import { isReady } from './manifests.ts';
import { HOST } from './testbed.ts';

const API_VERSIONS = {
  Pod: 'v1',
  Event: 'v1',
  PersistentVolumeClaim: 'v1',
  ResourceQuota: 'v1',
  ServiceAccount: 'v1',
  Deployment: 'apps/v1',
  ReplicaSet: 'apps/v1',
  StatefulSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  Job: 'batch/v1',
  CronJob: 'batch/v1',
};
type Kind = keyof typeof API_VERSIONS;

/** One scenario's part of the cluster. */
export class Namespace {
  private readonly servers: Server[] = [];

  constructor(readonly name: string) {}

  private path(kind: Kind, rest = '') {
    return pathOf({ apiVersion: API_VERSIONS[kind], kind }, this.name) + (rest && `/${rest}`);
  }

  async open() {
    if (!(await call('GET', `/api/v1/namespaces/${this.name}`))) {
      await create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: this.name } });
    }
    // No pod is admitted before this exists.
    await eventually(() => this.get('ServiceAccount', 'default'));
  }

  /** Frees the node for the scenarios that are still running. */
  async close() {
    for (const server of this.servers) server.close().closeAllConnections();
    for (const kind of ['CronJob', 'Job', 'Deployment', 'StatefulSet', 'DaemonSet', 'Pod'] as const) {
      await call('DELETE', this.path(kind), { propagationPolicy: 'Background', gracePeriodSeconds: 1 });
    }
  }

  create(...objects: any[]) {
    return Promise.all(objects.map((it) => create({ ...it, metadata: { ...it.metadata, namespace: this.name } })));
  }

  find(kind: Kind, name: string) {
    return call('GET', this.path(kind, name));
  }

  async get(kind: Kind, name: string) {
    const object = await this.find(kind, name);
    if (!object) throw new Error(`there is no ${kind}/${name} in ${this.name}`);
    return object;
  }

  async list(kind: Kind, query = ''): Promise<any[]> {
    return (await call('GET', `${this.path(kind)}?${query}`)).items;
  }

  /** A merge patch. `name` may end in a subresource. */
  patch(kind: Kind, name: string, patch: object) {
    return call('PATCH', this.path(kind, name), patch);
  }

  delete(kind: Kind, name: string, options: object = {}) {
    return call('DELETE', this.path(kind, name), options);
  }

  rollOut(kind: Kind, name: string, podSpec: object) {
    return this.patch(kind, name, { spec: { template: { spec: podSpec } } });
  }

  pods(app?: string) {
    return this.list('Pod', app && `labelSelector=app=${app}`);
  }

  /** Waits until there are this many pods, all Ready and none on its way out. */
  readyPods(count: number, app?: string) {
    return eventually(async () => {
      const pods = await this.pods(app);
      const well = pods.filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
      if (pods.length === count && well.length === count) return pods;
      throw new Error(`${well.length} of ${pods.length} pods in ${this.name} are Ready; waiting for ${count}`);
    });
  }

  /** What podmedic has tried to change here. The Events that it posts are left out. */
  writes() {
    return auditedWrites().filter(({ namespace, resource }) => namespace === this.name && resource !== 'events');
  }

  /**
   * The same, as in `delete pods/web-1`.
   * A write that met a conflict and was made again counts once, and one that only gives up fields not at all.
   */
  changes() {
    const writes = this.writes().filter(({ body }) => !body?.metadata?.managedFields);
    const wasRetried = (index: number) =>
      writes[index].status === 409 && writes.slice(index + 1).some(({ what }) => what === writes[index].what);
    return writes.filter((_, index) => !wasRetried(index)).map(({ what }) => what);
  }

  /** Starts a server that pods can reach. */
  async serve(listener: RequestListener) {
    const server = createServer(listener).listen(0, HOST);
    this.servers.push(server);
    await once(server, 'listening');
    return { server, port: (server.address() as AddressInfo).port };
  }
}

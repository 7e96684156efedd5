// Faults that lie outside a pod's spec, so that a test can cure them or cause them without a new revision.
import { once } from 'node:events';
import { CRASH, fetchFrom, pod, running, SERVE } from '../../support/cluster/manifests.ts';
import type { Namespace } from '../../support/cluster/namespace.ts';
import { HOST } from '../../support/cluster/testbed.ts';

/** A pod spec whose first `count` pods crash however often they restart. Later pods run well. */
export async function curedByANewPod(ns: Namespace, count: number) {
  const sick = new Set<string>();
  const { port } = await ns.serve(({ url }, response) => {
    if (sick.size < count) sick.add(url);
    response.end(sick.has(url) ? 'sick' : 'well');
  });
  const env = [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } }];
  return running(`if [ "$(${fetchFrom(port, '$POD')})" = sick ]; then ${CRASH}; fi; ${SERVE}`, { env });
}

/** Its clients hold a connection open, and exit with "Connection refused" while it is down. */
export async function database(ns: Namespace) {
  const { server, port } = await ns.serve(() => undefined);
  return {
    client: (container?: object) => running(`${fetchFrom(port)}; exec ${fetchFrom(port)}`, container),
    stop: () => server.close().closeAllConnections(),
  };
}

/** The Service `db`, which is down until `start` gives it a Ready pod and opens its port. */
export async function databaseService(ns: Namespace) {
  const { server, port } = await ns.serve((_, response) => response.end());
  server.close();
  await ns.create({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'db' },
    spec: { selector: { app: 'db' }, ports: [{ port }] },
  });
  async function start() {
    await once(server.listen(port, HOST), 'listening');
    await ns.create(pod('db', running(SERVE)));
  }
  async function stop() {
    await ns.delete('Pod', 'db', { gracePeriodSeconds: 0 });
    server.close().closeAllConnections();
  }
  return { port, start, stop };
}

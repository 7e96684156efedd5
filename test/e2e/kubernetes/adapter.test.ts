// testbed: --api-only
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { KubernetesCluster } from '../../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { requestFor } from '../../../shared/adapters/kubernetes/http/writes.ts';
import { clusterContract } from '../../contract/cluster.ts';
import { call, create, eventually, kubectl } from '../../support/cluster/api.ts';
import { kubeconfigFor } from '../../support/cluster/podmedic.ts';
import { createNamespace, createObject } from '../../support/kubernetes/bare-objects.ts';
import { healthyStatus } from '../../support/kubernetes/pods.ts';

const cluster = new KubernetesCluster(await connect({ env: { KUBECONFIG: process.env.KUBECONFIG } }));
beforeAll(() => Promise.all(['shop', 'guarded'].map(createNamespace)));
afterAll(() => cluster.close());

const annotate = { metadata: { annotations: { 'podmedic/changed': 'yes' } } };
const patch = (body: object, subresource?: string, type = 'merge') => ({ verb: 'patch', type, body, subresource });
const SCALABLE = ['Deployment', 'ReplicaSet', 'StatefulSet', 'ReplicationController'];

const WRITES: [kind: string, what: string, write: any][] = [
  ['Pod', 'delete', { verb: 'delete', force: false }],
  ['Pod', 'force-delete', { verb: 'delete', force: true }],
  ['Pod', 'evict', { verb: 'evict' }],
  ['Pod', 'merge patch', patch({ spec: { activeDeadlineSeconds: 1 } })],
  ['Pod', 'strategic patch', patch(annotate, undefined, 'strategic')],
  ['Pod', 'status merge patch', patch({ status: { phase: 'Failed' } }, 'status')],
  [
    'Pod',
    'status strategic patch',
    patch({ status: { conditions: [{ type: 'Stuck', status: 'True' }] } }, 'status', 'strategic'),
  ],
  ['Job', 'patch', patch({ spec: { activeDeadlineSeconds: 1 } })],
  ['CronJob', 'patch', patch({ spec: { suspend: true } })],
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind): any => [
    kind,
    'patch',
    patch({ spec: { template: annotate } }, undefined, 'strategic'),
  ]),
  ...SCALABLE.map((kind): any => [kind, 'scale patch', patch({ spec: { replicas: 0 } }, 'scale')]),
  ...SCALABLE.map((kind): any => [kind, 'status patch', patch(annotate, 'status')]),
];

describe('the port', () => {
  clusterContract(() => ({ cluster, create: async (kind, name) => (await createObject(kind, 'shop', name)).target }));
});

let names = 0;
describe.concurrent('a write depends on the UID', () => {
  it.for(WRITES)('%s: %s', async ([kind, , write], { expect }) => {
    const name = `web-${++names}`;
    const { target: old, path } = await createObject(kind, 'shop', name);
    const { resourceVersion } = (await call('GET', path)).metadata;
    await call('DELETE', path, { gracePeriodSeconds: 0, propagationPolicy: 'Background' });
    expect(await cluster.write({ ...write, target: old })).toEqual({ outcome: 'gone' });

    const { target } = await createObject(kind, 'shop', name);
    const successor = await call('GET', path);
    expect(await cluster.write({ ...write, target: old })).toEqual({ outcome: 'gone' });
    expect(await cluster.write({ ...write, target: old, resourceVersion })).toEqual({ outcome: 'gone' });
    if (write.verb === 'patch')
      expect(await cluster.write({ ...write, target, resourceVersion })).toEqual({ outcome: 'conflict' });
    expect(await call('GET', path)).toEqual(successor);

    expect(await cluster.write({ ...write, target })).toEqual({ outcome: 'done' });
    expect(await call('GET', path)).not.toEqual(successor);
  });
});

// The adapter looks before it evicts. This is the pod that is replaced just after the look.
it('has the API server itself refuse to evict a successor', async () => {
  const { target, path } = await createObject('Pod', 'shop', 'replaced');
  const before = await call('PATCH', `${path}/status`, { status: healthyStatus() });
  const { method, body } = requestFor(
    { verb: 'evict', target: { ...target, uid: 'earlier' } },
    { apiVersion: 'v1', resource: 'pods' },
    0,
  );
  expect((await cluster.request({ method, path: `${path}/eviction`, body, timeout: 60_000 })).status).toBe(409);
  expect(await call('GET', path)).toEqual(before);
});

it('tells a disruption budget and an invalid change from a server in trouble', async () => {
  const { target, path } = await createObject('Pod', 'guarded', 'web');
  await call('PATCH', `${path}/status`, { status: healthyStatus() });
  const before = await call('GET', path);
  for (const name of ['one', 'two']) {
    const spec = { minAvailable: 1, selector: {} };
    await create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name, namespace: 'guarded' },
      spec,
    });
    expect(await cluster.write({ verb: 'evict', target })).toEqual({
      outcome: 'disruption-budget',
      message: expect.stringMatching(/disruption ?budget/i),
    });
  }
  const invalid = await cluster.write({
    verb: 'patch',
    target,
    type: 'merge',
    body: { spec: { restartPolicy: 'Never' } },
  });
  expect(invalid).toEqual({ outcome: 'refused', message: expect.stringContaining('pod updates may not change') });
  expect(await call('GET', path)).toEqual(before);
});

it('names the verb and resource that RBAC forbids', async () => {
  const nobody = new KubernetesCluster(await connect({ kubeconfig: await kubeconfigFor('nobody', []), env: {} }));
  const { target } = await createObject('Pod', 'shop', 'private');
  await expect(nobody.list('Job', {})).rejects.toThrow('Not allowed to list jobs.batch on cluster testbed');
  await expect(nobody.logs(target, 'app', false)).rejects.toThrow('Not allowed to get pods/log in namespace shop');
  expect(await nobody.write({ verb: 'delete', target, force: true })).toEqual({
    outcome: 'refused',
    message: expect.stringContaining('cannot delete resource "pods"'),
  });
  nobody.close();
});

it('writes an Event that kubectl describe shows, also for the longest name', async () => {
  const { target } = await createObject('Deployment', 'shop', 'x'.repeat(253));
  const write = { verb: 'event', target, type: 'Warning', reason: 'GaveUp', message: 'no use '.repeat(500) } as const;
  expect(await cluster.write(write)).toEqual({ outcome: 'done' });
  expect(await kubectl(['describe', '-n', 'shop', 'deployment', target.name])).toMatch(
    /Warning +GaveUp .* podmedic +no use/,
  );
  expect(
    await cluster.list('Event', { namespace: 'shop', fieldSelector: `involvedObject.uid=${target.uid}` }),
  ).toHaveLength(1);
});

it('finds custom owners, and takes an unknown group, kind or name for none', async () => {
  const schema = { openAPIV3Schema: { type: 'object' } };
  await create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'herds.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { kind: 'Herd', plural: 'herds' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const ref = { apiVersion: 'example.com/v1', kind: 'Herd', namespace: 'shop', name: 'goats' };
  await eventually(() => create({ apiVersion: ref.apiVersion, kind: ref.kind, metadata: { name: ref.name } }));
  await eventually(async () => expect((await cluster.getCustom(ref))?.metadata.name).toBe('goats'));
  for (const other of [
    { name: 'sheep' },
    { kind: 'Flock' },
    { apiVersion: 'example.com/v2' },
    { apiVersion: 'example.org/v1' },
    { apiVersion: 'v2' },
  ]) {
    expect(await cluster.getCustom({ ...ref, ...other })).toBeUndefined();
  }
});

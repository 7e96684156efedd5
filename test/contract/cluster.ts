// What the engine relies on in the Cluster port. The simulated cluster and the real adapter both have to keep to it.
import { expect, it } from 'vitest';
import { disown } from '../../shared/actions/field-ownership.ts';
import { managersOf } from '../../shared/model/kubernetes/managed-fields.ts';
import type { ObjectRef } from '../../shared/model/kubernetes/meta.ts';
import type { Cluster } from '../../shared/model/ports/cluster.ts';

export interface ContractSubject {
  cluster: Cluster;
  /** Makes an object in the namespace `shop`, with the label `app=NAME`. A pod has a node. */
  create(kind: string, name: string): Promise<ObjectRef>;
}

const annotate = (target: ObjectRef, value: string | null, resourceVersion?: string) =>
  ({
    verb: 'patch',
    type: 'merge',
    target,
    body: { metadata: { annotations: { note: value } } },
    resourceVersion,
  }) as const;

export function clusterContract(subject: () => ContractSubject) {
  let made = 0;
  async function one(kind: any) {
    const { cluster, create } = subject();
    const name = `contract-${++made}`;
    const target = await create(kind, name);
    const get = (): Promise<any> => cluster.get(kind, 'shop', name);
    const list = () => cluster.list(kind, { namespace: 'shop', labelSelector: `app=${name}` });
    return { cluster, target, get, list };
  }

  it.each(['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'])(
    'lists a %s as it gets it, with its kind and field managers',
    async (kind) => {
      const { cluster, target, get, list } = await one(kind);
      await cluster.write(annotate(target, 'a'));
      expect(await list()).toEqual([await get()]);
      expect(await get()).toMatchObject({ kind, apiVersion: target.apiVersion });
      expect(managersOf(await get()).map(({ name }) => name)).toContain('podmedic');
    },
  );

  it('lists a pod as it gets it, but for its field managers', async () => {
    const { cluster, target, get, list } = await one('Pod');
    await cluster.write(annotate(target, 'a'));
    const pod = await get();
    expect(pod.metadata.managedFields).toBeDefined();
    expect(await list()).toEqual([{ ...pod, metadata: { ...pod.metadata, managedFields: undefined } }]);
  });

  it('tells when a ConfigMap was last edited, and nothing of one that is absent', async () => {
    const { cluster, target } = await one('ConfigMap');
    expect(await cluster.lastEdit('ConfigMap', 'shop', target.name)).toBeGreaterThan(0);
    expect(await cluster.lastEdit('Secret', 'shop', target.name)).toBeUndefined();
  });

  it('finds nothing under another name, namespace or label', async () => {
    const { cluster, target } = await one('Job');
    expect(await cluster.get('Job', 'shop', 'absent')).toBeUndefined();
    expect(await cluster.get('Job', 'other', target.name)).toBeUndefined();
    expect(await cluster.list('Job', { namespace: 'shop', labelSelector: 'app=absent' })).toEqual([]);
    expect(await cluster.list('Job', { fieldSelector: `metadata.name=${target.name}` })).toHaveLength(1);
  });

  it('writes only to the UID and the version that were read', async () => {
    const { cluster, target, get } = await one('Deployment');
    const { resourceVersion } = (await get()).metadata;
    expect(await cluster.write(annotate({ ...target, uid: 'earlier' }, 'a'))).toEqual({ outcome: 'gone' });
    expect(await cluster.write(annotate(target, 'b', resourceVersion))).toEqual({ outcome: 'done' });
    expect(await cluster.write(annotate(target, 'c', resourceVersion))).toEqual({ outcome: 'conflict' });
    expect((await get()).metadata.annotations.note).toBe('b');
  });

  it('raises the generation for a change of spec, and lets the field be given up again', async () => {
    const { cluster, target, get } = await one('CronJob');
    const before = await get();
    await cluster.write({ verb: 'patch', type: 'merge', target, body: { spec: { suspend: true } } });
    expect(await cluster.write(disown(await get())!)).toEqual({ outcome: 'done' });
    const after = await get();
    expect(after).toMatchObject({ metadata: { generation: before.metadata.generation + 1 }, spec: { suspend: true } });
    expect(managersOf(after).map(({ name }) => name)).not.toContain('podmedic');
  });

  it('leaves a deleted pod its grace period, unless it is forced', async () => {
    const { cluster, target, get } = await one('Pod');
    await cluster.write({ verb: 'delete', target, force: false });
    expect((await get()).metadata).toMatchObject({ deletionGracePeriodSeconds: 30 });
    await cluster.write({ verb: 'delete', target, force: true });
    expect(await get()).toBeUndefined();
    expect(await cluster.write({ verb: 'delete', target, force: true })).toEqual({ outcome: 'gone' });
  });
}

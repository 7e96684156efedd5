import { describe, expect, it, vi } from 'vitest';
import { Engine } from '../../../shared/engine/engine.ts';
import { ackIncident } from '../../../shared/engine/operator/controls.ts';
import { restartPolicy } from '../../support/builders.ts';
import { hintFor, Rig } from '../../support/engine-rig.ts';

function due(kind = 'Deployment', replicas = 1, top = {}) {
  const rig = new Rig([restartPolicy()], top);
  rig.cluster.workload(kind, 'web', 'good', { replicas });
  const pods = rig.cluster.podsOf('web');
  for (const pod of pods) rig.cluster.afflict(pod);
  rig.idle('1m');
  return { rig, pods };
}

describe('between the decision and the write', () => {
  it.each<[string, (rig: Rig, pod: any) => unknown]>([
    ['the pod is replaced by one of the same name', ({ cluster }, pod) => (cluster.remove(pod), cluster.step())],
    ['the pod recovers', ({ cluster }, pod) => (cluster.afflict(pod, 'good'), cluster.step())],
    [
      'the pod is opted out',
      ({ cluster }, pod) => cluster.edit(pod, { metadata: { annotations: { 'podmedic/ignore': 'true' } } }),
    ],
    ['podmedic is paused', (rig) => rig.setPaused(true)],
  ])('nothing is touched or spent if %s', async (_, meanwhile) => {
    const { rig, pods } = due('StatefulSet');
    rig.whileSavingEvidence(() => meanwhile(rig, pods[0]));
    await rig.run('30s');
    expect(rig.writes()).toEqual([]);
    expect((await rig.incident()).attempts).toEqual([]);
    expect((await rig.table.list('budget')).flatMap(({ data }: any) => data.spent)).toEqual([]);
  });

  it('a pause that lands just before the claim is committed still stops it', async () => {
    const { rig } = due();
    const transact = rig.table.transact.bind(rig.table);
    rig.table.transact = async (operations) => {
      rig.table.transact = transact;
      await rig.setPaused(true);
      return transact(operations);
    };
    await rig.run('30s');
    expect(rig.writes()).toEqual([]);
  });

  it('a worker that has outslept its lease does not write', async () => {
    const { rig } = due();
    const transact = rig.table.transact.bind(rig.table);
    rig.table.transact = async (operations) => {
      rig.table.transact = transact;
      const committed = await transact(operations);
      rig.idle('2m');
      return committed;
    };
    await rig.handle(rig.hints());
    expect(rig.writes()).toEqual([]);
  });
});

describe('several workers', () => {
  it('given different replicas at once make one delete between them', async () => {
    const { rig, pods } = due('Deployment', 4);
    await Promise.all(pods.map((pod) => rig.handle([hintFor(pod)], new Engine(rig.options()))));
    expect(rig.writes()).toHaveLength(1);
    expect(await rig.told()).toEqual(['opened', 'acted']);
  });

  it('on different workloads do not overspend the budget that they share', async () => {
    const rig = new Rig([restartPolicy()], { limits: { actionsPerHour: 3 } });
    for (let index = 0; index < 8; index++) rig.cluster.workload('Deployment', `web${index}`, 'crash');
    rig.idle('1m');
    await Promise.all(rig.hints().map((hint) => rig.handle([hint], new Engine(rig.options()))));
    expect(rig.writes()).toHaveLength(3);
  });
});

describe('after a write whose outcome is unknown', () => {
  it.each([true, false])('the successor ends with one delete, of the same target (it landed: %s)', async (landed) => {
    const { rig } = due('Deployment', 3);
    const write = rig.cluster.write.bind(rig.cluster);
    let target = '';
    rig.cluster.write = async (request) => {
      rig.cluster.write = write;
      target = request.target.name;
      if (landed) await write(request);
      // Another replica now looks the worst.
      const other = rig.cluster.podsOf('web').find(({ metadata }) => metadata.name !== target);
      other.metadata.name = `a-${other.metadata.name}`;
      throw new Error('socket hang up');
    };
    await rig.run('55s');
    expect(rig.writes()).toHaveLength(landed ? 1 : 0);
    await rig.run('10s');
    expect(rig.writes()[0]).toBe(`force-delete ${target}`);
    expect((await rig.incident()).attempts[0]!.target.name).toBe(target);
    expect(rig.writes().filter((entry) => entry.endsWith(target))).toHaveLength(1);
  });
});

describe('when a person changes the incident during the write', () => {
  function ackedDuringWrite(afterwards: () => void) {
    const { rig } = due('Deployment', 3);
    const write = rig.cluster.write.bind(rig.cluster);
    rig.cluster.write = async (request) => {
      rig.cluster.write = write;
      await ackIncident(rig.table, (await rig.incident()).id, 1000, { by: 'on-call', now: rig.clock() });
      afterwards();
      return write(request);
    };
    return rig;
  }

  it('the worker records the action at once, and keeps the change', async () => {
    const rig = ackedDuringWrite(() => undefined);
    await rig.handle(rig.hints());
    expect(rig.writes()).toHaveLength(1);
    expect(await rig.incident()).toMatchObject({ ackedUntil: expect.any(String), attempts: [{ state: 'verifying' }] });
  });

  it('the lease still runs its course if the write may be on its way', async () => {
    const rig = ackedDuringWrite(() => {
      throw new Error('socket hang up');
    });
    await rig.run('55s');
    expect(rig.writes()).toEqual([]);
  });
});

it('does nothing for a hint about a healthy pod, or about one that never existed', async () => {
  const rig = new Rig([restartPolicy({}, { when: { for: '1s' } })]);
  rig.cluster.workload('Deployment', 'web', 'good');
  rig.idle('10m');
  const hint = hintFor(rig.cluster.podsOf('web')[0]);
  await rig.handle([hint, { ...hint, name: 'made-up' }]);
  expect([rig.writes(), await rig.table.list('workload'), await rig.incidents()]).toEqual([[], [], []]);
});

it('leaves the pods of a namespace that is being deleted to Kubernetes', async () => {
  const { rig } = due();
  rig.cluster.remove(rig.cluster.all('Namespace')[0], 30);
  await rig.run('1m');
  expect([rig.writes(), await rig.incidents()]).toEqual([[], []]);
});

it('follows a ring of owner references only so far', async () => {
  const rig = new Rig([restartPolicy()]);
  const ring = { apiVersion: 'example.com/v1', kind: 'Workflow', name: 'ring', uid: 'ring', controller: true };
  rig.cluster.add({ ...ring, metadata: { name: 'ring', uid: 'ring', ownerReferences: [ring] } });
  rig.cluster.pod('web', 'crash', { metadata: { ownerReferences: [ring] } });
  await rig.run('1m');
  expect((await rig.incident()).workload).toBe('Workflow/ring');
});

describe('a sole worker', () => {
  const sole = (rig: Rig) => (rig.engine = new Engine(rig.options({ soleWorker: true })));

  it('whose passes overlap on a group makes the one delete that its budget allows', async () => {
    const rig = new Rig([restartPolicy({}, { groupBy: ['app'] })], { limits: { actionsPerHour: 1 } });
    const engine = sole(rig);
    rig.cluster.workload('Deployment', 'web', 'crash', { replicas: 3 });
    rig.idle('1m');
    const [, group] = (await engine.locate(rig.hints()[0]!)).leads;
    const write = rig.cluster.write.bind(rig.cluster);
    rig.cluster.write = async (request) => {
      rig.cluster.write = write;
      await engine.pass(group!);
      return write(request);
    };
    await engine.pass(group!);
    expect(rig.cluster.writes).toHaveLength(1);
    expect((await rig.incident()).attempts).toHaveLength(1);
  });

  it('waits for its own write that timed out, which may yet land', async () => {
    const { rig } = due('Deployment', 3);
    sole(rig);
    const write = rig.cluster.write.bind(rig.cluster);
    let land: () => unknown;
    rig.cluster.write = async (request) => {
      rig.cluster.write = write;
      land = () => write(request);
      throw new Error('timed out');
    };
    await rig.run('15s');
    expect(rig.writes()).toEqual([]);
    await land();
    await rig.run('45s');
    expect(rig.writes()).toHaveLength(1);
  });

  it('does not wait for the lease of the process before it', async () => {
    const { rig } = due();
    sole(rig);
    const write = vi.spyOn(rig.cluster, 'write').mockRejectedValueOnce(new Error('killed'));
    await rig.run('5s');
    write.mockRestore();
    sole(rig);
    await rig.run('20s', 20_000);
    expect(rig.writes()).toHaveLength(1);
  });
});

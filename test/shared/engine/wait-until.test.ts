import { describe, expect, it } from 'vitest';
import { Rig } from '../../support/engine-rig.ts';

const WAITS = {
  name: 'wait',
  match: { names: ['web'] },
  when: { remedy: 'wait', for: '1m' },
  then: { action: 'delete-pod', waitUntil: 'cleared', attempts: 3 },
};

/** Its pods fail as long as they live, as one in a long back-off seems to. New ones do well. */
function stuckOn(rig: Rig, name: string, ailment: string, replicas = 1) {
  rig.cluster.workload('Deployment', name, 'good', { replicas });
  for (const pod of rig.cluster.podsOf(name)) rig.cluster.afflict(pod, ailment);
}

/** The kubelet makes no further try. */
const backOff = ({ cluster }: Rig) => cluster.podsOf('web').forEach(({ metadata }) => cluster.frozen.add(metadata.uid));
const thaw = ({ cluster }: Rig) => (cluster.refuse = ({ target }) => void cluster.frozen.delete(target.uid));

describe('waitUntil: cleared', () => {
  async function withServiceDown() {
    const rig = new Rig([WAITS]);
    rig.cluster.add({ kind: 'Service', metadata: { name: 'stock' }, spec: { selector: { app: 'stock' } } });
    stuckOn(rig, 'web', 'no-stock', 3);
    await rig.run('30m');
    expect([rig.writes(), (await rig.incident()).failures]).toEqual([[], []]);
    return rig;
  }

  it('acts within seconds of the Service having an endpoint, on one pod first', async () => {
    const rig = await withServiceDown();
    backOff(rig);
    thaw(rig);
    rig.cluster.workload('Deployment', 'stock', 'good');
    await rig.run('10s');
    expect(rig.writes()).toHaveLength(1);
    await rig.run('10m');
    expect([rig.writes().length, (await rig.incident()).resolution]).toEqual([3, 'recovered']);
  });

  it('leaves a pod alone that has failed again since', async () => {
    const rig = await withServiceDown();
    await rig.setPaused(true);
    rig.cluster.workload('Deployment', 'stock', 'good');
    await rig.run('2m');
    await rig.setPaused(false);
    await rig.run('10m');
    expect([rig.writes(), (await rig.incident()).held.code]).toEqual([[], 'not-cleared']);
  });

  it.each([
    ['has recovered', (rig: Rig) => rig.cluster.afflict(rig.cluster.podsOf('other')[0], 'good'), 1],
    ['is still stuck', () => {}, 0],
    [
      'has only been given another release',
      (rig: Rig) => rig.cluster.setImage(rig.cluster.all('Deployment')[1], 'good:2'),
      0,
    ],
  ])('goes by another workload on the same outside address, which %s', async (_, meanwhile, deletes) => {
    const rig = new Rig([WAITS]);
    stuckOn(rig, 'web', 'no-database');
    stuckOn(rig, 'other', 'no-database');
    await rig.run('10m');
    backOff(rig);
    thaw(rig);
    meanwhile(rig);
    await rig.run('10m');
    expect(rig.writes()).toHaveLength(deletes);
  });
});

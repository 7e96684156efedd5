import { expect, it, vi } from 'vitest';
import { healthyRevisions } from '../../../shared/engine/state/collections.ts';
import { policySet, restartPolicy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';

const ROLL_BACK = { name: 'roll-back', when: { for: '1m' }, then: { action: 'rollback' } };

it('forgets the pods that it has seen once no policy rolls back', async () => {
  const rig = new Rig([ROLL_BACK]);
  rig.cluster.workload('Deployment', 'web', 'good');
  for (let step = 0; step < 10; step++) rig.idle('1m');
  for (const pod of rig.cluster.all('Pod')) rig.witness.see(pod);
  await rig.witness.flush(policySet([restartPolicy()]));
  await rig.witness.flush(rig.policies);
  expect(await healthyRevisions.list(rig.table)).toEqual([]);

  await rig.watchHealthy();
  expect(await healthyRevisions.list(rig.table)).toHaveLength(1);
});

it.each(['Deployment', 'StatefulSet'])("reads only a %s's own records to roll it back", async (kind) => {
  const rig = new Rig([ROLL_BACK]);
  const web = rig.cluster.workload(kind, 'web', 'good');
  await rig.run('2m');
  const [own] = await healthyRevisions.list(rig.table);
  rig.cluster.workload(kind, 'neighbour', 'good');
  await rig.run('2m');
  rig.cluster.setImage(web, 'missing');

  const [get, list] = [vi.spyOn(rig.table, 'get'), vi.spyOn(rig.table, 'list')];
  await rig.run('4m');
  expect(rig.writes()).toContain('patch web');
  expect(list.mock.calls.filter(([collection]) => collection === 'healthy')).toEqual([]);
  const read = new Set(get.mock.calls.filter(([key]) => key.collection === 'healthy').map(([key]) => key.id));
  expect([...read]).toEqual([expect.any(String), own.id]);
});

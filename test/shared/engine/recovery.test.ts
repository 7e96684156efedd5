// No incident is over, and nobody is told that it is, until its workload is well.
import { expect, it } from 'vitest';
import { statisticsOf } from '../../../shared/engine/operator/statistics.ts';
import { restartPolicy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';

async function givenUp() {
  const rig = new Rig([restartPolicy()]);
  const web = rig.cluster.workload('Deployment', 'web', 'crash', { strategy: 'Recreate', replicas: 2 });
  await rig.run('5m', 10_000);
  return { rig, web };
}

it.each(['crash:2', 'missing', 'huge', 'unready'])('waits for a new revision that is %s', async (image) => {
  const { rig, web } = await givenUp();
  rig.cluster.setImage(web, image);
  await rig.run('30m', 30_000);
  expect(await rig.told()).not.toContain('resolved');
  expect(statisticsOf(await rig.incidents()).total.secondsToRecover).toBeNull();

  rig.cluster.setImage(web, 'good');
  await rig.run('2m');
  expect((await rig.incidents())[0]!.resolution).toBe('superseded');
});

it('waits for a new revision that can make no pod', async () => {
  const { rig, web } = await givenUp();
  rig.cluster.edit(web, { spec: { template: { spec: { serviceAccountName: 'absent' } } } });
  await rig.run('30m', 30_000);
  expect(rig.cluster.podsOf('web')).toEqual([]);
  expect([(await rig.incident()).status, await rig.told()]).toEqual(['gave-up', ['opened', 'acted', 'gave-up']]);
});

it('still counts a give-up in the report once the incident has resolved', async () => {
  const { rig, web } = await givenUp();
  rig.cluster.setImage(web, 'good');
  await rig.run('2m');
  expect(statisticsOf(await rig.incidents()).total.incidents).toMatchObject({ gaveUp: 1, resolved: 1 });
});

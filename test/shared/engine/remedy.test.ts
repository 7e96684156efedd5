// Policies that choose by subcause or remedy, and what an incident then says.
import { describe, expect, it } from 'vitest';
import { Rig } from '../../support/engine-rig.ts';

const tell = (name: string, when?: object) => ({ name, ...(when && { when }), then: { action: 'notify' } });
const REFUSED = { pod: { serviceAccountName: 'absent' } };

describe('a policy', () => {
  it.each([
    [{ causes: 'cannot-create-pods/service-account' }, 'first'],
    [{ causes: 'cannot-create-pods' }, 'first'],
    [{ causes: 'cannot-create-pods/quota' }, 'rest'],
    [{ causes: 'cannot-create-pods', exceptCauses: 'cannot-create-pods/service-account' }, 'rest'],
  ])('with %j leaves a missing service account to "%s"', async (when, policy) => {
    const rig = new Rig([tell('first', when), tell('rest')]);
    rig.cluster.workload('Deployment', 'web', 'good', REFUSED);
    await rig.run('3m');
    expect(await rig.incident()).toMatchObject({ policy });
  });

  it('for the remedy rollback takes back a bad release, and leaves alone one that had run well', async () => {
    const rig = new Rig([{ name: 'back', when: { remedy: 'rollback' }, then: { action: 'rollback' } }, tell('rest')]);
    const [released, old] = ['released', 'old'].map((name) => rig.cluster.workload('Deployment', name, 'good'));
    const release = (web: any, image: string) =>
      rig.cluster.edit(web, { spec: { template: { spec: { containers: [{ name: 'app', image }] } } } });
    await rig.run('5m');
    release(old, 'good:2');
    await rig.run('1h', 600_000);
    release(released, 'crash');
    rig.cluster.afflict(rig.cluster.podsOf('old')[0]);
    await rig.run('10m');
    expect(rig.writes()).toEqual(['patch released']);
    const remedies = (await rig.incidents()).map(({ workload, remedy }) => `${workload} ${remedy}`);
    expect(remedies.sort()).toEqual(['Deployment/old person', 'Deployment/released rollback']);
  });
});

it("an incident's command never names a pod that has gone", async () => {
  const rig = new Rig([{ name: 'restart', then: { action: 'delete-pod' } }]);
  rig.cluster.workload('Deployment', 'web', 'good');
  const [pod] = rig.cluster.podsOf('web');
  rig.cluster.afflict(pod);
  await rig.run('10m');
  expect(rig.writes()).toEqual([`delete ${pod.metadata.name}`]);
  const commands = (await rig.notices()).map(({ type, incident }) => [
    type,
    incident.command.includes(pod.metadata.name),
  ]);
  expect(commands.filter(([type]) => type !== 'opened')).toEqual([
    ['acted', false],
    ['resolved', false],
  ]);
});

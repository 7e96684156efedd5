import { expect, it } from 'vitest';
import { ackIncident } from '../../../shared/engine/operator/controls.ts';
import { Rig } from '../../support/engine-rig.ts';

const HOUR = 3_600_000;

function notifying(rest = {}, replicas = 1) {
  const rig = new Rig([{ name: 'tell', when: { for: '1m' }, then: { action: 'notify' }, ...rest }]);
  const web = rig.cluster.workload('Deployment', 'web', 'good', { replicas });
  const all = (as: string) => rig.cluster.podsOf('web').forEach((pod) => rig.cluster.afflict(pod, as));
  all('crash');
  return { rig, web, all };
}

it('tells of ten replicas once, and once more when they recover', async () => {
  const { rig, all } = notifying({}, 10);
  await rig.run('10m', 20_000);
  expect(await rig.incident()).toMatchObject({ status: 'open', affected: 10 });
  all('good');
  await rig.run('2m');
  expect(await rig.told()).toEqual(['opened', 'resolved']);
  expect([...rig.cluster.writes, ...rig.cluster.events]).toEqual([]);
});

it.each([
  [{}, 2],
  [{ remind: '12h' }, 4],
  [{ remind: 'never' }, 0],
])('with %j reminds %i times in two days', async (rest, reminders) => {
  const { rig } = notifying(rest);
  await rig.run('2m');
  await rig.run('49h', HOUR);
  expect(await rig.told()).toEqual(['opened', ...Array(reminders).fill('reminder')]);
});

it('is quiet while acknowledged, and reminds afterwards', async () => {
  const { rig } = notifying({ remind: '1h' });
  await rig.run('2m');
  await ackIncident(rig.table, (await rig.incident()).id, 4 * HOUR, { by: 'test', now: rig.clock() });
  await rig.run('3h50m', 600_000);
  expect(await rig.told()).toEqual(['opened']);
  await rig.run('20m', 600_000);
  expect(await rig.told()).toEqual(['opened', 'reminder']);
});

it('stops telling of a workload that flaps, and still says how it ended', async () => {
  const { rig, all } = notifying();
  for (let flap = 0; flap < 8; flap++) {
    all('crash');
    await rig.run('2m', 20_000);
    all('good');
    await rig.run('2m', 20_000);
  }
  expect(await rig.incident()).toMatchObject({ reopenings: 7 });
  const told = ['opened', 'resolved', 'reopened', 'resolved', 'reopened', 'resolved', 'reopened'];
  expect(await rig.told()).toEqual(told);
  await rig.run('65m', 300_000);
  expect(await rig.told()).toEqual([...told, 'resolved']);
});

it('tells of a new kind of trouble in an incident that is already open', async () => {
  const { rig, all } = notifying();
  all('evicted');
  await rig.run('3m');
  rig.cluster.afflict(rig.cluster.podsOf('web').at(-1));
  await rig.run('3m');
  const loud = (await rig.notices()).filter(({ quiet }) => !quiet);
  expect(loud.map(({ incident }) => incident.cause)).toEqual(['evicted', 'app-error']);
});

it('announces an incident once its opt-out is removed', async () => {
  const { rig, web } = notifying();
  rig.cluster.edit(web, { metadata: { annotations: { 'podmedic/ignore': 'true' } } });
  await rig.run('3m');
  expect(await rig.notices()).toEqual([]);
  rig.cluster.edit(web, { metadata: { annotations: null } });
  await rig.run('1m');
  expect(await rig.told()).toEqual(['opened']);
});

it.each([
  [{}, ['team-a', 'team-b']],
  [{ notify: ['platform'] }, ['platform']],
])("routes by the policy, or else by the namespace's annotation (%j)", async (rest, destinations) => {
  const { rig } = notifying(rest);
  rig.cluster.edit(rig.cluster.all('Namespace')[0], {
    metadata: { annotations: { 'podmedic/notify': 'team-a, team-b,' } },
  });
  await rig.run('2m');
  expect(await rig.notices()).toMatchObject([{ destinations }]);
});

it.each([
  [{}, ['payments']],
  [{ notify: ['pager', '$owner'] }, ['pager', 'payments']],
])("takes a workload's own choice before its namespace's, to the end (%j)", async (rest, destinations) => {
  const { rig, web } = notifying(rest);
  rig.cluster.edit(rig.cluster.all('Namespace')[0], { metadata: { annotations: { 'podmedic/notify': 'team-a' } } });
  rig.cluster.edit(web, { metadata: { annotations: { 'podmedic/notify': 'payments' } } });
  await rig.run('2m');
  rig.cluster.edit(web, { metadata: { annotations: null } });
  for (const pod of rig.cluster.podsOf('web')) rig.cluster.afflict(pod, 'good');
  await rig.run('2m');
  expect(await rig.notices()).toMatchObject([
    { type: 'opened', destinations },
    { type: 'resolved', destinations: [...destinations, 'team-a'] },
  ]);
});

it('has $owner stand for the default destinations where the workload picks none', async () => {
  const { rig } = notifying({ notify: ['pager', '$owner'] });
  await rig.run('2m');
  expect(await rig.notices()).toMatchObject([{ destinations: ['pager', '$default'] }]);
});

it.each([
  [{ exceptNames: 'w*' }, 0],
  [{ exceptNames: 'cart' }, 1],
  [{ exceptLabels: { tier: 'data' } }, 0],
  [{ exceptLabels: { tier: 'front' } }, 1],
  [{ namespaceLabels: { env: 'prod*' } }, 1],
  [{ namespaceLabels: { env: 'dev' } }, 0],
  [{ annotations: { 'example.com/owner': '*' } }, 1],
  [{ annotations: { constructor: '*' } }, 0],
])('with the match %j opens %i incidents', async (match, count) => {
  const { rig, web } = notifying({ match });
  rig.cluster.edit(rig.cluster.all('Namespace')[0], { metadata: { labels: { env: 'production' } } });
  rig.cluster.edit(web, { metadata: { labels: { tier: 'data' }, annotations: { 'example.com/owner': 'a b' } } });
  await rig.run('2m');
  expect(await rig.incidents()).toHaveLength(count);
});

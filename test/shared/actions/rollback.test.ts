import { describe, expect, it } from 'vitest';
import { retryIncident } from '../../../shared/engine/operator/controls.ts';
import { cannotStartPolicy, ladderPolicy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';
import { incidents, workloads } from '../../../shared/model/records.ts';

const rollBack = (step = {}) => ({ name: 'roll-back', when: { for: '1m' }, then: { action: 'rollback', ...step } });
const imageOf = (workload: any) => workload.spec.template.spec.containers[0].image;

async function rolledOut(kind: string, image: string, spec = {}, policy: object = rollBack()) {
  const rig = new Rig([policy]);
  const web = rig.cluster.workload(kind, 'web', 'good', spec);
  await rig.run('2m');
  rig.cluster.setImage(web, image);
  return { rig, web };
}

describe('rollback', () => {
  it.each([
    ['a Deployment whose old pods still run', 'Deployment', {}, ['patch web']],
    ['a Deployment whose old pods were seen healthy', 'Deployment', { strategy: 'Recreate' }, ['patch web']],
    ['a StatefulSet, whose stuck pod must go too', 'StatefulSet', {}, ['patch web', 'delete web-0']],
  ])('returns %s', async (_, kind, spec, writes) => {
    const { rig, web } = await rolledOut(kind, 'missing', spec);
    await rig.run('4m');
    expect(imageOf(web)).toBe('good');
    expect(web.spec.template.metadata.labels).toEqual({ app: 'web' });
    expect(rig.writes()).toEqual(writes);
    expect(await rig.incident()).toMatchObject({ resolution: 'recovered', attempts: [{ state: 'helped' }] });
  });

  it('names the fields that it brings back, and not their values', async () => {
    const rig = new Rig([rollBack()]);
    const containers = [{ name: 'app', image: 'good', env: [{ name: 'POOL', value: 'hunter2' }] }];
    const web = rig.cluster.workload('Deployment', 'web', 'good', { pod: { containers } });
    await rig.run('2m');
    rig.cluster.setImage(web, 'missing');
    await rig.run('2m');
    const [{ description }] = (await rig.notices()).flatMap(({ actions }) => actions);
    expect(description).toContain('brings back containers[app].env[POOL], which');
    expect(description).not.toContain('hunter2');
  });

  it('skips an older revision that was never healthy', async () => {
    const { rig, web } = await rolledOut('Deployment', 'missing:1', { strategy: 'Recreate' });
    await rig.run('30s');
    rig.cluster.setImage(web, 'missing:2');
    await rig.run('3m');
    expect(imageOf(web)).toBe('good');
  });

  const expectHeld = async (rig: Rig, code: string) => {
    const before = rig.writes();
    await rig.run('6m', 10_000);
    expect(rig.writes()).toEqual(before);
    expect((await rig.incidents()).map(({ held }) => held?.code)).toContain(code);
  };

  it('leaves a first revision', async () => {
    const rig = new Rig([rollBack()]);
    rig.cluster.workload('Deployment', 'web', 'missing');
    await expectHeld(rig, 'no-healthy-revision');
  });

  it('leaves a revision that ran well before its trouble', async () => {
    const { rig } = await rolledOut('Deployment', 'good:2');
    await rig.run('3m');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await expectHeld(rig, 'revision-was-healthy');
  });

  it('leaves a revision that finished its rollout long before, even if it was never seen well', async () => {
    const { rig, web } = await rolledOut('Deployment', 'good:2');
    const finished = {
      type: 'Progressing',
      reason: 'NewReplicaSetAvailable',
      lastUpdateTime: new Date(rig.cluster.now).toISOString(),
    };
    rig.cluster.edit(web, { status: { conditions: [finished] } });
    for (let minute = 0; minute < 5; minute++) rig.idle('1m');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await expectHeld(rig, 'revision-was-healthy');
  });

  it('leaves a lost database alone, unless an older pod shows that it is not lost', async () => {
    await expectHeld(
      (await rolledOut('Deployment', 'no-database', { strategy: 'Recreate' })).rig,
      'no-healthy-revision',
    );
    const { rig, web } = await rolledOut('Deployment', 'no-database');
    await rig.run('4m');
    expect(imageOf(web)).toBe('good');
  });

  it('leaves a paused rollout', async () => {
    const { rig, web } = await rolledOut('Deployment', 'missing');
    rig.cluster.edit(web, { spec: { paused: true } });
    await expectHeld(rig, 'rollout-paused');
  });

  it("does not undo somebody's newer rollout for the fault of the one before", async () => {
    const { rig, web } = await rolledOut(
      'Deployment',
      'missing',
      {},
      { ...rollBack(), when: { symptom: 'image-pull', for: '1m' } },
    );
    await rig.run('30s');
    rig.cluster.setImage(web, 'huge');
    await expectHeld(rig, 'rollout-under-way');
  });

  it('never happens twice in a row', async () => {
    const { rig, web } = await rolledOut('Deployment', 'good:2', { strategy: 'Recreate' }, rollBack({ attempts: 3 }));
    await rig.run('2m');
    rig.cluster.setImage(web, 'missing');
    await rig.run('80s');
    expect(imageOf(web)).toBe('good:2');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await expectHeld(rig, 'already-rolled-back');
  });

  it('is called off by an edit between the decision and the write', async () => {
    const { rig, web } = await rolledOut('Deployment', 'missing');
    const save = rig.evidence.save.bind(rig.evidence);
    rig.evidence.save = (...args) => (rig.cluster.setImage(web, 'good:fixed'), save(...args));
    await rig.run('4m');
    expect([rig.writes(), imageOf(web)]).toEqual([[], 'good:fixed']);
  });
});

it.each([
  ['rollback', 'Deployment'],
  ['suspend-cronjob', 'CronJob'],
])(
  "leaves podmedic the manager of no field after %s, or after its undo, and the team's entry as it was",
  async (action, kind) => {
    const rig = new Rig([cannotStartPolicy({ action })]);
    const managedFields = [{ manager: 'helm', operation: 'Apply', fieldsV1: { 'f:spec': {} } }];
    const web = rig.cluster.workload(kind, 'web', kind === 'CronJob' ? 'missing' : 'good', {
      metadata: { managedFields },
    });
    await rig.run('2m');
    if (kind === 'CronJob') rig.cluster.trigger(web);
    else rig.cluster.setImage(web, 'missing');
    await rig.run('3m');
    expect([rig.writes(), web.metadata.managedFields]).toEqual([['patch web'], managedFields]);
    await rig.undo();
    expect([rig.writes().length, web.metadata.managedFields]).toEqual([2, managedFields]);
  },
);

describe('undo', () => {
  async function scaledDown() {
    const rig = new Rig([ladderPolicy({ action: 'scale-to-zero' })]);
    const web = rig.cluster.workload('Deployment', 'web', 'crash', { replicas: 3 });
    await rig.run('2m');
    return { rig, web };
  }

  it('that the cluster refuses bars nothing', async () => {
    const { rig } = await scaledDown();
    rig.cluster.refuse = () => ({ outcome: 'refused', message: 'a webhook denied it' });
    await expect(rig.undo()).rejects.toThrow('a webhook denied it');
    expect((await workloads.list(rig.table))[0]!.data.undone).toEqual([]);
  });

  it.each<[string, (rig: Rig) => Promise<unknown>]>([
    ['the next pass', (rig) => rig.run('10s')],
    ['a second try', (rig) => rig.undo()],
  ])('that lands and is cut off is recorded by %s', async (_, afterwards) => {
    const { rig, web } = await scaledDown();
    const write = rig.cluster.write.bind(rig.cluster);
    rig.cluster.write = async (request) => {
      rig.cluster.write = write;
      await write(request);
      throw new Error('socket hang up');
    };
    await expect(rig.undo()).rejects.toThrow('socket hang up');
    await afterwards(rig);
    expect([web.spec.replicas, (await rig.incident()).attempts[0]!.undoneAt]).toEqual([3, expect.any(String)]);
  });

  it.each<[string, (rig: Rig, web: any) => unknown]>([
    ['deleted', ({ cluster }, web) => cluster.remove(web)],
    [
      'mended and scaled up',
      ({ cluster }, web) => (cluster.setImage(web, 'good'), cluster.edit(web, { spec: { replicas: 2 } })),
    ],
  ])('keeps an incident until its workload has been %s, and then lets it expire', async (_, overtake) => {
    const { rig, web } = await scaledDown();
    const expiry = async () => (await incidents.list(rig.table))[0]!.expiresAt;
    await rig.run('1d', 3_600_000);
    expect(await expiry()).toBeUndefined();
    overtake(rig, web);
    await rig.run('7h', 3_600_000);
    expect(await expiry()).toEqual(expect.any(Number));
  });

  it('restores the newer template, and podmedic then keeps its hands off until told otherwise', async () => {
    const policy = { ...rollBack(), then: [{ action: 'rollback' }, { action: 'delete-pod' }] };
    const { rig, web } = await rolledOut('Deployment', 'missing', {}, policy);
    await rig.run('3m');
    await rig.undo();
    await rig.run('20m', 20_000);
    expect([imageOf(web), web.metadata.annotations]).toEqual(['missing', {}]);
    expect(rig.writes()).toEqual(['patch web', 'patch web']);
    const incident = await rig.incident();
    expect(incident).toMatchObject({ held: { code: 'undone' }, attempts: [{ state: 'helped' }], failures: [] });

    await retryIncident(rig.table, incident.id, { by: 'test', now: rig.clock() });
    await rig.run('1m');
    expect(imageOf(web)).toBe('good');
  });

  it('restores the replica count, also hours later, and it is not scaled down again', async () => {
    const rig = new Rig([ladderPolicy({ action: 'scale-to-zero' })]);
    const web = rig.cluster.workload('Deployment', 'web', 'crash', { replicas: 3 });
    await rig.run('2m');
    await rig.run('3h', 600_000);
    await rig.undo();
    await rig.run('10m', 20_000);
    expect(web.spec.replicas).toBe(3);
    expect((await rig.incidents()).at(-1)!.held?.code).toBe('undone');
    await expect(rig.undo()).rejects.toThrow('already been undone');
  });

  it('resumes a CronJob', async () => {
    const rig = new Rig([cannotStartPolicy({ action: 'suspend-cronjob' })]);
    const cronJob = rig.cluster.workload('CronJob', 'nightly', 'missing');
    rig.cluster.trigger(cronJob);
    await rig.run('2m');
    expect(cronJob.spec.suspend).toBe(true);
    await rig.undo();
    await rig.run('5m');
    expect(cronJob.spec.suspend).toBe(false);
  });

  it('refuses where somebody has changed the field since', async () => {
    const scaled = new Rig([ladderPolicy({ action: 'scale-to-zero' })]);
    const web = scaled.cluster.workload('Deployment', 'web', 'crash', { replicas: 3 });
    await scaled.run('2m');
    scaled.cluster.edit(web, { spec: { replicas: 1 } });
    await expect(scaled.undo()).rejects.toThrow('scaled to 1 since');
    expect(web.spec.replicas).toBe(1);

    const rolled = await rolledOut('Deployment', 'missing');
    await rolled.rig.run('3m');
    rolled.rig.cluster.setImage(rolled.web, 'good:3');
    await expect(rolled.rig.undo()).rejects.toThrow('changed since');
    expect(imageOf(rolled.web)).toBe('good:3');
  });

  it('does not touch a new workload of the same name', async () => {
    const rig = new Rig([ladderPolicy({ action: 'scale-to-zero' })]);
    const web = rig.cluster.workload('Deployment', 'web', 'crash', { replicas: 3 });
    await rig.run('2m');
    rig.cluster.remove(web);
    const successor = rig.cluster.workload('Deployment', 'web', 'good', { replicas: 0 });
    await expect(rig.undo()).rejects.toThrow('not in this cluster');
    expect(successor.spec.replicas).toBe(0);
  });
});

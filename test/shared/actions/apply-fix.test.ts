import { describe, expect, it } from 'vitest';
import { retry } from '../../../shared/engine/incident/incident-transitions.ts';
import { fixesNotInSource } from '../../../shared/model/incident.ts';
import { templateOf } from '../../../shared/model/kubernetes/controller.ts';
import { incidentRecords } from '../../../shared/model/records.ts';
import { Rig } from '../../support/engine-rig.ts';
import {
  applyFix,
  autoscaled,
  edit,
  failedRun,
  IGNORED,
  inTurn,
  limitRange,
  quota,
  setLimit,
  starved,
} from '../guards/cases.ts';
const fixing = (step: object = {}, ...more: object[]) => ({
  name: 'fix',
  when: { remedy: 'fix', restarts: 2 },
  then: [{ ...applyFix, attempts: 3, ...step }, ...more],
});

async function treated(arrange: any, policies: object[] = [fixing()], time = '15m') {
  const rig = new Rig(policies);
  await arrange(rig.cluster, rig);
  await rig.run(time, 10_000);
  return rig;
}

const templateIn = ({ cluster }: Rig, kind = 'Deployment') => templateOf(cluster.all(kind)[0]) as any;
const limitIn = (rig: Rig, kind?: string) => templateIn(rig, kind).spec.containers[0].resources.limits.memory;
const statesOf = async (rig: Rig) => (await rig.incident()).attempts.map(({ state }) => state);

describe('apply-fix', () => {
  it('goes a step further at each attempt, in one incident, and one undo takes all of it back', async () => {
    const rig = await treated(starved({}, 'Deployment', 200));
    expect([limitIn(rig), await statesOf(rig)]).toEqual(['256Mi', ['failed', 'helped']]);
    expect(await rig.incident()).toMatchObject({ resolution: 'recovered' });
    expect(await rig.told()).toEqual(['opened', 'acted', 'acted', 'resolved']);

    await rig.undo();
    await rig.run('10m');
    expect([limitIn(rig), rig.writes().length]).toEqual(['64Mi', 3]);
    expect(rig.cluster.all('Deployment')[0].metadata.annotations).toEqual({});
  });

  it('stops at maxMemory, puts the first limit back, and only then gives up', async () => {
    const rig = await treated(starved({}, 'Deployment', 999), [fixing({ maxMemory: '200Mi', attempts: 9 })], '2h');
    const limits = rig.cluster.writes.flatMap(
      ({ write }: any) => write.body.spec?.template.spec.containers[0].resources.limits.memory ?? [],
    );
    expect(limits).toEqual(['128Mi', '200Mi', '64Mi']);
    expect(await rig.told()).toEqual(['opened', 'acted', 'acted', 'acted', 'gave-up']);
    expect(fixesNotInSource(await rig.incident())).toEqual([]);
  });

  it('puts the template back when its attempts run out, also with the budget spent', async () => {
    const rig = new Rig([fixing({ attempts: 1 })], { limits: { actionsPerHour: 1 } });
    await starved({}, 'Deployment', 999)(rig.cluster, rig);
    await rig.run('15m');
    expect([limitIn(rig), (await rig.incident()).status]).toEqual(['64Mi', 'gave-up']);
  });

  it('puts it back where the fixed pod has other trouble, for which no policy is due', async () => {
    const rig = await treated(starved(), [fixing()], '50s');
    rig.cluster.afflict(rig.cluster.podsOf('web').at(-1));
    await rig.run('1h');
    expect([limitIn(rig), rig.writes().length, (await rig.incident()).status]).toEqual(['64Mi', 2, 'gave-up']);
  });

  it('keeps a fix with which some pods do well, and one that other trouble follows', async () => {
    for (const ailment of ['oom', 'crash']) {
      const rig = await treated(starved({ replicas: ailment === 'oom' ? 3 : 1 }), [
        fixing({ attempts: 1 }),
        { name: 'rest', when: { restarts: 2 }, then: { action: 'notify' } },
      ]);
      rig.cluster.afflict(rig.cluster.podsOf('web')[0], ailment);
      await rig.run('30m');
      expect([limitIn(rig), rig.writes()]).toEqual(['128Mi', ['patch web']]);
    }
  });

  it.each([
    ['paused', (rig: Rig) => rig.setPaused(true)],
    ['opted out', (rig: Rig) => edit('Deployment', { metadata: IGNORED })(rig.cluster, rig)],
    ['in dry-run', (rig: Rig) => (rig.policies = { ...rig.policies, mode: 'dry-run' })],
    ['changed by its team', (rig: Rig) => setLimit('300Mi')(rig.cluster, rig)],
  ])('puts nothing back once it is %s', async (_, meanwhile) => {
    const rig = await treated(starved({}, 'Deployment', 999), [fixing({ attempts: 1 }, { action: 'notify' })], '50s');
    await meanwhile(rig);
    await rig.run('3m');
    expect(rig.cluster.writes.filter(({ write }: any) => JSON.stringify(write.body).includes('"64Mi"'))).toEqual([]);
    expect(rig.writes()[0]).toBe('patch web');
  });

  it('is not taken for a bad release by the policy that rolls those back', async () => {
    const back = { name: 'back', when: { remedy: 'rollback', restarts: 2 }, then: { action: 'rollback' } };
    const rig = await treated(starved({}, 'Deployment', 10), [back, fixing()], '1h');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0], 'oom');
    await rig.run('50s');
    rig.cluster.afflict(rig.cluster.podsOf('web').at(-1), 'oom');
    await rig.run('15m');
    expect((await rig.incident()).attempts.map(({ action }) => action)).toEqual(['apply-fix', 'apply-fix']);
  });

  it("deletes a StatefulSet's stuck pod, which its controller would wait on for ever", async () => {
    const rig = await treated(starved({}, 'StatefulSet'));
    expect([rig.writes(), await statesOf(rig)]).toEqual([['patch web', 'delete web-0'], ['helped']]);
  });

  it("patches a CronJob's template, and waits for its next run however long that takes", async () => {
    const rig = await treated(
      failedRun({}, 'needs:100'),
      [{ name: 'fix', when: { symptom: 'job-failed' }, then: applyFix }],
      '2h',
    );
    expect([limitIn(rig, 'CronJob'), await statesOf(rig)]).toEqual(['128Mi', ['verifying']]);
    rig.cluster.trigger(rig.cluster.all('CronJob')[0]);
    await rig.run('10m');
    expect([await statesOf(rig), (await rig.incident()).resolution]).toEqual([['helped'], 'recovered']);
  });

  it.each([
    ['a fix that the step does not list', (c: any) => c.workload('Deployment', 'web', 'no-stdin'), 'not-applicable'],
    ['a Job', starved({ pod: { restartPolicy: 'OnFailure' } }, 'Job'), 'not-applicable'],
    ['a paused rollout', starved({ paused: true }), 'rollout-paused'],
    ['a partition', starved({ updateStrategy: { rollingUpdate: { partition: 1 } } }, 'StatefulSet'), 'rollout-paused'],
  ])('leaves alone %s', async (_, arrange, code) => {
    const rig = await treated(arrange, undefined, '3m');
    expect([rig.writes(), (await rig.incident()).held.code]).toEqual([[], code]);
  });

  it.each([
    ['an autoscaler that only recommends', autoscaled({ updatePolicy: { updateMode: 'Off' } })],
    [
      'an autoscaler of CPU alone',
      autoscaled({ resourcePolicy: { containerPolicies: [{ containerName: '*', controlledResources: ['cpu'] }] } }),
    ],
    ["another workload's autoscaler", autoscaled({ targetRef: { kind: 'Deployment', name: 'other' } })],
    ['a quota with just enough room', quota('192Mi')],
    ['a LimitRange that allows just that', limitRange({ type: 'Container', max: { memory: '128Mi' } })],
  ])('goes ahead beside %s', async (_, arrange) => {
    expect(limitIn(await treated(inTurn(arrange, starved()), undefined, '3m'))).toBe('128Mi');
  });

  it('writes nothing in dry-run, and says what it would', async () => {
    const rig = await treated(starved(), [{ ...fixing(), mode: 'dry-run' }]);
    expect(rig.writes()).toEqual([]);
    expect(await rig.incident()).toMatchObject({
      wouldDo: 'patch Deployment/web to raise the memory limit of app from 64Mi to 128Mi',
      fix: { name: 'memory' },
    });
  });
});

describe('a fix that is not in its source', () => {
  const patchOf = async (rig: Rig) => (await rig.incident()).attempts[0].fix.patch;
  const owned = {
    'f:spec': {
      'f:template': {
        'f:spec': {
          'f:containers': { 'k:{"name":"app"}': { 'f:name': {}, 'f:resources': { 'f:limits': { 'f:memory': {} } } } },
        },
      },
    },
  };

  it.each([
    [
      'a client-side apply',
      async (rig: Rig) => ({
        annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(await patchOf(rig)) },
      }),
    ],
    ['a server-side apply', () => ({ managedFields: [{ manager: 'helm', fieldsV1: owned }] })],
    ['the removal of the note', () => ({ annotations: { 'podmedic/changed': null } })],
  ])('is brought up each day, until %s shows that it is', async (_, metadata) => {
    const rig = await treated(starved());
    await rig.run('49h', 3_600_000);
    const reminders = async () => (await rig.notices()).filter(({ type }) => type === 'fix-reminder');
    expect(await reminders()).toMatchObject(Array(2).fill({ fixesNotInSource: [{ patch: await patchOf(rig) }] }));

    rig.cluster.edit(rig.cluster.all('Deployment')[0], { metadata: await metadata(rig) });
    await rig.run('72h', 3_600_000);
    expect(await reminders()).toHaveLength(2);
    await expect(rig.undo()).rejects.toThrow('in its manifest now');
  });

  it('is not made again days after a deploy has dropped it, until a person retries', async () => {
    const rig = await treated(starved(), [{ ...fixing(), when: { restarts: 2 } }]);
    await rig.run('48h', 3_600_000);
    setLimit('64Mi')(rig.cluster, rig);
    await rig.run('30m');
    const latest = (await rig.incidents()).at(-1);
    expect([rig.writes(), latest.held.code]).toEqual([['patch web'], 'reverted']);

    const stored = await incidentRecords.get(rig.table, latest.id);
    retry(stored.data, { by: 'test', now: rig.cluster.now });
    await rig.table.transact([incidentRecords.put(latest.id, stored.data, stored)]);
    await rig.run('5m');

    expect(limitIn(rig)).toBe('128Mi');
  });
});

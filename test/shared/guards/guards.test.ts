import { describe, expect, it } from 'vitest';
import { stormSize } from '../../../shared/guards/storm.ts';
import { cannotStartPolicy, restartPolicy, START } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';
import type { Simulation } from '../../support/simulation.ts';
import { shortage, spend, spenderOf, UNSPENT } from '../../../shared/model/budget.ts';

const crashing = (cluster: Simulation, options = {}) => cluster.workload('Deployment', 'web', 'crash', options);
const ignore = { annotations: { 'podmedic/ignore': 'true' } };
const scale = { action: 'scale-to-zero' };

it.each([
  ['kube-controller-manager', 1],
  ['kubectl-annotate', 0],
])('with an opt-out that only the ReplicaSet bears, written by %s, makes %i deletes', async (manager, deletes) => {
  const rig = new Rig([restartPolicy()]);
  crashing(rig.cluster);
  const managedFields = [{ manager, fieldsV1: { 'f:metadata': { 'f:annotations': { 'f:podmedic/ignore': {} } } } }];
  rig.cluster.edit(rig.cluster.all('ReplicaSet')[0], { metadata: { ...ignore, managedFields } });
  await rig.run('1m', 20_000);
  expect(rig.writes()).toHaveLength(deletes);
});

it('leaves a pod that is opted out, and treats the replica beside it', async () => {
  const rig = new Rig([restartPolicy({ canary: false })]);
  crashing(rig.cluster, { replicas: 2 });
  const [ignored, other] = rig.cluster.podsOf('web');
  rig.cluster.edit(ignored, { metadata: ignore });
  await rig.run('1m');
  expect(rig.writes()).toEqual([`force-delete ${other.metadata.name}`]);
});

it('does not fail a Job in the moment between one working pod and the next', async () => {
  const rig = new Rig([cannotStartPolicy({ action: 'fail-job' })]);
  const { cluster } = rig;
  cluster.workload('Job', 'web', 'good', { parallelism: 2 });
  cluster.afflict(cluster.podsOf('web')[0], 'missing');
  await rig.run('2m', 20_000);
  cluster.remove(cluster.podsOf('web')[1]);
  cluster.step();
  cluster.afflict(cluster.podsOf('web')[1], 'huge');
  await rig.run('30s');
  expect([rig.writes(), (await rig.incident()).held?.code]).toEqual([[], 'job-making-progress']);
});

it('does not take a Helm label for Argo CD', async () => {
  const rig = new Rig([{ name: 'test', when: { restarts: 3 }, then: scale }]);
  const web = crashing(rig.cluster, { metadata: { labels: { 'app.kubernetes.io/instance': 'web' } } });
  await rig.run('90s');
  expect(web.spec.replicas).toBe(0);
});

it('does not remove a crash-looping pod while it is Ready', async () => {
  const rig = new Rig([restartPolicy()]);
  crashing(rig.cluster);
  rig.idle('1m');
  const [pod] = rig.cluster.podsOf('web');
  const status = {
    ...pod.status.containerStatuses[0],
    ready: true,
    state: { running: { startedAt: new Date(rig.cluster.now).toISOString() } },
  };
  rig.cluster.edit(pod, { status: { conditions: [{ type: 'Ready', status: 'True' }], containerStatuses: [status] } });
  await rig.handle(rig.hints());
  expect([rig.writes(), (await rig.incident()).held?.code]).toEqual([[], 'ready-pod']);
  await rig.run('5s');
  expect(rig.writes()).toHaveLength(1);
});

describe('stateful', () => {
  const claim = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
  it.each([
    ['a StatefulSet', 'StatefulSet', {}, {}, 'delete'],
    ['a pod with a claim', 'Deployment', claim, {}, 'delete'],
    ['a StatefulSet, once lifted', 'StatefulSet', {}, { allow: ['stateful'] }, 'force-delete'],
  ])('decides on force for %s', async (_, kind, pod, step, verb) => {
    const rig = new Rig([restartPolicy(step)]);
    rig.cluster.workload(kind, 'db', 'crash', { pod });
    await rig.run('1m');
    expect(rig.writes().map((write) => write.split(' ')[0])).toEqual([verb]);
    expect((await rig.incident()).attempts[0]!.description.includes('stateful')).toBe(verb === 'delete');
  });
});

describe('paused', () => {
  it.each([
    [{}, 0],
    [{ cluster: 'test', namespace: 'shop' }, 0],
    [{ cluster: 'other' }, 1],
    [{ namespace: 'other' }, 1],
    [{ until: '2026-06-01T12:01:30.000Z' }, 1],
  ])('by %j leaves %i deletes', async (where, deletes) => {
    const rig = new Rig([restartPolicy()]);
    await rig.setPaused(true, where);
    crashing(rig.cluster);
    await rig.run('100s');
    expect(rig.writes()).toHaveLength(deletes);
    if (deletes === 0) expect((await rig.incident()).held?.code).toBe('paused');
  });
});

describe('budget', () => {
  it.each([
    ["the cluster's", { limits: { actionsPerHour: 2 } }, {}],
    ["a policy's own", {}, { limits: { actionsPerHour: 2 } }],
  ])('makes work over %s wait for an hour', async (_, top, own) => {
    const rig = new Rig([restartPolicy({}, own)], top);
    for (const name of ['a', 'b', 'c']) rig.cluster.workload('Deployment', name, 'crash');
    await rig.run('60m', 30_000);
    expect(rig.writes()).toHaveLength(2);
    expect((await rig.incidents()).filter(({ held }) => held?.code === 'budget')).toHaveLength(1);
    await rig.run('2m', 30_000);
    expect(rig.writes()).toHaveLength(3);
  });

  const failedJobs = (rig: Rig, prefix: string) =>
    rig.cluster.all('Job').filter(({ metadata, status }) => metadata.name.startsWith(prefix) && status.conditions);

  it('keeps a share from a CronJob that always sticks, for the workload that comes after it', async () => {
    const rig = new Rig([cannotStartPolicy({ action: 'fail-job' })], { limits: { actionsPerHour: 12 } });
    const cronJob = rig.cluster.workload('CronJob', 'often', 'missing');
    for (let run = 0; run < 15; run++) rig.cluster.trigger(cronJob);
    await rig.run('3m', 10_000);
    rig.cluster.workload('Job', 'report', 'missing');
    await rig.run('2m', 10_000);
    expect([failedJobs(rig, 'often').length, failedJobs(rig, 'report').length]).toEqual([8, 1]);
    expect((await rig.incidents())[0]!.held?.reason).toContain('CronJob/often has used its share');
  });

  it('keeps a share from a namespace whose workloads each take a little', () => {
    let budget = UNSPENT;
    const lack = (namespace: string, uid: string) =>
      shortage(budget.spent, 60, spenderOf('p', { namespace, uid }), START)?.share;
    let taken = 0;
    while (!lack('ci', `job-${taken}`))
      budget = spend(budget, spenderOf('p', { namespace: 'ci', uid: `job-${taken++}` }), START);
    expect([taken, lack('ci', 'another'), lack('shop', 'web')]).toEqual([50, 'namespace', undefined]);
  });
});

it("acts only inside a policy's window, in its time zone", async () => {
  // The clock starts at 14:00 in Berlin.
  const rig = new Rig([restartPolicy({}, { windows: [{ from: '14:10', to: '15:00', timeZone: 'Europe/Berlin' }] })]);
  crashing(rig.cluster);
  await rig.run('9m45s', 15_000);
  expect([rig.writes(), (await rig.incident()).held?.code]).toEqual([[], 'outside-window']);
  await rig.run('30s');
  expect(rig.writes()).toHaveLength(1);
});

describe('storm', () => {
  const outage = (workloads: number) => {
    const rig = new Rig([cannotStartPolicy({ action: 'fail-job' }), restartPolicy()], {
      limits: { stormThreshold: 5 },
    });
    const all = Array.from({ length: workloads }, (_, index) =>
      rig.cluster.workload('Deployment', `web${index}`, 'no-database'),
    );
    return { rig, all };
  };

  it('holds outage causes for as long as it lasts, and nothing else', async () => {
    const { rig, all } = outage(8);
    const job = rig.cluster.workload('Job', 'report', 'missing');
    await rig.run('25m', 30_000);
    expect(job.status.conditions[0].type).toBe('Failed');
    expect(rig.writes().filter((write) => write.includes('web'))).toEqual([]);
    expect((await rig.notices()).filter(({ storm }) => storm)).toHaveLength(8);

    for (const workload of all.slice(5)) rig.cluster.remove(workload);
    await rig.run('1m', 15_000);
    expect(rig.writes().filter((write) => write.includes('web'))).toHaveLength(5);
  });

  it('waits a minute from first sight, also when podmedic starts in the middle of the trouble', async () => {
    const { rig } = outage(1);
    rig.idle('1h');
    await rig.run('1m');
    expect([rig.writes(), (await rig.incident()).held?.code]).toEqual([[], 'outage-wait']);
    await rig.run('10s');
    expect(rig.writes()).toHaveLength(1);
  });

  it.each([
    ['empty', () => ''],
    [
      'slow',
      () => {
        throw new Error('timed out');
      },
    ],
  ])('still holds when the logs that showed the cause turn %s', async (_, logOf) => {
    const { rig } = outage(8);
    await rig.run('2m', 20_000);
    rig.cluster.logOf = logOf;
    await rig.run('4m', 40_000);
    expect(rig.writes()).toEqual([]);
    expect(new Set((await rig.incidents()).map(({ cause, held }) => `${cause} ${held?.code}`))).toEqual(
      new Set(['dependency-unreachable storm']),
    );
  });

  it('counts workloads that no policy covers', async () => {
    const rig = new Rig([restartPolicy({}, { match: { names: ['web0'] } })], { limits: { stormThreshold: 2 } });
    for (const name of ['web0', 'web1', 'web2']) rig.cluster.workload('Deployment', name, 'no-database');
    await rig.run('4m', 10_000);
    expect([rig.writes(), (await rig.incident()).held?.code]).toEqual([[], 'storm']);
  });

  it.each([
    [[0, 1, 2], undefined],
    [[0, 1, 2, 10], 4],
    [[0, 1, 2, 11], undefined],
    [[-500, 0, 1, 2, 3], 5],
  ])('with a threshold of 3 and onsets at minutes %j is %s', (minutes, size) => {
    expect(
      stormSize(
        minutes.map((minute) => minute * 60_000),
        3,
      ),
    ).toBe(size);
  });
});

// Pods in which something is wrong and something else works. test/shared/guards has each guard by itself.
import { describe, expect, it } from 'vitest';
import { cannotStartPolicy, restartPolicy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';

const isFailed = (job: any) => job.status.conditions?.[0].type === 'Failed';

describe('members whose sidecar crashes', () => {
  function quorum(podManagementPolicy: string, step = {}) {
    const rig = new Rig([restartPolicy({ allow: ['stateful'], ...step })]);
    rig.cluster.workload('StatefulSet', 'db', 'good', { replicas: 3, podManagementPolicy, pod: { sidecar: 'good' } });
    for (const pod of rig.cluster.podsOf('db')) rig.cluster.afflict(pod, 'crash', 'proxy');
    return rig;
  }

  it.each([
    ['OrderedReady', {}, [0, 1, 2]],
    ['Parallel', {}, [2, 1, 0]],
    ['Parallel', { canary: false }, [2, 1, 0]],
  ])("of a %s set go one at a time, with grace, in its controller's order (%j)", async (order, step, ordinals) => {
    const rig = quorum(order, step);
    await rig.run('7m');
    expect(rig.writes()).toEqual(ordinals.map((ordinal) => `delete db-${ordinal}`));
    const [first, second, third] = rig.cluster.writes.map(({ at }) => at);
    expect(Math.min(second! - first!, third! - second!)).toBeGreaterThanOrEqual(60_000);
    expect((await rig.incident()).resolution).toBe('recovered');
  });

  it('still go one at a time where their budgets may not be read, and the incident says so', async () => {
    const rig = quorum('Parallel');
    rig.cluster.forbidden.add('PodDisruptionBudget');
    await rig.run('90s');
    expect(rig.writes()).toEqual(['delete db-2']);
    expect((await rig.incident()).timeline.map(({ type }) => type)).toContain('cannot-read');
  });
});

describe('a Job', () => {
  const failJobs = () =>
    new Rig([cannotStartPolicy({ action: 'fail-job' }), restartPolicy({ action: 'fail-job', force: undefined })]);

  it.each([
    ['crashes', 'crash'],
    ['has no image', 'missing'],
  ])('whose work %s is failed, though its sidecar runs', async (_, image) => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', image, { pod: { restartPolicy: 'OnFailure', sidecar: 'good' } });
    await rig.run('2m');
    expect(isFailed(job)).toBe(true);
  });

  it('is let be once the replacement of its failed pod gets going', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing');
    const mend = rig.cluster.breakJobControllersPodWatch();
    await rig.run('70s');
    rig.cluster.setImage(job, 'good');
    mend();
    await rig.run('5m');
    expect([isFailed(job), job.spec.activeDeadlineSeconds, job.metadata.annotations]).toEqual([false, undefined, {}]);
    expect((await rig.incident()).timeline.map(({ type }) => type)).toContain('called-off');
  });

  it('is failed, without keeping its pod, where a quota refuses the deadline on that', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing');
    const message = 'pods "report-1" is forbidden: exceeded quota: short-lived, requested: pods=1';
    rig.cluster.refuse = ({ target }) => (target.kind === 'Pod' ? { outcome: 'refused', message } : undefined);
    await rig.run('90s');
    expect(isFailed(job)).toBe(true);
    expect((await rig.incident()).attempts[0]!.description).toContain('a quota did not let it keep');
  });
});

it('finds the one curable pod behind forty whose cause the policy leaves out', async () => {
  const when = { symptom: 'crash-loop', restarts: 3, exceptCauses: ['dependency-unreachable'] };
  const rig = new Rig([restartPolicy({}, { when })]);
  rig.cluster.workload('Deployment', 'web', 'good', { replicas: 41 });
  const [curable, ...others] = rig.cluster.podsOf('web').reverse();
  for (const pod of others) rig.cluster.afflict(pod, 'no-database');
  rig.idle('5m');
  rig.cluster.afflict(curable);
  await rig.run('3m', 20_000);
  expect(rig.writes()).toEqual([`force-delete ${curable.metadata.name}`]);
});

describe('work that has succeeded beside a crashing sidecar', () => {
  const FAIL_JOB = { action: 'fail-job', force: undefined };

  it.each([{ nativeSidecar: 'crash' }, { sidecar: 'crash', restartPolicy: 'OnFailure' }])(
    'is never marked as failed, however long its pod takes to end (%j)',
    async (pod) => {
      const rig = new Rig([restartPolicy(FAIL_JOB)]);
      rig.cluster.workload('Job', 'migrate', 'good', { pod });
      await rig.run('2m');
      rig.cluster.afflict(rig.cluster.podsOf('migrate')[0], 'done');
      await rig.run('10m');
      expect(rig.writes()).toEqual([]);
      expect((await rig.incident()).held?.code).toBe('work-succeeded');
    },
  );

  it('does not get its CronJob suspended while the pod ends', async () => {
    const rig = new Rig([restartPolicy({ action: 'suspend-cronjob', force: undefined })]);
    rig.cluster.trigger(rig.cluster.workload('CronJob', 'nightly', 'good', { pod: { nativeSidecar: 'crash' } }));
    await rig.run('2m');
    rig.cluster.afflict(rig.cluster.podsOf('nightly')[0], 'done');
    await rig.run('30s');
    expect(rig.writes()).toEqual([]);
    expect((await rig.incident()).held?.code).toBe('still-working');
  });
});

import { describe, expect, it } from 'vitest';
import { cannotStartPolicy, ownedBy } from '../../support/builders.ts';
import { hintFor, Rig } from '../../support/engine-rig.ts';

const failJobs = (rest = {}) => new Rig([cannotStartPolicy({ action: 'fail-job' }, rest)]);
const isFailed = (job: any) => job.status.conditions?.[0].type === 'Failed';
const noteOn = (object: any) => object.metadata.annotations?.['podmedic/evidence'];

describe('fail-job', () => {
  it('fails the stuck pods before their Job, so that they are kept with the original reason', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing', { parallelism: 3 });
    const stuck = rig.cluster.podsOf('report');
    await rig.run('55s');
    expect(rig.writes()).toEqual([]);
    await rig.run('30s');

    expect(isFailed(job)).toBe(true);
    expect(rig.cluster.podsOf('report')).toEqual(stuck);
    for (const pod of stuck) {
      expect(pod.status.phase).toBe('Failed');
      expect(noteOn(pod)).toContain('app: ErrImagePull');
    }
    const incident = await rig.incident();
    expect(incident).toMatchObject({
      resolution: 'contained',
      attempts: [{ state: 'helped', freed: { cpuMillis: 750 } }],
    });
    expect(noteOn(job)).toContain(incident.id);
    const saved = await rig.evidence.load(incident.attempts[0]!.evidence!);
    expect(saved!.objects.filter(({ kind }) => kind === 'Pod')).toHaveLength(3);
  });

  it("gives a pod whose status says nothing yet the words that its sibling's did", async () => {
    const rig = failJobs();
    rig.cluster.workload('Job', 'report', 'missing', { parallelism: 2 });
    await rig.run('5s');
    const [first, slow] = rig.cluster.podsOf('report');
    rig.cluster.frozen.add(slow.metadata.uid);
    slow.status.containerStatuses[0].state = { waiting: { reason: 'ContainerCreating' } };
    await rig.run('80s');

    expect(noteOn(slow)).toContain('app: ContainerCreating');
    for (const pod of [first, slow]) expect(noteOn(pod).match(/missing:1: not found/g)).toHaveLength(1);
  });

  it('fails an unscheduled pod through its status, which no kubelet would do', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'huge');
    const [pod] = rig.cluster.podsOf('report');
    await rig.run('90s');
    expect(rig.writes()).toContain(`patch/status ${pod.metadata.name}`);
    expect([isFailed(job), pod.status.phase]).toEqual([true, 'Failed']);
  });

  it('fails a Job that cannot create pods', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'good', { pod: { serviceAccountName: 'absent' } });
    await rig.run('90s');
    expect(isFailed(job)).toBe(true);
    expect(noteOn(job)).toContain('shop/absent');
    expect(await rig.incident()).toMatchObject({ cause: 'job-cannot-create-pods', resolution: 'contained' });
  });

  it('waits for a slow kubelet, and fails the Job without it after five minutes', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing');
    rig.cluster.frozen.add(rig.cluster.podsOf('report')[0].metadata.uid);
    await rig.run('5m');
    expect(job.spec.activeDeadlineSeconds).toBeUndefined();
    await rig.run('90s');
    expect(isFailed(job)).toBe(true);
  });

  describe('keeps the pod', () => {
    /** A Job whose fail-job begins with the next look. */
    async function almostDue() {
      const rig = failJobs();
      const job = rig.cluster.workload('Job', 'report', 'missing');
      const [pod] = rig.cluster.podsOf('report');
      await rig.run('55s');
      const expectKept = async () => {
        await rig.run('30s');
        expect(isFailed(job)).toBe(true);
        expect(rig.cluster.podsOf('report')).toEqual([pod]);
        expect([pod.status.phase, pod.metadata.deletionTimestamp]).toEqual(['Failed', undefined]);
      };
      return { rig, job, pod, expectKept };
    }

    it('from a Job controller that has not yet seen it fail', async () => {
      const { rig, job, pod, expectKept } = await almostDue();
      const mend = rig.cluster.breakJobControllersPodWatch();
      await rig.run('2m');
      expect([pod.status.phase, job.spec.activeDeadlineSeconds]).toEqual(['Failed', undefined]);
      mend();
      await expectKept();
    });

    it('when its deadline is accepted only after more than five minutes', async () => {
      const { rig, expectKept } = await almostDue();
      rig.cluster.refuse = ({ target }) => {
        if (target.kind === 'Pod') throw new Error('500');
        return undefined;
      };
      await rig.run('7m');
      rig.cluster.refuse = () => undefined;
      await rig.run('1m');
      await expectKept();
    });

    it('when an outage has used up the time that its kubelet gets', async () => {
      const { rig, job, pod, expectKept } = await almostDue();
      rig.cluster.frozen.add(pod.metadata.uid);
      await rig.run('10s');
      rig.idle('7m');
      await rig.run('1m');
      expect(job.spec.activeDeadlineSeconds).toBeUndefined();
      rig.cluster.frozen.clear();
      await expectKept();
    });

    it('and does not wait for its finalizer once the Job counts no pod as active', async () => {
      const { rig, job, pod } = await almostDue();
      rig.cluster.breakJobControllersPodWatch();
      await rig.run('10s');
      // With backoffLimitPerIndex, the finalizer stays until there is a replacement.
      rig.cluster.edit(job, { status: { active: null } });
      await rig.handle([hintFor(pod)]);
      expect(job.spec.activeDeadlineSeconds).toBe(1);
    });
  });

  it('fails the Job after five minutes if its controller never sees the pod fail', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing');
    rig.cluster.breakJobControllersPodWatch();
    await rig.run('390s');
    expect(isFailed(job)).toBe(true);
  });

  it('touches no pod if the Job may not be patched', async () => {
    const rig = failJobs();
    rig.cluster.refuse = ({ target }) =>
      target.kind === 'Job' ? { outcome: 'refused', message: 'cannot patch jobs' } : undefined;
    rig.cluster.workload('Job', 'report', 'missing');
    await rig.run('3m');
    expect(rig.writes()).toEqual([]);
    expect((await rig.incident()).held).toMatchObject({
      code: 'refused',
      reason: expect.stringContaining('cannot patch jobs'),
    });
  });

  it('stops half-way for a pause, and does not finish blindly long after', async () => {
    const rig = failJobs({ when: { causes: ['image-not-found'], for: '1m' } });
    const job = rig.cluster.workload('Job', 'report', 'missing');
    await rig.run('1m');
    await rig.setPaused(true);
    rig.cluster.setImage(job, 'good');
    await rig.run('20m', 30_000);
    await rig.setPaused(false);
    await rig.run('2m');
    expect(job.spec.activeDeadlineSeconds).toBeUndefined();
  });

  it('decides afresh after a long pause, and fails a Job that is still stuck', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing');
    await rig.run('1m');
    await rig.setPaused(true);
    await rig.run('20m', 30_000);
    await rig.setPaused(false);
    await rig.run('6m', 10_000);
    expect(isFailed(job)).toBe(true);
    expect((await rig.incident()).attempts.map(({ state }) => state)).toEqual(['moot', 'helped']);
  });

  const ignore = { metadata: { annotations: { 'podmedic/ignore': 'true' } } };
  it.each<[string, (rig: Rig, job: any) => unknown]>([
    ['an opt-out on the Job', ({ cluster }, job) => cluster.edit(job, ignore)],
    ['an opt-out on its pod', ({ cluster }) => cluster.edit(cluster.podsOf('report')[0], ignore)],
    ['a change to dry-run', (rig) => (rig.policies = { ...rig.policies, mode: 'dry-run' })],
    ['the removal of its policy', (rig) => (rig.policies = { ...rig.policies, policies: [] })],
  ])('stops half-way for %s', async (_, meanwhile) => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing');
    await rig.run('1m');
    const begun = rig.writes();
    expect(begun).toHaveLength(2);
    meanwhile(rig, job);
    await rig.run('2m');
    expect(rig.writes()).toEqual(begun);
    expect(isFailed(job)).toBe(false);
  });

  it('asks less and less often when its last step is refused, and finishes once it may', async () => {
    const rig = failJobs();
    const job = rig.cluster.workload('Job', 'report', 'missing');
    await rig.run('1m');
    let asked = 0;
    rig.cluster.refuse = () => (asked++, { outcome: 'refused', message: 'a webhook denied it' });
    await rig.run('4m');
    expect(asked).toBeGreaterThan(1);
    expect(asked).toBeLessThan(7);
    rig.cluster.refuse = () => undefined;
    await rig.run('4m');
    expect(isFailed(job)).toBe(true);
  });

  it("goes by the Job's own podmedic/for", async () => {
    const rig = failJobs({ when: { for: '1h' } });
    const quick = rig.cluster.workload('Job', 'quick', 'missing', {
      metadata: { annotations: { 'podmedic/for': '20s' } },
    });
    const other = rig.cluster.workload('Job', 'other', 'missing');
    await rig.run('15s');
    expect(rig.writes()).toEqual([]);
    await rig.run('20s');
    expect([isFailed(quick), isFailed(other)]).toEqual([true, false]);
  });
});

describe('a CronJob', () => {
  it('has each stuck run failed in one incident, however far apart, until a run succeeds', async () => {
    const rig = failJobs();
    const cronJob = rig.cluster.workload('CronJob', 'nightly', 'missing');
    const runs = [];
    for (let night = 0; night < 3; night++) {
      runs.push(rig.cluster.trigger(cronJob));
      await rig.run('2m');
      await rig.run('2h', 600_000);
    }
    expect(runs.map(isFailed)).toEqual([true, true, true]);
    expect(await rig.incident()).toMatchObject({ workload: 'CronJob/nightly', status: 'open' });

    rig.cluster.trigger(cronJob);
    rig.cluster.step();
    rig.cluster.afflict(rig.cluster.podsOf('nightly').at(-1), 'finishes');
    await rig.run('6m', 20_000);
    expect((await rig.incident()).resolution).toBe('recovered');
  });

  it('is suspended once the ladder says so, and its last run is still failed', async () => {
    const rig = new Rig([cannotStartPolicy([{ action: 'fail-job', attempts: 2 }, { action: 'suspend-cronjob' }])]);
    const cronJob = rig.cluster.workload('CronJob', 'nightly', 'missing');
    for (let run = 0; run < 5; run++) {
      rig.cluster.trigger(cronJob);
      await rig.run('3m');
    }
    expect(rig.cluster.all('Job').map(isFailed)).toEqual([true, true, true]);
    expect(cronJob.spec.suspend).toBe(true);
    expect((await rig.incident()).resolution).toBe('contained');
  });

  it('is not suspended again once somebody has resumed it', async () => {
    const rig = new Rig([cannotStartPolicy({ action: 'suspend-cronjob' })]);
    const cronJob = rig.cluster.workload('CronJob', 'nightly', 'missing');
    rig.cluster.trigger(cronJob);
    await rig.run('2m');
    await rig.run('2h', 1_200_000);
    rig.cluster.edit(cronJob, { spec: { suspend: false } });
    await rig.run('15m', 60_000);
    expect([rig.writes(), (await rig.incident()).status]).toEqual([['patch nightly'], 'gave-up']);
  });

  it('that is failed every few minutes is mentioned to people only a few times, and to programs each time', async () => {
    const rig = failJobs();
    const cronJob = rig.cluster.workload('CronJob', 'often', 'missing');
    for (let run = 0; run < 10; run++) {
      rig.cluster.trigger(cronJob);
      await rig.run('2m', 15_000);
    }
    expect((await rig.notices()).filter(({ type }) => type === 'acted')).toHaveLength(10);
    expect(await rig.told()).toEqual(['opened', 'acted', 'acted', 'acted', 'acted']);
  });
});

describe('fail-pod', () => {
  const failPods = (rest = {}) => new Rig([cannotStartPolicy({ action: 'fail-pod' }, rest)]);

  it('fails and keeps a bare pod, and one whose owner may not be read', async () => {
    const rig = failPods();
    const workflow = rig.cluster.add({ apiVersion: 'example.com/v1', kind: 'Workflow', metadata: { name: 'etl' } });
    rig.cluster.forbidden.add('Workflow');
    const pods = [
      rig.cluster.pod('bare', 'missing', { restartPolicy: 'Never' }),
      rig.cluster.pod('step', 'missing', { restartPolicy: 'Never', metadata: { ownerReferences: ownedBy(workflow) } }),
    ];
    await rig.run('5m');
    expect(pods.map((pod) => [pod.status.phase, noteOn(pod) !== undefined])).toEqual([
      ['Failed', true],
      ['Failed', true],
    ]);
    expect(rig.writes()).toHaveLength(2);
    expect((await rig.incidents()).map(({ workload, resolution }) => `${workload} ${resolution}`).sort()).toEqual([
      'Pod/bare contained',
      'Workflow/etl contained',
    ]);
  });

  it.each(['Deployment', 'Job'])('leaves the pod of a %s, which would only be made again', async (kind) => {
    const rig = failPods();
    rig.cluster.workload(kind, 'web', 'missing');
    await rig.run('3m');
    expect(rig.writes()).toEqual([]);
    expect((await rig.incident()).held?.code).toBe('not-applicable');
  });

  it('joins pods into one incident for each value of groupBy', async () => {
    const rig = failPods({ groupBy: ['dag'] });
    for (const [name, dag] of Object.entries({ a1: 'a', a2: 'a', a3: 'a', b1: 'b' })) {
      rig.cluster.pod(name, 'missing', { restartPolicy: 'Never', labels: { dag } });
    }
    const working = rig.cluster.pod('a4', 'good', { restartPolicy: 'Never', labels: { dag: 'a' } });
    await rig.run('3m');
    expect(rig.writes().sort()).toEqual(['patch a1', 'patch a2', 'patch a3', 'patch b1']);
    expect(working.status.phase).toBe('Running');
    expect((await rig.incidents()).map(({ workload }) => workload).sort()).toEqual(['Group/dag=a', 'Group/dag=b']);
  });

  it("counts a driver's executors as the driver's, and leaves the driver", async () => {
    const rig = failPods();
    const driver = rig.cluster.pod('driver', 'good', { restartPolicy: 'Never' });
    for (const name of ['exec-1', 'exec-2']) {
      rig.cluster.pod(name, 'missing', { restartPolicy: 'Never', metadata: { ownerReferences: ownedBy(driver) } });
    }
    await rig.run('3m');
    expect(rig.writes().sort()).toEqual(['patch exec-1', 'patch exec-2']);
    expect((await rig.incident()).workload).toBe('Pod/driver');
  });
});

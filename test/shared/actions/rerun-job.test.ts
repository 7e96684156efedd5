import { describe, expect, it } from 'vitest';
import { cannotStartPolicy, ownedBy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';
import { ARGO, failedRun, failJob, JOB_FAILED, MEMORY, rerun, starved } from '../guards/cases.ts';
const rerunning = (step: object = {}) => new Rig([{ name: 'again', ...JOB_FAILED, then: { ...rerun, ...step } }]);
const limitsIn = ({ cluster }: Rig) =>
  cluster.all('Job').map(({ spec }) => spec.template.spec.containers[0].resources.limits.memory);
const ONCE = { backoffLimit: 0 };

describe('rerun-job', () => {
  it('runs it again with more memory each time, in one incident, and keeps the failed Jobs', async () => {
    const rig = rerunning({ ...MEMORY, attempts: 3 });
    await starved(ONCE, 'Job', 200)(rig.cluster, rig);
    await rig.run('20m');
    expect(limitsIn(rig)).toEqual(['64Mi', '128Mi', '256Mi']);
    expect(await rig.incident()).toMatchObject({
      workload: 'Job/web',
      resolution: 'recovered',
      attempts: [{ state: 'failed' }, { state: 'helped' }],
    });
  });

  it("copies the whole spec, but for what marks the Job as its controller's or its deploy tool's", async () => {
    const rig = rerunning();
    const pod = {
      labels: { 'batch.kubernetes.io/controller-uid': 'x', 'job-name': 'web' },
      tolerations: [{ key: 'batch' }],
      volumes: [{ name: 'v', nfs: {} }],
    };
    const metadata = {
      labels: { team: 'a', 'helm.toolkit.fluxcd.io/name': 'x' },
      annotations: { ...ARGO.annotations, 'helm.sh/hook': 'x', owner: 'me' },
    };
    const first = rig.cluster.workload('Job', 'web', 'fails', {
      ...ONCE,
      metadata,
      pod,
      ttlSecondsAfterFinished: 60,
      podFailurePolicy: { rules: [] },
    });
    await rig.run('1h');
    const [, copy, ...more] = rig.cluster.all('Job');
    const template = { ...first.spec.template, metadata: { labels: { app: 'web' } } };
    expect(copy.spec).toEqual({ ...first.spec, selector: undefined, suspend: false, template });
    expect([Object.keys(copy.metadata.labels), Object.keys(copy.metadata.annotations)]).toEqual([
      ['team', 'podmedic/rerun-of'],
      ['owner', 'podmedic/rerun-of'],
    ]);
    expect([more, (await rig.incident()).status]).toEqual([[], 'gave-up']);
  });

  it.each([0, 1, 2])(
    'runs it once, though podmedic dies after write %i and the rerun is cleared away when it ends',
    async (dies) => {
      const rig = rerunning({ attempts: 5 });
      const write = rig.cluster.write.bind(rig.cluster);
      rig.cluster.write = async (request) => {
        const result = await write(request);
        if (request.verb !== 'event' && rig.cluster.writes.length === dies + 1) throw new Error('killed');
        return result;
      };
      rig.cluster.workload('Job', 'web', 'fails', ONCE);
      const ran = new Set();
      for (let turn = 0; turn < 200; turn++) {
        await rig.run('10s', 10_000);
        for (const { metadata } of rig.cluster.all('Job').filter(({ spec }) => spec.suspend === false)) {
          ran.add(metadata.uid);
          rig.cluster.objects.delete(metadata.uid);
        }
      }
      expect(ran.size).toBe(1);
    },
  );

  it('keeps count when each failed Job is cleared away', async () => {
    const rig = rerunning({ attempts: 2 });
    rig.cluster.workload('Job', 'web', 'fails', ONCE);
    for (let turn = 0; turn < 100; turn++) {
      await rig.run('10s', 10_000);
      for (const { metadata } of rig.cluster.all('Job').slice(0, -1)) rig.cluster.objects.delete(metadata.uid);
    }
    expect(rig.writes().filter((write) => write.startsWith('create'))).toHaveLength(2);
  });

  it("is one of its CronJob's active runs before it starts, where only one may run", async () => {
    const rig = rerunning(MEMORY);
    await failedRun({ concurrencyPolicy: 'Forbid' }, 'needs:100')(rig.cluster, rig);
    await rig.run('5m');
    const [first, copy] = rig.cluster.all('Job').map(({ metadata }) => metadata.name);
    expect(rig.writes()).toEqual([`create ${first}`, `patch ${first}`, 'patch/status web', `patch ${copy}`]);
    expect(await rig.incident()).toMatchObject({ workload: 'CronJob/web', resolution: 'recovered' });
  });

  it('does not start beside a run that the CronJob begins between two writes', async () => {
    const rig = rerunning();
    await failedRun({ concurrencyPolicy: 'Forbid' })(rig.cluster, rig);
    rig.cluster.refuse = ({ verb }) =>
      void (
        verb === 'create' && rig.cluster.edit(rig.cluster.all('CronJob')[0], { status: { active: [{ uid: 'next' }] } })
      );
    await rig.run('5m');
    expect(
      rig.cluster
        .all('Job')
        .slice(1)
        .map(({ spec }) => spec.suspend),
    ).toEqual([true]);
    expect(rig.writes().length).toBeLessThan(5);
  });

  it('leaves alone the Job of a workflow, and one that podmedic has failed itself', async () => {
    const rig = new Rig([cannotStartPolicy(failJob), { name: 'again', ...JOB_FAILED, then: rerun }]);
    const flow = rig.cluster.add({ apiVersion: 'example.com/v1', kind: 'Workflow', metadata: { name: 'flow' } });
    rig.cluster.workload('Job', 'step', 'fails', { ...ONCE, metadata: { ownerReferences: ownedBy(flow) } });
    rig.cluster.workload('Job', 'stuck', 'missing');
    await rig.run('20m');
    expect(rig.cluster.all('Job').map(({ status }) => status.conditions[0].type)).toEqual(['Failed', 'Failed']);
  });
});

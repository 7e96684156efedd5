import { describe, expect, it } from 'vitest';
import { noticeContent } from '../../../shared/notices/notice-content.ts';
import { template, timestamp } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';

const HOUR = 3_600_000;
const TELL = { name: 'tell', then: { action: 'notify' } };
const REFUSED = { pod: { serviceAccountName: 'absent' } };
const ALLOW = ['job-pod', 'ready-pod', 'still-working', 'bare-pod'];

/** A CronJob whose one successful run took a minute, and whose next run hangs. */
function hangingRun(rig: Rig) {
  const cronJob = rig.cluster.workload('CronJob', 'sync', 'good');
  const good = rig.cluster.trigger(cronJob);
  rig.idle('5s');
  rig.idle('1m');
  rig.cluster.afflict(rig.cluster.podsOf('sync')[0], 'finishes');
  rig.idle('1s');
  rig.idle('1s');
  return { good, hung: rig.cluster.trigger(cronJob) };
}

/** Has the pod's container run for an hour and crash, in a kubelet that reports nothing else. */
async function crashAfterAnHour(rig: Rig, pod: any) {
  rig.cluster.frozen.add(pod.metadata.uid);
  const startedAt = timestamp(rig.cluster.now);
  await rig.run('1h', 600_000);
  const finishedAt = timestamp(rig.cluster.now);
  const status = {
    ...{ name: 'app', ready: true, restartCount: pod.status.containerStatuses[0].restartCount + 1 },
    state: { running: { startedAt: finishedAt } },
    lastState: { terminated: { exitCode: 137, reason: 'OOMKilled', startedAt, finishedAt } },
  };
  rig.cluster.edit(pod, { status: { containerStatuses: [status] } });
  await rig.run('2m', 30_000);
}

async function allNewTrouble(rig: Rig) {
  rig.cluster.workload('Deployment', 'refused', 'good', REFUSED);
  rig.cluster.workload('Job', 'migrate', 'fails', { backoffLimit: 0 });
  rig.cluster.workload('Deployment', 'leaks', 'good');
  hangingRun(rig);
  for (let crash = 0; crash < 3; crash++) await crashAfterAnHour(rig, rig.cluster.podsOf('leaks')[0]);
  return (await rig.incidents()).map(({ symptom, policy }) => `${symptom} by ${policy}`).sort();
}

describe('a policy that was written before the new symptoms', () => {
  it.each(['delete-pod', 'fail-job', 'fail-pod', 'scale-to-zero', 'suspend-cronjob', 'rollback'])(
    'does not %s for any of them, and leaves them to one that only tells',
    async (action) => {
      const rig = new Rig([{ name: 'all', when: { for: '1m' }, then: { action, allow: ALLOW } }, TELL]);
      expect(await allNewTrouble(rig)).toEqual(
        ['job-failed', 'no-pods', 'overdue', 'recurring-crash'].map((symptom) => `${symptom} by tell`),
      );
      expect(rig.writes()).toEqual([]);
    },
  );

  it('does not own them by a cause that they share with older trouble', async () => {
    const when = { causes: ['out-of-memory', 'app-error'] };
    const rig = new Rig([{ name: 'old', when, then: { action: 'delete-pod', allow: ALLOW } }]);
    expect(await allNewTrouble(rig)).toEqual([]);
    expect(rig.writes()).toEqual([]);
  });
});

describe('a workload that is refused its pods', () => {
  it('is down after two minutes, names the culprit, and resolves once it has them', async () => {
    const rig = new Rig([TELL]);
    const web = rig.cluster.workload('Deployment', 'web', 'good', { ...REFUSED, replicas: 2 });
    await rig.run('110s');
    expect(await rig.incidents()).toEqual([]);
    await rig.run('20s');
    expect(await rig.incident()).toMatchObject({
      ...{ workload: 'Deployment/web', cause: 'cannot-create-pods', subcause: 'service-account' },
      ...{ impact: 'down', ready: 0, wanted: 2, culprit: { kind: 'ServiceAccount', name: 'absent' } },
    });
    rig.cluster.edit(web, { spec: { template: { spec: { serviceAccountName: 'web' } } } });
    await rig.run('5m');
    expect(await rig.told()).toEqual(['opened', 'resolved']);
  });

  it('is rolled back, and its evidence keeps both templates', async () => {
    const rig = new Rig([{ name: 'back', when: { symptom: 'no-pods' }, then: { action: 'rollback' } }]);
    const web = rig.cluster.workload('Deployment', 'web', 'good');
    await rig.run('5m');
    rig.cluster.edit(web, { spec: { template: { spec: REFUSED.pod } } });
    await rig.run('10m');
    expect(rig.writes()).toEqual(['patch web']);
    expect(web.spec.template.spec.serviceAccountName).toBeUndefined();
    const incident = await rig.incident();
    expect(incident).toMatchObject({
      ...{ status: 'resolved', attempts: [{ state: 'helped' }] },
      change: { revision: 2, lastGood: 1, fields: [{ path: 'serviceAccountName', from: null, to: 'absent' }] },
    });
    expect(await rig.evidence.load(incident.evidence[0].key)).toMatchObject({
      templates: { troubled: { spec: REFUSED.pod }, earlier: { spec: { restartPolicy: 'Always' } } },
    });
  });

  it('is nothing at zero replicas, and is not announced if its pods would be ignored', async () => {
    const rig = new Rig([TELL]);
    rig.cluster.workload('Deployment', 'off', 'good', { ...REFUSED, replicas: 0 });
    const annotations = { 'podmedic/ignore': 'true' };
    rig.cluster.workload('Deployment', 'ignored', 'good', { pod: { ...REFUSED.pod, annotations } });
    await rig.run('10m');
    expect(await rig.notices()).toEqual([]);
  });
});

describe('a Job', () => {
  it('that has failed is explained by its last pod, whose log is saved at once', async () => {
    const rig = new Rig([{ ...TELL, when: { for: '30m' } }]);
    const job = rig.cluster.workload('Job', 'migrate', 'fails', { backoffLimit: 1 });
    await rig.run('20s');
    rig.cluster.remove(job);
    await rig.run('5m');
    const incident = await rig.incident();
    expect(incident).toMatchObject({ symptom: 'job-failed', cause: 'app-error', impact: 'batch' });
    expect(JSON.stringify(await rig.evidence.load(incident.evidence[0].key))).toContain('KeyError');
  });

  it('that podmedic has failed is not reported again', async () => {
    const rig = new Rig([{ name: 'fail', when: { symptom: 'image-pull' }, then: { action: 'fail-job' } }, TELL]);
    rig.cluster.workload('Job', 'export', 'missing');
    await rig.run('20m');
    expect(await rig.incident()).toMatchObject({ symptom: 'image-pull', resolution: 'contained', reopenings: 0 });
  });

  it('that hangs is ended by a policy that names it, and not before ten minutes', async () => {
    const rig = new Rig([{ name: 'end', when: { causes: 'job-hung' }, then: { action: 'fail-job' } }]);
    const { hung } = hangingRun(rig);
    await rig.run('9m', 30_000);
    expect(rig.writes()).toEqual([]);
    await rig.run('5m', 30_000);
    const [kept] = rig.cluster.podsOf('sync').slice(-1);
    expect(new Set(rig.writes())).toEqual(new Set([hung, kept].map(({ metadata }) => `patch ${metadata.name}`)));
    // Only the next run shows whether the CronJob is well.
    expect(await rig.incident()).toMatchObject({ status: 'open', attempts: [{ state: 'helped' }] });
    rig.cluster.trigger(rig.cluster.all('CronJob')[0]);
    await rig.run('1m');
    rig.cluster.afflict(rig.cluster.podsOf('sync').at(-1), 'finishes');
    await rig.run('2m');
    expect(await rig.incident()).toMatchObject({ workload: 'CronJob/sync', resolution: 'recovered' });
  });

  it('with no history runs as long as it likes, unless a policy sets the limit', async () => {
    const end = (when: object) => ({ name: 'end', when, then: { action: 'fail-job' } });
    const writesUnder = async (when: object) => {
      const rig = new Rig([end(when)]);
      rig.cluster.trigger(rig.cluster.workload('CronJob', 'sync', 'good'));
      await rig.run('3h', 600_000);
      return rig.writes().length;
    };
    expect(await writesUnder({ symptom: 'overdue' })).toBe(0);
    expect(await writesUnder({ symptom: 'overdue', for: '4h' })).toBe(0);
    expect(await writesUnder({ symptom: 'overdue', for: '2h' })).toBeGreaterThan(0);
  });
});

describe('crashes with long runs between them', () => {
  it('count from the third in six hours', async () => {
    const rig = new Rig([TELL]);
    rig.cluster.workload('Deployment', 'web', 'good');
    const [pod] = rig.cluster.podsOf('web');
    rig.cluster.now += 30 * HOUR;
    await crashAfterAnHour(rig, pod);
    await crashAfterAnHour(rig, pod);
    expect(await rig.incidents()).toEqual([]);
    await crashAfterAnHour(rig, pod);
    expect(await rig.incident()).toMatchObject({ symptom: 'recurring-crash', cause: 'out-of-memory', status: 'open' });
    await rig.run('7h', 600_000);
    expect(await rig.told()).toEqual(['opened', 'resolved']);
  });

  it('count as a policy says', async () => {
    const rig = new Rig([{ ...TELL, when: { symptom: 'recurring-crash', restarts: 5, within: '12h' } }]);
    rig.cluster.workload('Deployment', 'web', 'good');
    const [pod] = rig.cluster.podsOf('web');
    for (let crash = 1; crash <= 5; crash++) {
      expect(await rig.incidents()).toEqual([]);
      await rig.run('1h', 600_000);
      await crashAfterAnHour(rig, pod);
    }
    expect(await rig.incident()).toMatchObject({ symptom: 'recurring-crash' });
  });
});

describe('impact', () => {
  it('is news when it turns down, once', async () => {
    const rig = new Rig([TELL]);
    rig.cluster.workload('Deployment', 'web', 'good', { replicas: 2 });
    for (const pod of rig.cluster.podsOf('web')) {
      rig.cluster.afflict(pod);
      await rig.run('10m');
    }
    const told = (await rig.notices()).map(({ type, incident }) => [type, incident.impact, incident.ready]);
    expect(told).toEqual([
      ['opened', 'degraded', 1],
      ['reminder', 'down', 0],
    ]);
  });

  it('stays down while a pod with no probe is Ready between two crashes', async () => {
    const rig = new Rig([TELL]);
    rig.cluster.workload('Deployment', 'web', 'crash');
    await rig.run('5m');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0], 'retried');
    await rig.run('30s');
    expect(await rig.incident()).toMatchObject({ impact: 'down', ready: 0 });
  });
});

describe('the change behind the trouble', () => {
  const release = (rig: Rig, web: any, image: string, env: object[]) => {
    const containers = [{ ...template('web', image).spec.containers[0], env }];
    rig.cluster.edit(web, { spec: { template: { spec: { containers } } } });
  };

  it('leads the notice, with secrets redacted', async () => {
    const rig = new Rig([TELL]);
    const annotations = { 'meta.helm.sh/release-name': 'shop' };
    const web = rig.cluster.workload('Deployment', 'web', 'good', { metadata: { annotations } });
    await rig.run('1h', 600_000);
    release(rig, web, 'crash', [{ name: 'DB_PASSWORD', value: 'correct-horse-battery' }]);
    await rig.run('3m');
    const [notice] = await rig.notices();
    expect(notice.incident).toMatchObject({ impact: 'none', change: { revision: 2, lastGood: 1 } });
    expect(JSON.stringify(noticeContent(notice, { now: rig.clock() }).parts[0])).toMatch(
      /Revision 2, \d+ seconds ago, changed image to crash and env DB_PASSWORD \(added\); revision 1 still serves. It belongs to the Helm release shop/,
    );
    const saved = await rig.evidence.load((await rig.incident()).evidence[0].key);
    expect(JSON.stringify([notice, saved])).not.toContain('correct-horse');
  });

  it('is not a release that had run well', async () => {
    const rig = new Rig([TELL]);
    const web = rig.cluster.workload('Deployment', 'web', 'good');
    release(rig, web, 'good:2', []);
    await rig.run('1h', 600_000);
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await rig.run('5m');
    expect(await rig.incident()).toMatchObject({ change: null });
  });

  async function afterAnEditOf(kind: string, forbidden: string[] = []) {
    const rig = new Rig([TELL]);
    for (const one of forbidden) rig.cluster.forbidden.add(one);
    const volumes = [{ configMap: { name: 'settings' } }, { secret: { secretName: 'settings' } }];
    for (const name of ['web', 'api']) rig.cluster.workload('Deployment', name, 'good', { pod: { volumes } });
    await rig.run('1h', 600_000);
    rig.cluster.add({ kind, metadata: { name: 'settings' } });
    rig.idle('1m');
    for (const pod of rig.cluster.all('Pod')) rig.cluster.afflict(pod);
    await rig.run('5m');
    return { rig, changes: (await rig.incidents()).map(({ change }) => change?.kind) };
  }

  it('can be a ConfigMap, but a deployed engine never asks about a Secret', async () => {
    expect((await afterAnEditOf('ConfigMap')).changes).toEqual(['ConfigMap', 'ConfigMap']);
    expect((await afterAnEditOf('Secret')).changes).toEqual([undefined, undefined]);
  });

  it('is left out where it may not be read, which is said once', async () => {
    const { rig, changes } = await afterAnEditOf('ConfigMap', ['ConfigMap']);
    expect(changes).toEqual([undefined, undefined]);
    expect(rig.logged.filter(({ message }) => message.includes('ConfigMap'))).toHaveLength(1);
  });
});

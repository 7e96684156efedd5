import { describe, expect, it } from 'vitest';
import { Engine } from '../../../shared/engine/engine.ts';
import { retryIncident } from '../../../shared/engine/operator/controls.ts';
import { workloads } from '../../../shared/model/records.ts';
import { ladderPolicy, ownedBy, policySet, restartPolicy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';

const names = (pods: any[]) => pods.map((pod) => pod.metadata.name);

describe('a crash loop that a new pod cures', () => {
  it('is deleted at the threshold and not before, and its siblings are left alone', async () => {
    const rig = new Rig([restartPolicy()]);
    rig.cluster.workload('Deployment', 'web', 'good', { replicas: 3 });
    const [sick, ...well] = rig.cluster.podsOf('web');
    rig.cluster.afflict(sick);

    await rig.run('55s');
    expect(rig.writes()).toEqual([]);
    expect(await rig.incidents()).toEqual([]);

    await rig.run('5s');
    expect(rig.writes()).toEqual([`force-delete ${sick.metadata.name}`]);
    await rig.run('55s');
    expect(await rig.incident()).toMatchObject({ status: 'open', attempts: [{ state: 'verifying' }] });

    await rig.run('15s');
    expect(await rig.incident()).toMatchObject({
      workload: 'Deployment/web',
      status: 'resolved',
      resolution: 'recovered',
      attempts: [{ state: 'helped' }],
      failures: [],
    });
    expect(names(rig.cluster.podsOf('web'))).toEqual(expect.arrayContaining(names(well)));
    expect(await rig.told()).toEqual(['opened', 'acted', 'resolved']);
    expect(rig.cluster.events.map(({ reason, target }) => `${reason} ${target.name}`)).toEqual([
      'PodmedicActed web',
      'PodmedicResolved web',
    ]);
  });

  it('leaves no workload record behind once a relapse can no longer reopen it', async () => {
    const rig = new Rig([restartPolicy()]);
    rig.cluster.workload('Deployment', 'web', 'good');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await rig.run('3m');
    expect(await workloads.list(rig.table)).toHaveLength(1);
    await rig.run('62m', 60_000);
    expect(await workloads.list(rig.table)).toEqual([]);
    expect((await rig.incident()).status).toBe('resolved');
  });

  it('is followed through on stored wake times alone, once the hints stop', async () => {
    const rig = new Rig([restartPolicy()]);
    rig.cluster.workload('Deployment', 'web', 'good');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await rig.run('20s');
    rig.hinting = false;
    await rig.run('4m');
    expect(rig.writes()).toHaveLength(1);
    expect((await rig.incident()).resolution).toBe('recovered');
  });

  it.each([120_000, -120_000])("goes by the cluster's clock when ours is %i ms behind", async (skew) => {
    const rig = new Rig([restartPolicy({}, { when: { symptom: 'crash-loop', for: '3m' } })]);
    rig.cluster.skew = skew;
    rig.cluster.workload('Deployment', 'web', 'good');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await rig.run('2m55s');
    expect(rig.writes()).toEqual([]);
    await rig.run('1m');
    expect(rig.writes()).toHaveLength(1);
    expect((await rig.incident()).status).toBe('open');
    await rig.run('1m');
    expect((await rig.incident()).status).toBe('resolved');
  });
});

describe('the canary', () => {
  const fiveSick = (policy: object, image = 'good') => {
    const rig = new Rig([policy]);
    rig.cluster.workload('Deployment', 'web', image, { replicas: 5 });
    for (const pod of rig.cluster.podsOf('web')) rig.cluster.afflict(pod);
    return rig;
  };

  it('treats one replica, and the other four once its replacement has settled', async () => {
    const rig = fiveSick(restartPolicy());
    await rig.run('2m');
    expect(rig.writes()).toHaveLength(1);
    await rig.run('10s');
    expect(new Set(rig.writes()).size).toBe(5);
    await rig.run('2m');
    expect(rig.writes()).toHaveLength(5);
    expect((await rig.incident()).resolution).toBe('recovered');
    expect(await rig.told()).toEqual(['opened', 'acted', 'acted', 'resolved']);
  });

  it('makes exactly `attempts` deletes where a restart does not help', async () => {
    const rig = fiveSick(restartPolicy({ attempts: 2 }), 'crash');
    await rig.run('30m', 10_000);
    expect(rig.writes()).toHaveLength(2);
    expect((await rig.incident()).status).toBe('gave-up');
  });

  it('treats every due pod at once with canary: false', async () => {
    const rig = fiveSick(restartPolicy({ canary: false }));
    await rig.run('1m');
    expect(new Set(rig.writes()).size).toBe(5);
  });

  it('works through more replicas than one pass examines or claims', async () => {
    const rig = new Rig([restartPolicy()]);
    rig.cluster.workload('Deployment', 'web', 'good', { replicas: 35 });
    const sick = rig.cluster.podsOf('web');
    for (const pod of sick) rig.cluster.afflict(pod);
    await rig.run('5m');
    expect(rig.writes().sort()).toEqual(
      names(sick)
        .map((name) => `force-delete ${name}`)
        .sort(),
    );
    expect((await rig.incident()).resolution).toBe('recovered');
  });
});

describe('a crash loop that nothing cures', () => {
  const hopeless = (policies: object[] = [restartPolicy({ attempts: 2 })], top = {}) => {
    const rig = new Rig(policies, top);
    return { rig, web: rig.cluster.workload('Deployment', 'web', 'crash') };
  };

  it('gets its attempts a cooldown apart, across restarts of podmedic, and is then given up', async () => {
    const { rig } = hopeless();
    for (let minute = 0; minute < 12; minute++) {
      rig.engine = new Engine(rig.options());
      await rig.run('1m');
    }
    const [first, second, ...more] = rig.cluster.writes.map(({ at }) => at);
    expect(more).toEqual([]);
    expect(second! - first!).toBeGreaterThanOrEqual(60_000 + 120_000);
    expect(await rig.incident()).toMatchObject({ status: 'gave-up', cause: 'app-error' });
    expect(await rig.told()).toEqual(['opened', 'acted', 'acted', 'gave-up']);
  });

  it('starts afresh with a new revision, which supersedes the old incident only once it is well', async () => {
    const { rig, web } = hopeless([restartPolicy()]);
    rig.cluster.edit(web, { spec: { strategy: 'Recreate' } });
    await rig.run('5m');
    rig.cluster.setImage(web, 'crash:2');
    await rig.run('70s');
    expect(rig.writes()).toHaveLength(2);
    expect(await rig.incidents()).toMatchObject([{ status: 'gave-up' }, { status: 'open' }]);
    rig.cluster.setImage(web, 'good');
    await rig.run('2m');
    expect(await rig.incidents()).toMatchObject([{ resolution: 'superseded' }, { resolution: 'superseded' }]);
  });

  it('is closed when its workload is deleted', async () => {
    const { rig, web } = hopeless([restartPolicy()]);
    await rig.run('5m');
    rig.cluster.remove(web);
    await rig.run('10s');
    expect(await rig.incident()).toMatchObject({ status: 'resolved', resolution: 'deleted' });
  });

  it('keeps its count when the policy is edited, and gets what an edit adds', async () => {
    const { rig } = hopeless([restartPolicy()]);
    await rig.run('6m');
    rig.policies = policySet([restartPolicy({ force: false })]);
    await rig.run('6m');
    expect(rig.writes()).toHaveLength(1);
    rig.policies = policySet([restartPolicy({ attempts: 2 })]);
    await rig.run('10m');
    expect(rig.writes()).toHaveLength(2);
    expect((await rig.incident()).status).toBe('gave-up');
  });

  it('gets its attempts back from `incidents retry`, with no cooldown', async () => {
    const { rig } = hopeless([restartPolicy()], { limits: { cooldown: '1h' } });
    await rig.run('3m');
    await retryIncident(rig.table, (await rig.incident()).id, { by: 'test', now: rig.clock() });
    rig.hinting = false;
    await rig.run('5s');
    expect(rig.writes()).toHaveLength(2);
  });

  it('climbs the ladder, and ends contained at zero replicas', async () => {
    const { rig, web } = hopeless([ladderPolicy({ action: 'delete-pod' }, { action: 'scale-to-zero' })]);
    await rig.run('6m');
    expect(rig.writes().map((write) => write.split(' ')[0])).toEqual(['delete', 'patch/scale', 'patch/status']);
    expect(web.spec.replicas).toBe(0);
    expect(JSON.parse(web.metadata.annotations['podmedic/changed'])).toMatchObject({
      field: 'replicas',
      from: 1,
      to: 0,
    });
    expect(await rig.incident()).toMatchObject({
      resolution: 'contained',
      attempts: [{ state: 'failed' }, { state: 'helped', freed: { cpuMillis: 250, memoryBytes: 128 * 2 ** 20 } }],
    });
  });

  it('gives up rather than fight something that scales it back up', async () => {
    const { rig, web } = hopeless([ladderPolicy({ action: 'scale-to-zero' })]);
    await rig.run('2m');
    rig.cluster.edit(web, { spec: { replicas: 1 } });
    await rig.run('10m');
    expect(web.spec.replicas).toBe(1);
    expect((await rig.incident()).status).toBe('gave-up');
  });

  it('gives people 15 minutes where a ladder starts with notify', async () => {
    const { rig } = hopeless([ladderPolicy({ action: 'notify' }, { action: 'delete-pod' })]);
    await rig.run('15m', 10_000);
    expect(rig.writes()).toEqual([]);
    await rig.run('90s');
    expect(rig.writes()).toHaveLength(1);
  });

  it('counts an attempt as failed after 15 minutes in which its replacement neither settles nor falls due', async () => {
    const rig = new Rig([restartPolicy()]);
    const web = rig.cluster.workload('Deployment', 'web', 'good');
    rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    await rig.run('1m');
    rig.idle(1000);
    rig.cluster.afflict(rig.cluster.podsOf(web.metadata.name)[0], 'huge');
    await rig.run('14m', 20_000);
    expect((await rig.incident()).attempts[0]!.state).toBe('verifying');
    await rig.run('90s');
    expect(await rig.incident()).toMatchObject({ status: 'gave-up', attempts: [{ state: 'failed' }] });
  });
});

describe('a pass between a delete and its replacement', () => {
  /** `replace` stands in for a controller that takes `delay` ms over it. */
  async function deletesIn(rig: Rig, replace: () => any, delay: number) {
    for (let round = 0; round < 4; round++) {
      const pod = replace();
      while (
        rig.cluster.objects.has(pod.metadata.uid) &&
        rig.cluster.now - Date.parse(pod.metadata.creationTimestamp) < 240_000
      ) {
        await rig.run('20s', 20_000);
      }
      if (rig.cluster.objects.has(pod.metadata.uid)) break;
      await rig.run(`${delay / 1000}s`);
    }
    return rig.writes().length;
  }

  it.each([5000, 60_000])("does not take a DaemonSet's other nodes for recovery (%i ms)", async (delay) => {
    const rig = new Rig([restartPolicy()]);
    const set = rig.cluster.workload('DaemonSet', 'agent', 'good');
    rig.cluster.edit(set, { status: { desiredNumberScheduled: 2 } });
    let made = 0;
    const podOf = (image: string) =>
      rig.cluster.pod(`agent-${++made}`, image, {
        metadata: { labels: { app: 'agent' }, ownerReferences: ownedBy(set) },
      });
    podOf('good');
    expect(await deletesIn(rig, () => podOf('crash'), delay)).toBe(1);
    expect(await rig.incident()).toMatchObject({ status: 'gave-up', reopenings: 0 });
  });

  it.each([5000, 60_000])(
    'spends the attempt of an old revision that a stuck rollout keeps alive (%i ms)',
    async (delay) => {
      const rig = new Rig([restartPolicy()]);
      const web = rig.cluster.workload('Deployment', 'web', 'crash');
      const [old] = rig.cluster.all('ReplicaSet');
      rig.cluster.setImage(web, 'missing');
      rig.cluster.remove(rig.cluster.podsOf('web')[0]);
      let made = 0;
      const metadata = { labels: old.metadata.labels, ownerReferences: ownedBy(old) };
      expect(await deletesIn(rig, () => rig.cluster.pod(`old-${++made}`, 'crash', { metadata }), delay)).toBe(1);
      expect((await rig.incident()).status).toBe('gave-up');
    },
  );
});

it('resolves beside an evicted pod that no policy is concerned with', async () => {
  const rig = new Rig([restartPolicy()]);
  rig.cluster.workload('Deployment', 'web', 'good');
  rig.cluster.afflict(rig.cluster.podsOf('web')[0], 'evicted');
  await rig.run('20s');
  rig.cluster.afflict(rig.cluster.podsOf('web')[1]);
  await rig.run('3m');
  expect((await rig.incident()).resolution).toBe('recovered');
});

describe('a relapse', () => {
  const cured = async (attempts: number) => {
    const rig = new Rig([restartPolicy({ attempts })]);
    rig.cluster.workload('Deployment', 'web', 'good');
    const sicken = () => rig.cluster.afflict(rig.cluster.podsOf('web')[0]);
    sicken();
    await rig.run('3m');
    return { rig, sicken };
  };

  it('within an hour reopens the incident and fails the attempt that seemed to help', async () => {
    const { rig, sicken } = await cured(1);
    await rig.run('30m', 60_000);
    sicken();
    await rig.run('10m', 10_000);
    expect(rig.writes()).toHaveLength(1);
    expect(await rig.incident()).toMatchObject({ status: 'gave-up', reopenings: 1, attempts: [{ state: 'failed' }] });
  });

  it('after an hour is a new incident', async () => {
    const { rig, sicken } = await cured(1);
    await rig.run('61m', 60_000);
    sicken();
    await rig.run('3m');
    expect(rig.writes()).toHaveLength(2);
    expect(await rig.incidents()).toMatchObject([{ attempts: [{ state: 'helped' }] }, { resolution: 'recovered' }]);
  });
});

describe('dry run', () => {
  it('says once what it would do, writes and spends nothing, and leaves the whole ladder for later', async () => {
    const policies = [restartPolicy({ attempts: 2 })];
    const rig = new Rig(policies, { mode: 'dry-run' });
    rig.cluster.workload('Deployment', 'web', 'crash', { replicas: 2 });
    await rig.run('10m', 10_000);
    expect([...rig.cluster.writes, ...rig.cluster.events, ...(await rig.table.list('budget'))]).toEqual([]);
    expect(await rig.notices()).toMatchObject([
      { type: 'opened', incident: { wouldDo: expect.stringMatching(/^force-delete/) } },
    ]);
    expect(rig.logged.filter(({ message }) => message.includes('would'))).toHaveLength(1);

    rig.policies = policySet(policies);
    await rig.run('10m', 10_000);
    expect(rig.writes()).toHaveLength(2);
    expect(await rig.incident()).toMatchObject({ status: 'gave-up', mode: 'enforce' });
  });

  it.each([
    ['a cluster capped at dry-run', {}, { maxMode: 'dry-run' as const }, 1],
    ['a top-level off', { mode: 'off' }, {}, 0],
  ])('holds for %s, whatever the policy says', async (_, top, settings, incidents) => {
    const rig = new Rig([restartPolicy({}, { mode: 'enforce' })], top, settings);
    rig.cluster.workload('Deployment', 'web', 'crash');
    await rig.run('3m');
    expect(rig.writes()).toEqual([]);
    expect(await rig.incidents()).toHaveLength(incidents);
  });
});

it('records why trouble that no policy matches is left alone, and logs that once', async () => {
  const rig = new Rig([restartPolicy({}, { match: { namespaces: ['other'] } })]);
  rig.cluster.workload('Deployment', 'web', 'crash');
  await rig.run('5m');
  expect(rig.writes()).toEqual([]);
  expect(await rig.incidents()).toEqual([]);
  expect((await workloads.list(rig.table))[0]!.data.unhandled).toMatchObject({ code: 'no-policy', cause: 'app-error' });
  expect(rig.logged.filter(({ code }) => code === 'no-policy')).toHaveLength(1);
});

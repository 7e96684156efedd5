import { describe, expect, it } from 'vitest';
import { ROUTINE_REQUESTS_A_MINUTE } from '../../../shared/engine/pace/routine-looks.ts';
import { lastLooks, outages } from '../../../shared/engine/state/collections.ts';
import { policySet, restartPolicy } from '../../support/builders.ts';
import { crowd, readsOf } from '../../support/crowd.ts';
import { Rig } from '../../support/engine-rig.ts';

const TELL = { name: 'tell', when: { restarts: 3 }, then: { action: 'notify' } };
const times = (count: number) => Array.from({ length: count }, (_, index) => index);
const looksIn = (reads: string[]) => reads.filter((read) => read === 'get Namespace shop').length;

/** Hints alone, with no routine look to make up for one that was wrongly dropped. */
async function byHints(rig: Rig, seconds: number) {
  for (let left = seconds; left > 0; left -= 10) {
    rig.idle('10s');
    await rig.handle(rig.hints());
  }
}

async function atRest(policies: object[] = [TELL], options = {}) {
  const rig = await crowd(new Rig(policies));
  const web = rig.cluster.workload('Deployment', 'web', 'crash', options);
  await rig.run('2m');
  expect((await lastLooks.list(rig.table)).map(({ data }) => data.rest)).toEqual([expect.any(Object)]);
  return { rig, web };
}

describe('a workload at rest', () => {
  it('costs no request when it only restarts again', async () => {
    const { rig } = await atRest();
    const reads = readsOf(rig);
    await byHints(rig, 120);
    expect(reads).toEqual([]);
  });

  it('is acted on at the restart that makes it due, and not before', async () => {
    const { rig } = await atRest([restartPolicy({}, { when: { restarts: 10 } })]);
    const [{ metadata }] = rig.cluster.podsOf('web');
    const reads = readsOf(rig);
    await byHints(rig, 70);
    expect([reads, rig.writes()]).toEqual([[], []]);
    await byHints(rig, 10);
    expect(rig.writes()).toEqual([`force-delete ${metadata.name}`]);
  });

  it('is acted on when time alone makes it due, though its turn never comes', async () => {
    const { rig } = await atRest([restartPolicy({}, { when: { for: '10m' } })]);
    const [{ wakeAt, id }] = (await rig.table.list('workload', 'test/shop/')) as any[];
    rig.idle(wakeAt - rig.clock());
    await rig.engine.wake(id);
    expect(rig.writes()).toHaveLength(1);
    expect(rig.cluster.writes[0].at - Date.parse(rig.cluster.writes[0].before.metadata.creationTimestamp)).toBeLessThan(
      630_000,
    );
  });

  it('is looked at when it begins to crash in another way', async () => {
    const { rig } = await atRest();
    rig.cluster.ailments.set(`${rig.cluster.podsOf('web')[0].metadata.uid}/app`, {
      as: 'oom',
      since: rig.cluster.now - 120_000,
    });
    await byHints(rig, 10);
    expect((await rig.incident()).cause).toBe('out-of-memory');
  });

  it('is seen to go down when its last healthy pod falls ill in the same way', async () => {
    const rig = await crowd(new Rig([TELL]));
    rig.cluster.workload('Deployment', 'web', 'good', { replicas: 2 });
    const [first, second] = rig.cluster.podsOf('web');
    rig.cluster.afflict(first);
    await rig.run('2m');
    expect((await rig.incident()).impact).toBe('degraded');
    rig.cluster.afflict(second);
    await byHints(rig, 30);
    expect((await rig.incident()).impact).toBe('down');
  });

  it('meets a new policy at its next restart', async () => {
    const { rig } = await atRest();
    rig.policies = policySet([restartPolicy()]);
    await byHints(rig, 20);
    expect(rig.writes()).toHaveLength(1);
  });

  it('resolves once it is well, and leaves no turn behind', async () => {
    const { rig, web } = await atRest();
    rig.cluster.setImage(web, 'good');
    await rig.run('4m');
    expect([(await rig.incident()).status, await lastLooks.list(rig.table)]).toEqual(['resolved', []]);
  });

  it('gives up its turn if its own record is lost', async () => {
    const { rig } = await atRest();
    const [{ id }] = await lastLooks.list(rig.table);
    await rig.table.transact([{ op: 'delete', collection: 'workload', id }]);
    await rig.engine.wake(id);
    expect(await lastLooks.list(rig.table)).toEqual([]);
  });
});

it('keeps polling, and stores nothing more, while few workloads are in trouble', async () => {
  const rig = new Rig([TELL]);
  rig.cluster.workload('Deployment', 'web', 'crash');
  await rig.run('2m');
  expect(await lastLooks.list(rig.table)).toEqual([]);
});

it('goes on, and says so once, where the crowd cannot be counted', async () => {
  const rig = new Rig([restartPolicy()]);
  rig.table.due = () => Promise.reject(new Error('the index may not be read'));
  rig.cluster.workload('Deployment', 'web', 'crash');
  await byHints(rig, 70);
  expect(rig.writes()).toHaveLength(1);
  expect(rig.logged.filter(({ message }) => message.includes('the index may not be read'))).toHaveLength(1);
});

it('gives a crowd turns within one allowance, and leaves none out', async () => {
  const rig = new Rig([{ ...TELL, when: { for: '10s' } }]);
  for (const index of times(70)) rig.cluster.workload('Deployment', `app${index}`, 'crash');
  await rig.run('2m', 30_000);
  const reads = readsOf(rig);
  await rig.run('2m', 30_000);
  expect(reads.length).toBeLessThanOrEqual(2 * ROUTINE_REQUESTS_A_MINUTE + 4 * 8);
  expect(new Set(reads.filter((read) => read.startsWith('get Deployment'))).size).toBe(70);
});

describe('a storm', () => {
  const PULLS = [{ name: 'pulls', when: { for: '1m' }, then: { action: 'delete-pod' } }];
  const markOf = (rig: Rig, index: number, lastSeen = rig.cluster.now) =>
    outages.put(
      `test/others/${index}`,
      { version: 1, since: rig.cluster.now, firstSeen: lastSeen, lastSeen },
      undefined,
    );

  it('lasts while its workloads wait long for their turns', async () => {
    const rig = new Rig(PULLS);
    for (const index of times(30)) {
      const turn = { op: 'put', collection: 'look', id: `test/others/${index}`, stamp: 's', data: {}, wakeAt: 9e12 };
      await rig.table.transact([markOf(rig, index, rig.cluster.now - 3_600_000), turn as any]);
    }
    rig.cluster.workload('Deployment', 'web', 'no-database');
    await rig.run('4m');
    expect([(await rig.incident()).held?.code, rig.writes()]).toEqual(['storm', []]);
  });

  it('is counted afresh before anything is done', async () => {
    const rig = new Rig(PULLS, { limits: { stormThreshold: 100 } });
    for (const index of times(99)) await rig.table.transact([markOf(rig, index)]);
    rig.cluster.workload('Deployment', 'web', 'no-database');
    await rig.setPaused(true);
    await rig.run('3m');
    const { scope } = await rig.incident();
    await rig.engine.pass(scope);

    await rig.table.transact([markOf(rig, 99)]);
    await rig.setPaused(false);
    await rig.engine.pass(scope);
    expect([(await rig.incident()).held?.code, rig.writes()]).toEqual(['storm', []]);
  });

  it('is not counted again by each pass', async () => {
    const rig = new Rig(PULLS);
    for (const index of times(200)) await rig.table.transact([markOf(rig, index)]);
    rig.cluster.workload('Deployment', 'web', 'no-database');
    await rig.run('2m');
    const [{ scope }, list, counts] = [await rig.incident(), rig.table.list.bind(rig.table), []];
    rig.table.list = (collection, prefix) => (counts.push(collection), list(collection, prefix));
    for (let pass = 0; pass < 10; pass++) await rig.engine.pass(scope);
    expect(counts.length).toBeLessThanOrEqual(1);
  });
});

describe('a large workload', () => {
  async function large(policy: object) {
    const rig = new Rig([policy]);
    rig.cluster.workload('Deployment', 'web', 'good', { replicas: 100 });
    const pods = rig.cluster.podsOf('web');
    pods.slice(0, 10).forEach((pod, index) => (rig.idle(index ? 1000 : 0), rig.cluster.afflict(pod)));
    await rig.run('70s', 10_000);
    return { rig, pods };
  }

  it('is listed once for news that comes close together, and no news is lost', async () => {
    const { rig, pods } = await large(TELL);
    await rig.engine.pass((await rig.incident()).scope);
    const reads = readsOf(rig);
    for (const pod of pods.slice(10, 15)) {
      rig.cluster.afflict(pod, 'missing');
      rig.idle(500);
      await rig.handle(rig.hints());
    }
    expect(looksIn(reads)).toBe(0);
    rig.hinting = false;
    await rig.run('1s', 1000);
    expect([looksIn(reads), (await rig.incident()).ready]).toEqual([1, 85]);
  });

  it('is still treated', async () => {
    const { rig, pods } = await large(restartPolicy());
    expect(rig.writes()).toEqual([`force-delete ${pods[0].metadata.name}`]);
  });
});

describe('urgency', () => {
  it('puts a step that may be due first, and then a workload that is down', async () => {
    const rig = new Rig([restartPolicy({}, { match: { namespaces: ['shop'] } })]);
    rig.cluster.workload('Deployment', 'due', 'crash');
    rig.cluster.workload('Deployment', 'down', 'missing');
    const degraded = rig.cluster.workload('Deployment', 'degraded', 'missing');
    rig.idle('1m');
    rig.cluster.edit(degraded, { status: { readyReplicas: 1 } });
    const found = await Promise.all(rig.hints().map((hint) => rig.engine.locate(hint)));
    expect(found.map(({ leads, urgency }) => `${leads[0].name}: ${urgency}`)).toEqual([
      'due: acting',
      'down: down',
      'degraded: ordinary',
    ]);
  });
});

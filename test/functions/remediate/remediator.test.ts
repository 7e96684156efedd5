import { describe, expect, it, vi } from 'vitest';
import { announcer } from '../../../functions/common/announcer.ts';
import { AlarmClock, MAX_HOPS } from '../../../functions/remediate/alarm-clock.ts';
import { ClusterGate } from '../../../functions/remediate/cluster-gate.ts';
import { remediate } from '../../../functions/remediate/remediator.ts';
import { AwsUnavailableError } from '../../../shared/adapters/aws/errors.ts';
import { UnavailableError } from '../../../shared/model/errors.ts';
import { EXPORTER_DETAIL_TYPES, exporterSource } from '../../../shared/model/exporter-event.ts';
import { notices } from '../../../shared/model/records.ts';
import { sqsRecord } from '../../support/aws/mapping.ts';
import { memoryGroup } from '../../support/aws/memory-group.ts';

/** About the pod APP-N of a ReplicaSet. */
const event = (cluster: string, name: string, detail = {}) => ({
  source: exporterSource(cluster),
  'detail-type': EXPORTER_DETAIL_TYPES.trouble,
  detail: { version: 1, kind: 'Pod', namespace: 'shop', name, owner: ownerOf(name, 'ReplicaSet'), ...detail },
});
const ownerOf = (pod: string, kind: string) => ({ apiVersion: 'apps/v1', kind, name: appOf(pod), uid: appOf(pod) });
const appOf = (pod: string) => pod.split('-')[0];
const overdue = (cluster: string, app: string) => ({
  version: 1,
  type: 'overdue',
  cluster,
  workload: `${cluster}/shop/${app}`,
});

/** Its engines store a wake time `lookAgainIn` from now, and keep one that is still to come, as the real one does. */
function setUp(lookAgainIn = Infinity) {
  const group = memoryGroup();
  const passes: string[] = [];
  const wake = async (id: string): Promise<any> => {
    passes.push(id);
    if (lookAgainIn === Infinity) return { notices: [] };
    const standing = (await group.table.get({ collection: 'workload', id }))?.wakeAt ?? 0;
    const wakeAt = standing > group.clock() ? standing : group.clock() + lookAgainIn;
    await group.table.transact([{ op: 'put', collection: 'workload', id, data: {}, stamp: 's', wakeAt }]);
    return { wakeAt, notices: [] };
  };
  const engine = (cluster: string) => ({
    triage: vi.fn(async (): Promise<any> => ({ urgency: 'ordinary' })),
    locate: vi.fn(async ({ name }): Promise<any> => ({
      urgency: 'ordinary',
      leads: [{ namespace: 'shop', uid: appOf(name) }],
    })),
    answer: vi.fn(({ uid }) => wake(`${cluster}/shop/${uid}`)),
    wake: vi.fn(wake),
  });
  const [prod, dev] = [engine('prod'), engine('dev')];
  const limit = { admit: vi.fn((_urgency, work): Promise<any> => work()) };
  const engines = new Map(
    Object.entries({ prod: async () => ({ engine: prod, limit }), dev: async () => ({ engine: dev, limit }) }),
  );
  const announce = announcer(group.table, group.publish, group.log);
  const coldStart = () => ({
    ...group,
    announce,
    engines,
    gate: new ClusterGate(group.clock),
    alarms: new AlarmClock(group),
  });
  const warm = coldStart();

  /** Returns the places of the messages that are to come again. */
  async function call(bodies: unknown[], { parts = warm, receives = 1 } = {}) {
    const Records = bodies.map((body, index) =>
      sqsRecord(typeof body === 'string' ? body : JSON.stringify(body), {
        messageId: String(index),
        attributes: { ApproximateReceiveCount: String(receives) },
      }),
    );
    const { batchItemFailures } = await remediate(parts, { Records } as any);
    return batchItemFailures.map(({ itemIdentifier }) => Number(itemIdentifier)).sort();
  }
  return { ...group, prod, dev, limit, passes, call, coldStart };
}

describe('a batch', () => {
  it('makes one look-up and one pass for all that it holds about a workload', async () => {
    const { call, prod, passes } = setUp();
    const replicas = ['web-1', 'web-2', 'web-1'].map((pod) => event('prod', pod));
    expect(await call([...replicas, overdue('prod', 'web'), event('prod', 'api-1'), event('dev', 'web-1')])).toEqual(
      [],
    );
    expect(passes.sort()).toEqual(['dev/shop/web', 'prod/shop/api', 'prod/shop/web']);
    expect(prod.locate).toHaveBeenCalledTimes(2);
  });

  it('looks up each pod of a custom owner, as their labels may put them in different groups', async () => {
    const { call, prod } = setUp();
    await call(['run-1', 'run-2'].map((pod) => event('prod', pod, { owner: ownerOf(pod, 'Workflow') })));
    expect(prod.locate).toHaveBeenCalledTimes(2);
  });

  it('takes the cluster from the source, whatever the rest of the event says', async () => {
    const { call, passes } = setUp();
    await call([{ ...overdue('prod', 'db'), ...event('dev', 'web-1', { cluster: 'prod' }) }]);
    expect(passes).toEqual(['dev/shop/web']);
  });

  it.each([
    ['a replay', { ...event('prod', 'web-1'), 'replay-name': 'r' }],
    ['a heartbeat', { ...event('prod', 'web-1'), 'detail-type': EXPORTER_DETAIL_TYPES.heartbeat }],
    ['a cluster that has left the group', event('old', 'web-1')],
    ['a wake for a workload that has come to rest', { ...overdue('prod', 'web'), type: 'wake', hops: 1 }],
  ])('drops %s', async (_, body) => {
    const { call, passes } = setUp();
    expect([await call([body]), passes]).toEqual([[], []]);
  });

  it.each([
    ['{'],
    ['null'],
    ['[]'],
    ['{"type":"wake"}'],
    [event('prod', '../secrets')],
    [event('prod', 'a', { pad: 'x'.repeat(70_000) })],
  ])('fails only the malformed message %#, and hurries it towards the dead-letter queue', async (body) => {
    const { call, passes, queue } = setUp();
    expect(await call([body, event('prod', 'web-1')])).toEqual([0]);
    expect(passes).toEqual(['prod/shop/web']);
    expect(queue.redeliver).toHaveBeenCalledExactlyOnceWith('none', 0);
  });

  it('has every message of a failed pass come again, later each time', async () => {
    const { call, prod, queue } = setUp();
    prod.answer.mockRejectedValue(new Error('bug'));
    expect(await call([event('prod', 'web-1'), event('dev', 'web-1'), event('prod', 'web-2')])).toEqual([0, 2]);
    for (const receives of [3, 8]) expect(await call([event('prod', 'web-1')], { receives })).toEqual([0]);
    expect(queue.redeliver.mock.calls.map(([, delay]) => delay / 1000)).toEqual([5, 5, 20, 360]);
  });

  it('publishes notices, and leaves them in the outbox while the bus is down', async () => {
    const { call, prod, publish, table } = setUp();
    const notice = { version: 1, id: 'n', at: '2030-01-01T00:00:00Z', type: 'policies-rejected', message: '' } as const;
    await table.transact([notices.put('n', notice, undefined)]);
    prod.answer.mockResolvedValue({ notices: [notice] });
    publish.mockRejectedValueOnce(new Error('down'));
    expect(await call([event('prod', 'web-1')])).toEqual([]);
    expect(await notices.list(table)).toHaveLength(1);
    await call([event('prod', 'web-1')]);
    expect([await notices.list(table), publish.mock.lastCall]).toEqual([[], [[notice]]]);
  });
});

describe('a cluster that does not answer', () => {
  it('does not delay another in its batch', async () => {
    const { call, prod, passes } = setUp();
    prod.locate.mockImplementation(async () => {
      await vi.waitFor(() => expect(passes).toEqual(['dev/shop/web']));
      return [];
    });
    expect(await call([event('prod', 'web-1'), event('dev', 'web-1')])).toEqual([]);
  });

  it.each([
    ['is not asked again for a while after a slow failure', new UnavailableError('silent'), 10_000, 1],
    ['is asked again at once after a quick failure', new UnavailableError('500'), 100, 2],
    ['is not blamed for a slow table', new AwsUnavailableError('silent'), 10_000, 2],
  ])('%s', async (_, error, takes, calls) => {
    const { call, prod, time } = setUp();
    prod.locate.mockImplementation(async () => {
      time.now += takes;
      throw error;
    });
    await call([event('prod', 'web-1')]);
    expect(await call([event('prod', 'api-1'), event('dev', 'api-1')])).toEqual([0]);
    expect(prod.locate).toHaveBeenCalledTimes(calls);
    time.now += 30_000;
    await call([event('prod', 'api-1')]);
    expect(prod.locate).toHaveBeenCalledTimes(calls + 1);
  });

  it('gets its overdue workloads from the schedule again, and not from retries as well', async () => {
    const { call, prod } = setUp();
    prod.wake.mockRejectedValueOnce(new UnavailableError('down')).mockRejectedValueOnce(new Error('bug'));
    expect([await call([overdue('prod', 'web')]), await call([overdue('prod', 'web')])]).toEqual([[], [0]]);
  });
});

describe('waiting', () => {
  it.each([
    [900_000, [{ type: 'wake', workload: 'prod/shop/web', hops: 1, delay: 900_000 }]],
    [900_001, []],
  ])('for %i ms takes one delayed message, if SQS can hold it so long', async (wait, expected) => {
    const { call, sent } = setUp(wait);
    await call([event('prod', 'web-1')]);
    await call([event('prod', 'web-2')]);
    expect(sent).toMatchObject(expected);
  });

  it('thins the messages of many functions out to one chain, which ends before Lambda would stop it', async () => {
    const { call, coldStart, sent, time, passes } = setUp(30_000);
    for (let functions = 0; functions < 5; functions++) await call([event('prod', 'web-1')], { parts: coldStart() });
    const generations = [];
    while (sent.length > 0 && generations.length < 100) {
      generations.push(sent.length);
      time.now += 30_000;
      for (const message of sent.splice(0)) await call([message], { parts: coldStart() });
    }
    expect(generations).toEqual([5, ...Array(MAX_HOPS - 1).fill(1)]);
    expect(passes.length - 4).toBeLessThan(15);
  });

  it('counts the longest chain in a batch against all that the batch sends', async () => {
    const { call, sent } = setUp(30_000);
    await call([{ ...overdue('dev', 'db'), type: 'wake', hops: 7 }, event('prod', 'web-1')]);
    expect(sent).toMatchObject([{ workload: 'prod/shop/web', hops: 8 }]);
  });

  it('sends another message if one comes a moment early', async () => {
    const { call, sent, time } = setUp(30_000);
    await call([event('prod', 'web-1')]);
    time.now += 29_500;
    await call(sent.splice(0));
    expect(sent).toMatchObject([{ delay: 500 }]);
  });

  it('is left to the schedule while SQS is down', async () => {
    const { call, queue, log } = setUp(30_000);
    queue.send.mockRejectedValue(new Error('down'));
    expect(await call([event('prod', 'web-1')])).toEqual([]);
    expect(log.warn).toHaveBeenCalledWith(expect.stringContaining('waits for the schedule'), expect.anything());
  });
});

describe('work that the cap turns away', () => {
  it('comes again as a new message, which knows how urgent it is', async () => {
    const { call, limit, passes, sent } = setUp();
    limit.admit.mockImplementation(async (urgency, work) => (urgency === 'ordinary' ? undefined : work()));
    expect(await call([event('prod', 'web-1'), overdue('prod', 'api')])).toEqual([]);
    expect(passes).toEqual([]);
    expect(sent.toSorted((a, b) => a.type.localeCompare(b.type))).toMatchObject([
      { type: 'hint', hint: { name: 'web-1' }, urgency: 'ordinary', hops: 1 },
      { type: 'wake', workload: 'prod/shop/api', hops: 1 },
    ]);

    limit.admit.mockImplementation((_urgency, work) => work());
    await call(sent.splice(0).filter(({ type }) => type === 'hint'));
    expect(passes).toEqual(['prod/shop/web']);
  });

  it('is left to the sweep before Lambda would take it for a loop', async () => {
    const { call, limit, sent } = setUp();
    limit.admit.mockResolvedValue(undefined);
    let calls = 0;
    for (let next = [event('prod', 'web-1')]; next.length > 0; next = sent.splice(0), calls++) await call(next);
    expect(calls).toBe(MAX_HOPS + 1);
  });
});

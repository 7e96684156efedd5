import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { tick } from '../../../functions/sweep/tick.ts';
import { sweepId, sweeps } from '../../../shared/model/cluster-records.ts';
import { ForbiddenError } from '../../../shared/model/errors.ts';
import { WATCHED_KINDS } from '../../../shared/model/hint.ts';
import { notices } from '../../../shared/model/records.ts';
import { MINUTE, SECOND } from '../../../shared/model/time.ts';
import { memoryGroup } from '../../support/aws/memory-group.ts';
import { aNotice } from '../../support/notices.ts';

/** Each cluster has `pages` pages of pods and one of Jobs, with one object in trouble on each. Its workloads are well. */
function setUp({ clusters = ['prod'], pages = 1, pageTakes = 0, owner = undefined } = {}) {
  const group = memoryGroup();
  const scan = async (_cluster, kind, { continueToken = '1', onTrouble }: any): Promise<any> => {
    if (kind !== 'Pod' && kind !== 'Job') return {};
    group.time.now += pageTakes;
    onTrouble({ kind, namespace: 'shop', name: `${kind.toLowerCase()}-${continueToken}`, owner });
    return kind === 'Pod' && Number(continueToken) < pages ? { continueToken: String(Number(continueToken) + 1) } : {};
  };
  const parts = { ...group, clusters, scanPage: vi.fn(scan), onCompleted: vi.fn() };
  return {
    ...parts,
    scan,
    run: (timing = {}) => tick(parts, { interval: 5 * MINUTE, remaining: 55 * SECOND, ...timing }),
    enqueued: () => group.sent.splice(0).map(({ hint }) => hint.name),
    recordOf: async (cluster: string) => (await sweeps.get(group.table, sweepId(cluster)))?.data,
  };
}

describe('a sweep', () => {
  it('runs at its interval, although the schedule is a little early', async () => {
    const { run, enqueued, time } = setUp();
    const counts = [];
    for (let minute = 0; minute <= 10; minute++) {
      await run();
      counts.push(enqueued().length);
      time.now += MINUTE - SECOND;
    }
    expect(counts).toEqual([2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2]);
  });

  it('enqueues one hint for all replicas', async () => {
    const { run, enqueued } = setUp({ pages: 3, owner: { kind: 'ReplicaSet', name: 'web', uid: 'u' } });
    await run();
    expect(enqueued()).toEqual(['pod-1', 'job-1']);
  });

  it('goes on from where it stopped, and counts as finished only at the end', async () => {
    const { run, enqueued, onCompleted } = setUp({ pages: 4, pageTakes: 15 * SECOND });
    await run();
    expect(enqueued()).toEqual(['pod-1', 'pod-2', 'pod-3']);
    expect(onCompleted).not.toHaveBeenCalled();
    await run();
    expect(enqueued()).toEqual(['pod-4', 'job-1']);
    expect(onCompleted).toHaveBeenCalledExactlyOnceWith('prod');
  });

  it('does not move past a page whose hints were not enqueued', async () => {
    const { run, enqueued, queue, recordOf } = setUp({ pages: 2 });
    const send = queue.send.getMockImplementation();
    queue.send.mockImplementation((messages) =>
      messages[0]?.hint.name === 'pod-2' ? Promise.reject(new Error('down')) : send(messages),
    );
    await run();
    expect([enqueued(), (await recordOf('prod')).error]).toEqual([['pod-1'], 'down']);
    queue.send.mockImplementation(send);
    await run();
    expect([enqueued(), (await recordOf('prod')).error]).toEqual([['pod-2', 'job-1'], undefined]);
  });

  it('enqueues a workload that has no pod', async () => {
    const { run, enqueued, scanPage } = setUp();
    scanPage.mockImplementation(async (_, kind, { onTrouble }) => {
      if (kind === 'StatefulSet') onTrouble({ kind, namespace: 'shop', name: 'db' });
      return {};
    });
    await run();
    expect(enqueued()).toEqual(['db']);
  });

  it('goes on without the kinds that it may not list, and says so once', async () => {
    const { run, enqueued, scanPage, scan, onCompleted, time, log } = setUp();
    const warn = vi.spyOn(log, 'warn');
    scanPage.mockImplementation((cluster, kind, options) =>
      ['Pod', 'Job'].includes(kind) ? scan(cluster, kind, options) : Promise.reject(new ForbiddenError('no')),
    );
    await run();
    time.now += 5 * MINUTE;
    await run();
    expect(enqueued()).toEqual(['pod-1', 'job-1', 'pod-1', 'job-1']);
    expect(onCompleted).toHaveBeenCalledTimes(2);
    expect(warn.mock.calls.map(([message]) => message)).toEqual([expect.stringContaining('cannot see cronjobs')]);
  });

  it('is left to one of two calls that overlap', async () => {
    const { run, enqueued, onCompleted } = setUp({ pages: 3 });
    await Promise.all([run(), run()]);
    expect(enqueued().sort()).toEqual(['job-1', 'pod-1', 'pod-1', 'pod-2', 'pod-3']);
    expect(onCompleted).toHaveBeenCalledOnce();
  });

  it('finishes beside one cluster that fails and one that is silent, and the call ends in time', async () => {
    const { run, scanPage, scan, onCompleted, recordOf } = setUp({ clusters: ['silent', 'broken', 'prod'] });
    scanPage.mockImplementation(async (cluster, kind, options) => {
      if (cluster === 'broken') throw new Error('forbidden');
      return cluster === 'silent' ? sleep(MINUTE, {}, { signal: options.signal }) : scan(cluster, kind, options);
    });
    // With so little time, each call gets through one page.
    for (let calls = WATCHED_KINDS.length; calls > 0; calls--) await run({ remaining: 5100 });
    expect(onCompleted.mock.calls).toEqual([['prod']]);
    expect((await recordOf('broken')).error).toBe('forbidden');
    expect((await recordOf('silent')).error).toBe('the cluster silent did not answer in time');
  });
});

describe('the schedule', () => {
  it('enqueues what is overdue in its own clusters, however long the wait was', async () => {
    const { run, table, sent, time } = setUp();
    const wakes = {
      'prod/shop/due': time.now + 5000 * MINUTE,
      'prod/shop/later': time.now + 5001 * MINUTE,
      'dev/shop/due': 1,
    };
    for (const [id, wakeAt] of Object.entries(wakes)) {
      await table.transact([{ op: 'put', collection: 'workload', id, data: {}, stamp: 's', wakeAt }]);
    }
    time.now += 5000 * MINUTE;
    await run();
    expect(sent.filter(({ type }) => type === 'overdue')).toMatchObject([
      { cluster: 'prod', workload: 'prod/shop/due' },
    ]);
  });

  it("relays notices that were left behind: its own soon, and another group's late", async () => {
    const { run, table, publish, time } = setUp();
    const at = new Date(time.now).toISOString();
    await table.transact(
      ['prod', 'dev'].map((cluster) =>
        notices.put(cluster, aNotice('opened', 'web', { id: cluster, at, incident: { cluster } }), undefined),
      ),
    );
    const relayed = [];
    for (const wait of [0, MINUTE, 4 * MINUTE, MINUTE]) {
      time.now += wait;
      await run();
      relayed.push(publish.mock.calls.splice(0).flatMap(([batch]) => batch.map(({ id }) => id)));
    }
    expect(relayed).toEqual([[], ['prod'], ['dev'], []]);
  });

  it('fails the call when AWS fails one task, after doing the others', async () => {
    const { run, table, onCompleted } = setUp();
    vi.spyOn(table, 'due').mockRejectedValue(new Error('the index is down'));
    await expect(run()).rejects.toThrow('the index is down');
    expect(onCompleted).toHaveBeenCalledOnce();
  });
});

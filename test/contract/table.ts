// What the engine relies on, whichever store is behind the port. `open` returns an empty table.
import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import type { CollectionName, Operation, Table } from '../../shared/model/ports/table.ts';
import { recordedIncident } from '../support/history.ts';

export const put = (id: string, data: unknown, more: object = {}, collection: CollectionName = 'workload') =>
  ({ op: 'put', collection, id, data, stamp: randomUUID(), ...more }) as Extract<Operation, { op: 'put' }>;
export const key = (id: string, collection: CollectionName = 'workload') => ({ collection, id });

export function tableContract(open: () => Promise<Table>) {
  it('returns what was put, whatever its id and content', async () => {
    const table = await open();
    const data = { version: 1, empty: '', none: null, nested: [{ text: 'ü\u0000\n"' }], big: 'x'.repeat(300_000) };
    for (const id of ['a', 'A', '../../etc/passwd', 'ü/#|\\ x', 'y'.repeat(512)]) {
      const operation = put(id, data, { wakeAt: 1234, expiresAt: 4_000_000_000_000 });
      expect(await table.transact([operation])).toBe(true);
      expect(await table.get(key(id))).toEqual({
        ...key(id),
        data,
        stamp: operation.stamp,
        wakeAt: 1234,
        expiresAt: 4_000_000_000_000,
      });
    }
    expect(await table.get(key('a', 'incident'))).toBeUndefined();
  });

  it('lists one collection by prefix, in order of id', async () => {
    const table = await open();
    await table.transact([put('c/b', 1), put('c/a', 2), put('cc/a', 3), put('c/c', 4, {}, 'incident')]);
    expect((await table.list('workload', 'c/')).map(({ id, data }) => [id, data])).toEqual([
      ['c/a', 2],
      ['c/b', 1],
    ]);
    expect(await table.list('workload')).toHaveLength(3);
    await table.transact([{ op: 'delete', ...key('c/a') }, put('c/d', 5)]);
    expect((await table.list('workload', 'c/')).map(({ id }) => id)).toEqual(['c/b', 'c/d']);
  });

  it('hands over the wanted incidents, the last opened first, and any that it cannot read', async () => {
    const table = await open();
    const incident = (id: string, openedAt: string, more = {}) =>
      put(id, recordedIncident({ id, openedAt, ...more }), {}, 'incident');
    await table.transact([
      incident('20260301-ff', '2026-03-01T01:00:00.000Z'),
      incident('20260301-11', '2026-03-01T23:00:00.000Z'),
      incident('20260302-bb', '2026-03-02T00:00:00.000Z'),
      incident('20260302-aa', '2026-03-02T00:00:00.000Z'),
      incident('20260302-cc', '2026-03-02T05:00:00.000Z', { status: 'resolved' }),
      incident('20260302-dd', '2026-03-02T06:00:00.000Z', { version: 2 }),
      put('20260303-00', 1),
    ]);
    const found = [];
    for await (const { id } of table.newestIncidents(({ status }) => status === 'open')) found.push(id);
    expect(found).toEqual(['20260302-dd', '20260302-aa', '20260302-bb', '20260301-11', '20260301-ff']);
    expect((await table.incidentIds('20260301-')).sort()).toEqual(['20260301-11', '20260301-ff']);
    expect(await table.incidentIds()).toHaveLength(6);
  });

  it('returns what is due, the longest overdue first, until it is put without a time', async () => {
    const table = await open();
    await table.transact([
      put('a', 1, { wakeAt: 2000 }),
      put('b', 1, { wakeAt: 900 }),
      put('c', 1, { wakeAt: 2001 }),
      put('d', 1),
    ]);
    expect(await table.due('workload', 2000)).toEqual(['b', 'a']);
    await table.transact([put('b', 1)]);
    expect([await table.due('workload', 2000), await table.due('incident', 2000)]).toEqual([['a'], []]);
  });

  it('changes nothing unless every condition holds', async () => {
    const table = await open();
    const first = put('a', 1);
    await table.transact([first]);
    const failing: Operation[] = [
      put('a', 2, { expect: null }),
      put('a', 2, { expect: 'stale' }),
      put('absent', 2, { expect: first.stamp }),
      { op: 'delete', ...key('a'), expect: 'stale' },
      { op: 'check', ...key('a'), expect: null },
      { op: 'check', ...key('absent'), expect: first.stamp },
    ];
    for (const operation of failing) expect(await table.transact([put('other', 1), operation])).toBe(false);
    for (const operation of failing) expect(await table.transact([operation])).toBe(false);
    expect((await table.list('workload')).map(({ id, data }) => [id, data])).toEqual([['a', 1]]);

    const checks: Operation[] = [
      { op: 'check', ...key('absent'), expect: null },
      { op: 'delete', ...key('never') },
    ];
    expect(await table.transact([put('a', 2, { expect: first.stamp }), ...checks])).toBe(true);
    expect((await table.list('workload')).map(({ id, data }) => [id, data])).toEqual([['a', 2]]);
  });

  it('lets exactly one of several racing writers win', async () => {
    const table = await open();
    const results = await Promise.all(
      [1, 2, 3, 4].map((n) => table.transact([put('lease', n, { expect: null }), put(`by-${n}`, n)])),
    );
    expect(results.filter(Boolean)).toHaveLength(1);
    const winner = results.indexOf(true) + 1;
    expect((await table.list('workload')).map(({ data }) => data)).toEqual([winner, winner]);
  });

  it('refuses a transaction that DynamoDB would', async () => {
    const table = await open();
    await expect(table.transact([put('a', 1), put('a', 2)])).rejects.toThrow();
    await expect(table.transact([put('a', 'x'.repeat(450_000))])).rejects.toThrow();
    expect(await table.list('workload')).toEqual([]);
  });
}

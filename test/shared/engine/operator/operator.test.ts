import { describe, expect, it, vi } from 'vitest';
import { ackIncident, retryIncident } from '../../../../shared/engine/operator/controls.ts';
import { addPauses, awaitClaimedActions, pausesInForce } from '../../../../shared/engine/operator/pauses.ts';
import { statisticsOf } from '../../../../shared/engine/operator/statistics.ts';
import { incidents } from '../../../../shared/model/records.ts';
import { HOUR, iso, MINUTE } from '../../../../shared/model/time.ts';
import { OPENED, record, recordedAttempt, recordedIncident, recordedWorkload } from '../../../support/history.ts';
import { MemoryTable } from '../../../support/memory-table.ts';

const now = Date.parse(OPENED) + HOUR;
const actor = { by: 'on-call', now };
const { id } = recordedIncident();

describe('changing an incident', () => {
  it('retry gives the attempts back, keeps the history, and asks for a pass', async () => {
    const table = new MemoryTable();
    const attempts = [recordedAttempt()];
    await record(
      table,
      recordedIncident({
        status: 'gave-up',
        attempts,
        failures: [{ policy: 'restart', action: 'delete-pod', count: 2 }],
        backOff: { code: 'refused', reason: '', until: iso(now + HOUR), times: 3 },
        told: { actions: 2, once: ['held:budget'] },
      }),
    );
    await retryIncident(table, id, actor);
    const stored = await incidents.get(table, id);
    expect(stored).toMatchObject({
      wakeAt: now,
      data: { status: 'open', failures: [], attempts, retriedAt: iso(now), told: { once: [] } },
    });
    expect(stored?.data.backOff).toBeUndefined();
  });

  it('loses nothing that the engine wrote in between', async () => {
    const table = new MemoryTable();
    await record(table, recordedIncident());
    vi.spyOn(table, 'transact').mockImplementationOnce(async (operations) => {
      await record(table, recordedIncident({ attempts: [recordedAttempt()] }));
      return table.transact(operations);
    });
    await ackIncident(table, id, HOUR, actor);
    expect((await incidents.get(table, id))?.data).toMatchObject({
      ackedUntil: iso(now + HOUR),
      attempts: [{ id: 'a1' }],
    });
  });

  it('leaves a resolved one to expire', async () => {
    const table = new MemoryTable();
    await table.transact([
      incidents.put(id, recordedIncident({ status: 'resolved' }), undefined, { expiresAt: now + HOUR }),
    ]);
    await ackIncident(table, id, HOUR, actor);
    expect((await incidents.get(table, id))?.expiresAt).toBe(now + HOUR);
    expect(await table.due('incident', now)).toEqual([]);
  });
});

describe('pausing', () => {
  it('keeps the pauses of people who pause at the same moment', async () => {
    const table = new MemoryTable();
    await Promise.all(['a', 'b', 'c'].map((namespace) => addPauses(table, [{ namespace, at: iso(now) }], now)));
    expect((await pausesInForce(table, now)).map(({ namespace }) => namespace).sort()).toEqual(['a', 'b', 'c']);
  });

  const leased = (namespace: string, name: string, until: number) =>
    recordedWorkload(namespace, name, { lease: { holder: 'worker', until: iso(until) } });

  it('waits for an action that was claimed just before', async () => {
    const table = new MemoryTable();
    await record(table, leased('a', 'busy', now + MINUTE));
    const looks = vi.spyOn(table, 'get');
    let returned = false;
    const waiting = awaitClaimedActions(table, [{}], () => now, MINUTE).finally(() => (returned = true));
    await vi.waitUntil(() => looks.mock.calls.length > 0, 20_000);
    expect(returned).toBe(false);
    await record(table, recordedWorkload('a', 'busy'));
    expect(await waiting).toEqual([]);
  });

  it('names what is still under way in its scope when patience runs out', async () => {
    const table = new MemoryTable();
    await record(
      table,
      leased('a', 'busy', now + MINUTE),
      leased('a', 'dead', now - 1),
      leased('b', 'elsewhere', now + MINUTE),
    );
    const busy = await awaitClaimedActions(table, [{ namespace: 'a' }], () => now, 0);
    expect(busy.map(({ scope }) => scope.name)).toEqual(['busy']);
  });
});

describe('the report', () => {
  const after = (minutes: number) => iso(Date.parse(OPENED) + minutes * MINUTE);

  it('rates only the actions that were judged', () => {
    const states = ['helped', 'failed', 'failed', 'failed', 'moot', 'verifying'] as const;
    const attempts = [...states.map((state) => recordedAttempt({ state })), recordedAttempt({ action: 'notify' })];
    const figures = { taken: 6, helped: 1, failed: 3, helpRate: 0.25 };
    expect(statisticsOf([recordedIncident({ attempts })]).total.actions).toEqual({
      ...figures,
      byAction: { 'delete-pod': figures },
    });
  });

  it('counts an action under the cause that it was taken for', () => {
    const { rows } = statisticsOf([recordedIncident({ cause: 'out-of-memory', attempts: [recordedAttempt()] })]);
    expect(rows.map(({ cause, incidents, actions }) => [cause, incidents.total, actions.taken])).toEqual([
      ['app-error', 0, 1],
      ['out-of-memory', 1, 0],
    ]);
  });

  it('times recovery from the start of the trouble, and only where pods ran again', () => {
    const { total } = statisticsOf([
      recordedIncident({ resolution: 'recovered', troubleSince: after(-1), resolvedAt: after(1) }),
      recordedIncident({ resolution: 'superseded', resolvedAt: after(4) }),
      recordedIncident({ resolution: 'contained', resolvedAt: after(90) }),
      recordedIncident(),
    ]);
    expect(total.secondsToRecover).toEqual({ count: 2, median: 180, longest: 240 });
  });

  it('adds up what was freed in the period and not undone', () => {
    const freeing = (fields: object) =>
      recordedAttempt({ startedAt: after(9), freed: { cpuMillis: 250, memoryBytes: 100 }, ...fields });
    const attempts = [freeing({}), freeing({}), freeing({ undoneAt: after(10) }), freeing({ startedAt: OPENED })];
    expect(statisticsOf([recordedIncident({ attempts })], Date.parse(after(5))).total.freed).toEqual({
      cpuMillis: 500,
      memoryBytes: 200,
    });
  });
});

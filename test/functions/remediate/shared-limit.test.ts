import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { SharedRequestLimit } from '../../../functions/remediate/shared-limit.ts';
import { LocalRequestLimit } from '../../../shared/engine/pace/request-spacing.ts';
import type { RequestLimit } from '../../../shared/model/request-limit.ts';
import { MemoryTable } from '../../support/memory-table.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pause = (duration: number) => new Promise((resolve) => setTimeout(resolve, Math.ceil(duration)));
const sharing = (table: MemoryTable, perSecond: number, cluster = 'prod') =>
  new SharedRequestLimit({ table, cluster, perSecond, clock: Date.now, pause });

/** When each of so many requests for each limit went, from the start. */
async function timesOf(limits: RequestLimit[], each: number) {
  const start = Date.now();
  const sent = limits.flatMap((limit) =>
    Array.from({ length: each }, () => limit.wait().then(() => Date.now() - start)),
  );
  await vi.runAllTimersAsync();
  return Promise.all(sent);
}

const busiestSecond = (times: number[]) =>
  Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + 999).length));

describe.each([5, 50, 250])('a cap of %i', (cap) => {
  it('holds in every second for one process, which still gets most of it', async () => {
    const times = await timesOf([new LocalRequestLimit(cap, Date.now, pause)], 4 * cap);
    expect(busiestSecond(times)).toBeLessThanOrEqual(cap);
    expect(Math.max(...times)).toBeLessThan(4500);
  });

  it('holds for all calls of a function together', async () => {
    const table = new MemoryTable();
    const times = await timesOf(
      [1, 2, 3, 4].map(() => sharing(table, cap)),
      2 * cap,
    );
    expect(busiestSecond(times)).toBeLessThanOrEqual(cap);
    expect(Math.max(...times)).toBeLessThan(10_000);
  });
});

it('makes reads pay for the writes, which do not wait', async () => {
  for (const limit of [new LocalRequestLimit(5, Date.now, pause), sharing(new MemoryTable(), 5)]) {
    for (let write = 0; write < 10; write++) limit.count();
    expect(await timesOf([limit], 1)).toEqual([2000]);
  }
});

it('turns ordinary work away first, then what is down, and nothing of another cluster', async () => {
  const table = new MemoryTable();
  const admitted = async (urgency, cluster?: string) =>
    (await sharing(table, 5, cluster).admit(urgency, async () => true)) ?? false;
  const inTurn = async (...urgencies: string[]) => {
    const answers = [];
    for (const urgency of urgencies) answers.push(await admitted(urgency));
    return answers;
  };
  // Each takes two seconds of turns.
  expect(await inTurn('ordinary', 'ordinary', 'ordinary', 'down', 'down', 'acting')).toEqual([
    true,
    true,
    false,
    true,
    false,
    true,
  ]);
  expect(await admitted('ordinary', 'dev')).toBe(true);
});

import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { WorkQueue } from '../../../cli/run/work-queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function queueOf(concurrency: number, fails: (item: string) => boolean = () => false) {
  const started: string[] = [];
  const stop = new AbortController();
  const work = async (item: string) => {
    started.push(item);
    await new Promise((resolve) => setTimeout(resolve, 100));
    if (fails(item)) throw new Error(item);
  };
  return { started, stop, queue: new WorkQueue({ concurrency, signal: stop.signal, work, onError: () => {} }) };
}

it('runs a key once more for all that came in while it ran, and never twice at once', async () => {
  const { queue, started } = queueOf(4);
  for (const item of ['a1', 'a2', 'a3']) queue.add('a', item);
  expect(started).toEqual(['a1']);
  await vi.advanceTimersByTimeAsync(1000);
  expect([started, queue.has('a')]).toEqual([['a1', 'a3'], false]);
});

it('retries a failure less and less often, without holding up the others', async () => {
  const { queue, started } = queueOf(1, (item) => item === 'bad');
  queue.add('bad', 'bad');
  queue.add('good', 'good');
  await vi.advanceTimersByTimeAsync(150);
  queue.add('bad', 'bad');
  await vi.advanceTimersByTimeAsync(100);
  expect(started).toEqual(['bad', 'good']);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(started.length).toBeGreaterThan(5);
  expect(started.length).toBeLessThan(12);
});

it('starts nothing new once it is stopped', async () => {
  const { queue, started, stop } = queueOf(1);
  for (const item of ['a', 'b']) queue.add(item, item);
  stop.abort();
  await Promise.all([queue.drained(), vi.advanceTimersByTimeAsync(1000)]);
  expect(started).toEqual(['a']);
});

it('lets news and routine work take turns, and runs a key that is in both lanes once', async () => {
  const ran: string[] = [];
  const work = async (key: string) => void ran.push(key);
  const queue = new WorkQueue({ concurrency: 1, signal: new AbortController().signal, work, onError() {} });
  for (const key of ['r1', 'r2', 'r3', 'r4', 'both']) queue.add(key, key, 'routine');
  for (const key of ['both', 'n1', 'n2', 'n3', 'n4']) queue.add(key, key);
  while (queue.has('n4')) await queue.drained();
  expect(ran).toEqual(['r1', 'both', 'r2', 'n1', 'r3', 'n2', 'r4', 'n3', 'n4']);
});

it('takes a step that is due first, then what is down, and still gives the rest a turn', async () => {
  const { queue, started } = queueOf(1);
  for (const item of ['first', 'ordinary']) queue.add(item, item);
  for (let index = 0; index < 12; index++) queue.add(`down-${index}`, 'down', 'down');
  queue.add('acting', 'acting', 'acting');
  await vi.advanceTimersByTimeAsync(1050);
  expect(started).toEqual(['first', 'acting', ...Array(7).fill('down'), 'ordinary', 'down']);
});

import { expect, it, onTestFinished, vi } from 'vitest';
import { collectAsObjectsPass } from '../../exporter/garbage.ts';

it('collects once for each 10,000 objects, and never while none pass', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let seen = 0;
  const collectedAt: number[] = [];
  collectAsObjectsPass(
    () => seen,
    () => collectedAt.push(seen),
  );
  for (seen of [0, 9999, 12_000, 21_000, 22_000]) vi.advanceTimersByTime(60_000);
  expect(collectedAt).toEqual([12_000, 22_000]);
});

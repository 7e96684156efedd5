import { afterEach, expect, it, vi } from 'vitest';
import { backOffDelay, jitteredDelay } from '../../../shared/model/back-off.ts';

const BACK_OFF = { first: 10, longest: 50 };
afterEach(() => vi.restoreAllMocks());

it('doubles up to its cap, however many failures there are', () => {
  expect([1, 2, 3, 4, 5000].map((failures) => backOffDelay(failures, BACK_OFF))).toEqual([10, 20, 40, 50, 50]);
});

it('jitters between half of the wait and all of it', () => {
  vi.spyOn(Math, 'random').mockReturnValueOnce(0).mockReturnValueOnce(1);
  expect([jitteredDelay(3, BACK_OFF), jitteredDelay(3, BACK_OFF)]).toEqual([20, 40]);
});

import { expect } from 'vitest';

/** Four times the input is four times the work if that is linear, and sixteen times if it is quadratic. */
const MOST_GROWTH = 9;
/** In microseconds. Less work than this cannot be told from noise. */
const LEAST_WORK = 2000;
const TRIES = 5;

function cpuTimeOf(work: () => unknown): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

/**
 * `prepare` makes an input of a size, and returns the work to do on it. A regular expression's steps cannot be counted,
 * so this compares CPU time, which neither a slow machine nor a busy one changes in proportion. A garbage collection
 * can spoil one try, and no luck makes quadratic work pass.
 */
export function expectLinear(size: number, prepare: (size: number) => () => unknown) {
  const [small, large] = [prepare(size), prepare(4 * size)];
  let [leastSmall, leastLarge] = [cpuTimeOf(small), Infinity];
  const growth = () => leastLarge / Math.max(leastSmall, LEAST_WORK);
  for (let tries = 0; tries < TRIES && growth() >= MOST_GROWTH; tries++) {
    leastSmall = Math.min(leastSmall, cpuTimeOf(small));
    leastLarge = Math.min(leastLarge, cpuTimeOf(large));
  }
  expect(growth(), 'the work for 4n, over that for n').toBeLessThan(MOST_GROWTH);
}

import { expect, it } from 'vitest';
import { expectLinear } from './linear.ts';

it('tells a quadratic pattern from a linear one', () => {
  const matching = (pattern: RegExp) => (size: number) => () => pattern.test(' '.repeat(size));
  expectLinear(3000, matching(/^\s+x/));
  expect(() => expectLinear(3000, matching(/\s+x/))).toThrow('the work for 4n');
});

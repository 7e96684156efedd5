import { expect, it } from 'vitest';
import { parseQuantity } from '../../../shared/model/kubernetes/quantity.ts';

it.each([
  ['250m', 0.25],
  ['2', 2],
  ['0', 0],
  ['1.5Gi', 1_610_612_736],
  ['128Mi', 134_217_728],
  ['129M', 129_000_000],
  ['129e6', 129_000_000],
  ['1E3', 1000],
  ['1E', 1e18],
  ['1Pi', 2 ** 50],
  ['5k', 5000],
])('reads %s as %d', (text, amount) => {
  expect(parseQuantity(text)).toBe(amount);
});

it.each([undefined, '', 'Mi', '1.2.3', '5GB', '5mi', '-1', '1constructor'])('finds no quantity in %j', (text) => {
  expect(parseQuantity(text)).toBeUndefined();
});

import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { HOLD_CODES } from '../../../shared/model/hold.ts';

const firstCells = (page: string) =>
  [...readFileSync(`docs/${page}`, 'utf8').matchAll(/^\| (`[^|]*`) \|/gm)].flatMap(([, cell]) =>
    cell!.replaceAll('`', '').split(', '),
  );

it('explains every reason code, and no other', () => {
  expect([...new Set(firstCells('guards.md'))].sort()).toEqual([...HOLD_CODES].sort());
});

it('describes every action, and no other', () => {
  expect([...new Set(firstCells('actions.md'))].sort()).toEqual([...ACTIONS].sort());
});

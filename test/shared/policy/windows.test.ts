import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { iso, MINUTE } from '../../../shared/model/time.ts';
import { inWindow, nextOpening } from '../../../shared/policy/in-window.ts';
import { onePolicy } from '../../support/policies.ts';

const windows = (...typed: object[]) => onePolicy({ windows: typed }).windows;
const office = windows({ days: 'mon-fri', from: '09:00', to: '17:00', timeZone: 'Europe/Berlin' });
const fridayNight = windows({ days: 'Friday', from: '22:00', to: '6:00', timeZone: 'America/New_York' });

describe('time windows', () => {
  it('read days, ranges that wrap, and whole days', () => {
    expect(windows({ days: ['fri-mon', 'wed', 'sun'], timeZone: 'UTC' })).toEqual([
      { days: [0, 1, 3, 5, 6], from: 0, to: 1440, timeZone: 'UTC' },
    ]);
  });

  it.each([
    ['2026-01-05T07:59:59Z', false],
    ['2026-01-05T08:00:00Z', true],
    ['2026-01-05T15:59:59Z', true],
    ['2026-01-05T16:00:00Z', false],
    ['2026-01-03T12:00:00Z', false],
    ['2026-07-06T07:00:00Z', true],
    ['2026-07-06T15:00:00Z', false],
  ])('follow the wall clock in winter and summer: %s', (at, expected) => {
    expect(inWindow(office, Date.parse(at))).toBe(expected);
  });

  it.each([
    ['2026-01-02T03:00:00-05:00', false],
    ['2026-01-02T22:00:00-05:00', true],
    ['2026-01-03T00:00:00-05:00', true],
    ['2026-01-03T05:59:00-05:00', true],
    ['2026-01-03T06:00:00-05:00', false],
    ['2026-01-03T23:00:00-05:00', false],
  ])('belong to the day on which they start: %s', (at, expected) => {
    expect(inWindow(fridayNight, Date.parse(at))).toBe(expected);
  });

  it('are ORed, and none means always', () => {
    expect(inWindow([...office, ...fridayNight], Date.parse('2026-01-03T04:00:00Z'))).toBe(true);
    expect(inWindow([], 0)).toBe(true);
  });
});

describe('the next opening', () => {
  const sunday = (from: string, to: string) => windows({ days: 'sun', from, to, timeZone: 'Europe/Berlin' });

  it.each([
    ['over a weekend in which the clocks change', office, '2026-03-30T07:00:00.000Z'],
    ['when its start is skipped', sunday('02:20', '04:00'), '2026-03-29T01:00:00.000Z'],
    ['when all of it is skipped', sunday('02:10', '02:20'), '2026-04-05T00:10:00.000Z'],
  ])('%s', (_, open, expected) => {
    expect(iso(nextOpening(open, Date.parse('2026-03-27T17:00:30Z')))).toBe(expected);
  });

  it('is open, and the minute before it is not', () => {
    const zones = fc.constantFrom('UTC', 'Asia/Kathmandu', 'Australia/Lord_Howe');
    fc.assert(
      fc.property(fc.nat(1438), zones, fc.nat(500_000), (from, timeZone, minutes) => {
        const open = [{ days: [0, 2, 4], from, to: from + 1, timeZone }];
        const now = Date.UTC(2026, 0) + minutes * MINUTE;
        const at = nextOpening(open, now);
        expect([at >= now, inWindow(open, at), inWindow(open, at - MINUTE)]).toEqual([true, true, false]);
      }),
      { seed: 6, numRuns: 40 },
    );
  });
});

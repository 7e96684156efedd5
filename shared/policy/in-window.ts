import type { TimeWindow } from '../model/policy.ts';
import { DAY, MINUTE } from '../model/time.ts';

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
const formats = new Map<string, Intl.DateTimeFormat>();

function wallClock(timeZone: string, instant: number): { day: number; minute: number } {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('en-US', {
      timeZone,
      weekday: 'short',
      hour: 'numeric',
      minute: 'numeric',
      hourCycle: 'h23',
    });
  formats.set(timeZone, format);
  const parts = format.formatToParts(instant);
  const part = (wanted: string): string => parts.find(({ type }) => type === wanted)?.value ?? '';
  return { day: WEEKDAYS.indexOf(part('weekday')), minute: Number(part('hour')) * 60 + Number(part('minute')) };
}

function isOpen({ days, from, to, timeZone }: TimeWindow, instant: number): boolean {
  const { day, minute } = wallClock(timeZone, instant);
  if (from < to) return days.includes(day) && minute >= from && minute < to;
  return (days.includes(day) && minute >= from) || (days.includes((day + 6) % 7) && minute < to);
}

/** With no windows, any time will do. */
export const inWindow = (windows: readonly TimeWindow[], now: number): boolean =>
  windows.length === 0 || windows.some((window) => isOpen(window, now));

/** The first instant from `now` on that lies in a window. */
export function nextOpening(windows: readonly TimeWindow[], now: number): number {
  if (inWindow(windows, now)) return now;
  // Offsets and their changes fall on quarter hours, so a window opens on one, or as far past one as its `from` is.
  const offsets = [...new Set([0, ...windows.map(({ from }) => from % 15)])].sort((a, b) => a - b);
  const quarter = 15 * MINUTE;
  // Two weeks, as a short window may fall in the hour that summer time skips.
  const limit = now + 15 * DAY;
  for (let start = now - (now % quarter); start < limit; start += quarter) {
    const opening = offsets.map((offset) => start + offset * MINUTE).find((at) => at > now && inWindow(windows, at));
    if (opening !== undefined) return opening;
  }
  return limit;
}

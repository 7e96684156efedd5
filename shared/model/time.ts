// In code, instants and durations are milliseconds. Stored or printed, instants are ISO 8601 in UTC.
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export type Clock = () => number;

export const iso = (instant: number): string => new Date(instant).toISOString();

/** The instant in a timestamp, if it holds one. */
export function instantOf(timestamp: string | undefined): number | undefined {
  const instant = Date.parse(timestamp ?? '');
  return Number.isNaN(instant) ? undefined : instant;
}

const UNITS = [
  ['d', DAY],
  ['h', HOUR],
  ['m', MINUTE],
  ['s', SECOND],
] as const;

/** The two largest units, as in `1h30m`. */
export function formatDuration(duration: number): string {
  let rest = Math.max(0, duration);
  const parts = UNITS.map(([unit, size]) => {
    const amount = Math.floor(rest / size);
    rest -= amount * size;
    return amount > 0 ? `${amount}${unit}` : '';
  });
  const first = parts.findIndex((part) => part !== '');
  return first < 0 ? '0s' : parts.slice(first, first + 2).join('');
}

/** Later than any wake time. */
export const EVER = Number.MAX_SAFE_INTEGER;

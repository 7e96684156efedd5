import type { IncidentRecord } from '../../model/incident.ts';
import { instantOf, SECOND } from '../../model/time.ts';

export interface Spread {
  readonly count: number;
  readonly median: number;
  readonly longest: number;
}

/** From the start of the trouble until it was resolved, or until `now`. */
export const secondsStuck = ({ openedAt, troubleSince = openedAt, resolvedAt }: IncidentRecord, now = 0): number =>
  Math.max(0, (instantOf(resolvedAt) ?? now) - Date.parse(troubleSince)) / SECOND;

export function spreadOf(seconds: readonly number[]): Spread | null {
  const sorted = seconds.toSorted((a, b) => a - b);
  const [lower, upper, longest] = [
    sorted[Math.floor((sorted.length - 1) / 2)],
    sorted[Math.floor(sorted.length / 2)],
    sorted.at(-1),
  ];
  if (lower === undefined || upper === undefined || longest === undefined) return null;
  return { count: sorted.length, median: Math.round((lower + upper) / 2), longest: Math.round(longest) };
}

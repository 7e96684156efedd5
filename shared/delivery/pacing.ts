// How much people are sent. With these figures ten minutes of any flood give a destination at most 28 messages:
// 12 at once, 10 more as the allowance comes back, and 6 digests.
import { backOffDelay } from '../model/back-off.ts';
import { HOUR, MINUTE, SECOND } from '../model/time.ts';
import type { DestinationState } from './delivery-records.ts';

/** Single messages: so many at once, and then one for each REFILL. */
const BURST = 12;
const REFILL = MINUTE;

/** Slack takes about one message a second in a channel. */
export const BETWEEN_MESSAGES = SECOND;

/** The least time between digests doubles from one to the next, and starts over after a calm. */
const DIGEST_GAP = { first: 15 * SECOND, longest: 5 * MINUTE, storm: 2 * MINUTE, calm: 10 * MINUTE };

/** A digest waits for a lull, so that it is complete, but not for ever. */
const GATHERING = {
  flood: { lull: 5 * SECOND, longest: 15 * SECOND },
  storm: { lull: 15 * SECOND, longest: MINUTE },
};

export const allowance = ({ spentUntil }: DestinationState, now: number): number =>
  Math.max(0, BURST - Math.ceil(Math.max(0, spentUntil - now) / REFILL));

/** When the allowance next grows, if it is not full. */
export function nextRefill({ spentUntil }: DestinationState, now: number): number | undefined {
  return spentUntil > now ? now + ((spentUntil - now) % REFILL || REFILL) : undefined;
}

export const afterSingle = (state: DestinationState, now: number): DestinationState => ({
  ...state,
  spentUntil: Math.max(state.spentUntil, now) + REFILL,
});

export function afterDigest(state: DestinationState, now: number): DestinationState {
  const last = state.lastDigest;
  const gap = last && now - last.at < DIGEST_GAP.calm ? Math.min(2 * last.gap, DIGEST_GAP.longest) : DIGEST_GAP.first;
  return { ...state, lastDigest: { at: now, gap } };
}

export function digestDueAt({ lastDigest }: DestinationState, queuedAt: readonly number[], storm: boolean): number {
  const { lull, longest } = storm ? GATHERING.storm : GATHERING.flood;
  const oldest = queuedAt.reduce((a, b) => Math.min(a, b));
  const newest = queuedAt.reduce((a, b) => Math.max(a, b));
  const gathered = Math.min(newest + lull, oldest + longest);
  if (!lastDigest) return gathered;
  return Math.max(gathered, lastDigest.at + Math.max(lastDigest.gap, storm ? DIGEST_GAP.storm : 0));
}

/** Capped low, so that notices follow soon after the destination is back. `retryAfter` is the destination's wish. */
export function afterFailure(failures: number, retryAfter = 0): number {
  return Math.max(backOffDelay(failures, { first: SECOND, longest: 20 * SECOND }), Math.min(retryAfter, HOUR));
}

/** A message that is refused as such is tried again for an hour, since a refusal has been known to pass. */
export const MAX_REFUSALS = 9;
export const afterRefusal = (refusals: number): number => backOffDelay(refusals, { first: 15 * SECOND, longest: HOUR });

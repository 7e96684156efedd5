import { instantOf, SECOND } from '../../../model/time.ts';

const NOTICEABLE = 2 * SECOND;

/**
 * How far the server's clock is ahead, given one more reply. Its Date header is cut to the second and was written at some
 * time between `sent` and `received`, so a reply only bounds the skew: a slow one must not read as a wrong clock.
 */
export function estimateSkew(previous: number, date: string | undefined, sent: number, received: number): number {
  const stamped = instantOf(date);
  if (stamped === undefined) return previous;
  const least = stamped - received;
  const most = stamped + SECOND - sent;
  if (previous >= least && previous <= most) return previous;
  return least < NOTICEABLE && most > -NOTICEABLE ? 0 : Math.round((least + most) / 2);
}

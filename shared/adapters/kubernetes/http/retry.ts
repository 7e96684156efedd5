import { setTimeout as sleep } from 'node:timers/promises';
import { jitteredDelay } from '../../../model/back-off.ts';
import { SECOND } from '../../../model/time.ts';
import { OverloadedError } from './failures.ts';

/** Rides out a brief 429 or 5xx. Anything longer is for the caller, which can come back later without blocking. */
export async function patiently<T>(read: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof OverloadedError) || failures > 2 || (error.retryAfter ?? 0) > 2 * SECOND) throw error;
      await sleep((error.retryAfter ?? 0) + jitteredDelay(failures, { first: 200, longest: SECOND }));
    }
  }
}

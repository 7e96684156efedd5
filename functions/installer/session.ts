import { setTimeout as sleep } from 'node:timers/promises';
import type { Installation } from '../../shared/deploy/settings.ts';
import { backOffDelay } from '../../shared/model/back-off.ts';
import { messageOf, UnavailableError } from '../../shared/model/errors.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';
import { MINUTE, SECOND } from '../../shared/model/time.ts';
import { NotAdmittedError, type ObjectApi } from './object-api.ts';

export interface Session {
  readonly api: ObjectApi;
  readonly installation: Installation;
  readonly deadline: number;
  readonly log: Logger;
}

export const PAUSE = SECOND;

/** Left before the deadline for one slow call, so that its failure is what the operator reads. */
export const LAST_CALL = 15 * SECOND;

/** A new access entry or security group rule takes a while to work, and not on every API server at once. */
const PATIENCE = 3 * MINUTE;

/** `work` must be safe to repeat from its start. */
export async function persevere<T>({ deadline, log }: Session, work: () => Promise<T>): Promise<T> {
  const until = Math.min(Date.now() + PATIENCE, deadline - LAST_CALL);
  for (let failures = 1; ; failures++) {
    const pause = backOffDelay(failures, { first: PAUSE, longest: 8 * PAUSE });
    try {
      return await work();
    } catch (error) {
      const passing = error instanceof NotAdmittedError || error instanceof UnavailableError;
      if (!passing || Date.now() + pause >= until) throw error;
      log.warn('trying again', { reason: messageOf(error) });
    }
    await sleep(pause);
  }
}

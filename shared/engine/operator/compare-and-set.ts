import { setTimeout as sleep } from 'node:timers/promises';
import { jitteredDelay } from '../../model/back-off.ts';
import { UnavailableError } from '../../model/errors.ts';
import type { Operation, Table } from '../../model/ports/table.ts';

const TRIES = 12;
const BACK_OFF = { first: 20, longest: 160 };

/** Reads, decides and writes, and starts again whenever the engine or another person wrote in between. */
export async function compareAndSet<T>(
  table: Table,
  what: string,
  decide: () => Promise<{ writes: readonly Operation[]; result: T }>,
): Promise<T> {
  for (let tries = 1; tries <= TRIES; tries++) {
    const { writes, result } = await decide();
    if (writes.length === 0 || (await table.transact(writes))) return result;
    await sleep(jitteredDelay(tries, BACK_OFF));
  }
  throw new UnavailableError(
    `${what} kept changing while podmedic tried to write it, so nothing was stored; try again`,
  );
}

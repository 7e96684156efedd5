import { UnavailableError } from '../model/errors.ts';
import { type Notice, noticeSchema } from '../model/notice.ts';
import type { Table } from '../model/ports/table.ts';
import { notices } from '../model/records.ts';

const BATCH = 25;
const TRIES = 3;

/**
 * Hands stored notices to `send` in order, and deletes each once `send` has returned. A crash in between hands it on
 * again, so receivers drop repeats by id. With `only`, relays just those and saves a read.
 */
export async function relayOutbox(
  table: Table,
  send: (notices: Notice[]) => Promise<void>,
  only?: Notice[],
): Promise<void> {
  const waiting = only ?? (await readOutbox(table));
  for (let start = 0; start < waiting.length; start += BATCH) {
    const batch = waiting.slice(start, start + BATCH);
    await send(batch);
    await remove(table, batch);
  }
}

/** One that a newer podmedic wrote stays where it is, for that podmedic, and holds up no other. */
async function readOutbox(table: Table): Promise<Notice[]> {
  return (await table.list(notices.name)).flatMap(({ data }) => noticeSchema.safeParse(data).data ?? []);
}

async function remove(table: Table, batch: readonly Notice[]): Promise<void> {
  for (let tries = 0; tries < TRIES; tries++) {
    if (await table.transact(batch.map(({ id }) => notices.delete(id)))) return;
  }
  throw new UnavailableError('other writers keep the outbox busy; its notices will be handed on again');
}

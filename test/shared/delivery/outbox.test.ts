import { expect, it } from 'vitest';
import { relayOutbox } from '../../../shared/delivery/outbox.ts';
import type { Notice } from '../../../shared/model/notice.ts';
import { notices } from '../../../shared/model/records.ts';
import { MemoryTable } from '../../support/memory-table.ts';
import { aNotice } from '../../support/notices.ts';

async function outboxOf(count: number) {
  const table = new MemoryTable();
  const stored = Array.from({ length: count }, (_, n) => aNotice('opened', `w${n}`));
  for (const notice of stored.toReversed()) await table.transact([notices.put(notice.id, notice, undefined)]);
  const sent: Notice[] = [];
  const send = async (batch: Notice[]) => void sent.push(...batch);
  return { table, stored, sent, send, left: async () => (await table.list('notice')).map(({ id }) => id) };
}

it('hands notices on in order, and keeps those that it could not', async () => {
  const { table, stored, sent, send, left } = await outboxOf(130);
  const failLater = (batch: Notice[]) => (sent.length < 50 ? send(batch) : Promise.reject(new Error('down')));
  await expect(relayOutbox(table, failLater)).rejects.toThrow('down');
  expect(await left()).toEqual(stored.slice(50).map(({ id }) => id));

  await relayOutbox(table, send);
  expect(sent).toEqual(stored);
  expect(await left()).toEqual([]);
});

it('touches no others when it is told which', async () => {
  const { table, stored, sent, send, left } = await outboxOf(2);
  await relayOutbox(table, send, stored.slice(1));
  expect(sent).toEqual(stored.slice(1));
  expect(await left()).toEqual([stored[0]?.id]);
});

it('passes over, and keeps, a notice that it cannot read', async () => {
  const { table, stored, sent, send, left } = await outboxOf(1);
  await table.transact([{ op: 'put', collection: 'notice', id: 'a', stamp: 's', data: { version: 2 } }]);
  await relayOutbox(table, send);
  expect(sent).toEqual(stored);
  expect(await left()).toEqual(['a']);
});

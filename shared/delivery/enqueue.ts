import { DESTINATION_NAME } from '../model/destination.ts';
import { UnavailableError } from '../model/errors.ts';
import type { Notice } from '../model/notice.ts';
import type { Destination } from '../model/ports/destination.ts';
import type { Operation, Table } from '../model/ports/table.ts';
import type { Logger } from '../model/ports/telemetry.ts';
import type { Clock } from '../model/time.ts';
import { tidy } from '../notices/tidy.ts';
import { type Entry, putEntry, QUEUE_RETENTION, queuePrefix, receiptId, receipts } from './delivery-records.ts';
import { isFirstNewsFor, route } from './routing.ts';

/** As long as its entries can wait, and longer than EventBridge and SQS go on repeating an event. */
const RECEIPT_RETENTION = QUEUE_RETENTION;
const WRITES_AT_ONCE = 100;
const TRIES = 3;

interface Context {
  readonly table: Table;
  readonly destinations: readonly Destination[];
  readonly clock: Clock;
  readonly log: Logger;
}

/** The writes that queue one notice. They succeed only once, since the first is its receipt. */
type Consignment = readonly [receipt: Operation, ...entries: Operation[]];

/** Puts each notice on the queues of all its destinations at once, and only the first time that it comes. */
export async function enqueue(context: Context, notices: readonly Notice[]): Promise<void> {
  const { table } = context;
  const distinct = [...new Map(notices.map((notice) => [notice.id, notice])).values()];
  // In a flood the table is busy, and a write for each notice would keep the last one waiting.
  for (const load of packed(distinct.flatMap((notice) => consignmentOf(context, notice)))) {
    if (load.length > 1 && (await table.transact(load.flat()))) continue;
    for (const consignment of load) await storeUnlessSeen(table, consignment);
  }
}

function consignmentOf({ destinations, clock, log }: Context, notice: Notice): Consignment[] {
  const { to, unknown } = route(notice, destinations);
  if (unknown.length > 0) {
    // What is not even a name may be a pasted webhook URL.
    const names = unknown.slice(0, 5).map((name) => (DESTINATION_NAME.test(name) ? name : '(not a name)'));
    log.warn('a policy or namespace names a destination that is not configured', {
      notice: notice.id,
      unknown: names.join(', '),
      configured: destinations.flatMap(({ takes, name }) => (takes === 'all' ? [] : name)).join(', '),
    });
  }

  const now = clock();
  const entry = { version: 1, notice: tidy(notice), queuedAt: now, failures: 0, refusals: 0 } as const;
  const entries = to.flatMap((destination) => {
    const task = taskFor(notice, destination);
    return task ? [putEntry(queuePrefix(destination.name) + notice.id, { ...entry, task })] : [];
  });
  // One that goes to a hundred destinations needs a second write, and so a second receipt.
  return [entries.slice(0, WRITES_AT_ONCE - 1), entries.slice(WRITES_AT_ONCE - 1)].flatMap(
    (part, index): Consignment[] => {
      const id = receiptId(notice.id) + (index === 0 ? '' : '/rest');
      return part.length > 0
        ? [[receipts.put(id, { version: 1 }, undefined, { expiresAt: now + RECEIPT_RETENTION }), ...part]]
        : [];
    },
  );
}

function packed(consignments: readonly Consignment[]): Consignment[][] {
  const loads: Consignment[][] = [];
  for (const consignment of consignments) {
    const last = loads.at(-1);
    if (last && last.flat().length + consignment.length <= WRITES_AT_ONCE) last.push(consignment);
    else loads.push([consignment]);
  }
  return loads;
}

async function storeUnlessSeen(table: Table, consignment: Consignment): Promise<void> {
  const [{ collection, id }] = consignment;
  for (let tries = 0; tries < TRIES; tries++) {
    if ((await table.transact(consignment)) || (await table.get({ collection, id }))) return;
  }
  throw new UnavailableError('a notice could not be queued, because other writers got in the way');
}

function taskFor(notice: Notice, destination: Destination): Entry['task'] | undefined {
  const { audience, threadsIn } = destination;
  if (!('incident' in notice)) return audience === 'pager' ? undefined : 'announce';
  if (audience === 'programs' || !notice.quiet || isFirstNewsFor(notice, destination)) return 'announce';
  // An edit alerts nobody, and keeps the first message true.
  return threadsIn === undefined ? undefined : 'edit';
}

// Delivery on a stepped clock, to destinations that record what they are sent.
import { deliver } from '../../../shared/delivery/deliver.ts';
import { enqueue } from '../../../shared/delivery/enqueue.ts';
import type { Notice } from '../../../shared/model/notice.ts';
import type { Destination, Message } from '../../../shared/model/ports/destination.ts';
import type { Table } from '../../../shared/model/ports/table.ts';
import { MemoryTable } from '../../support/memory-table.ts';
import { NOTICE_TIME, recordingLog } from '../../support/notices.ts';

export class Recipient implements Destination {
  audience: Destination['audience'] = 'people';
  takes: Destination['takes'] = 'default';
  threadsIn?: string;
  clock = () => 0;
  /** Runs before each message is taken, and may throw or hang. */
  before: (message: Message) => unknown = () => undefined;
  readonly tries: number[] = [];
  readonly got: (Message & { at: number })[] = [];

  constructor(
    readonly name = 'ops',
    settings: Partial<Recipient> = {},
  ) {
    Object.assign(this, settings);
  }

  async send(message: Message) {
    this.tries.push(this.clock() - NOTICE_TIME);
    await this.before(message);
    this.got.push({ ...message, at: this.clock() - NOTICE_TIME });
    return this.threadsIn === undefined ? undefined : { channel: 'C1', ts: `ts${this.got.length}` };
  }

  /** As in "opened web", "edit resolved web" or "digest of 40". */
  get summary(): string[] {
    return this.got.map((message) => {
      if (message.kind === 'digest') return `digest of ${message.notices.length}`;
      const about = 'incident' in message.notice ? ` ${message.notice.incident.id.slice('inc-'.length)}` : '';
      return `${message.kind === 'edit' ? 'edit ' : ''}${message.notice.type}${about}`;
    });
  }

  /** Every notice that it was told of, alone or in a digest. */
  get notices(): Notice[] {
    return this.got.flatMap((one) => (one.kind === 'digest' ? one.notices : one.kind === 'notice' ? one.notice : []));
  }
}

export function postOffice(...destinations: Recipient[]) {
  let now = NOTICE_TIME;
  const clock = () => now;
  for (const destination of destinations) destination.clock = clock;
  const context = { table: new MemoryTable() as Table, clock, log: recordingLog(), destinations };
  return {
    context,
    async post(...notices: Notice[]) {
      await enqueue(context, notices);
    },
    skip(duration: number) {
      now += duration;
    },
    /** Calls `deliver` now, and then only at the times that it asks for. */
    async run(duration: number) {
      const end = now + duration;
      while (now <= end) {
        const times = await Promise.all(destinations.map((destination) => deliver(context, destination)));
        const next = Math.min(...times.map((time) => time ?? Infinity));
        if (next <= now) throw new Error('deliver asked to be called again at once');
        now = next;
      }
      now = end;
    },
  };
}

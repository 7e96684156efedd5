// Turns a parcel into a message, and its outcome into the writes that record it.
import pLimit from 'p-limit';
import type { IncidentNotice } from '../model/notice.ts';
import type { DeliveryError, Destination, Message, Posted } from '../model/ports/destination.ts';
import type { Operation, Table } from '../model/ports/table.ts';
import {
  putEntry,
  putThread,
  queue,
  type Queued,
  readLeniently,
  type Thread,
  threadId,
  threads,
} from './delivery-records.ts';
import { afterRefusal, MAX_REFUSALS } from './pacing.ts';
import type { Parcel } from './plan.ts';

const PARALLEL_READS = 25;

/** What the destination already knows of an incident. */
interface Told {
  readonly thread?: Thread;
  /** The incident's first message, unless the destination has since been pointed at another channel. */
  readonly first?: Posted;
}

export class Shipment {
  private constructor(
    private readonly destination: Destination,
    readonly kind: Parcel['kind'],
    readonly entries: readonly Queued[],
    private readonly told: ReadonlyMap<string, Told>,
  ) {}

  static async prepare(table: Table, destination: Destination, parcel: Parcel): Promise<Shipment> {
    const entries = parcel.kind === 'single' ? [parcel.entry] : parcel.entries;
    const ids = destination.audience === 'programs' ? [] : [...new Set(noticesOf(entries).map(incidentIdOf))];
    const told = await pLimit(PARALLEL_READS).map(ids, async (id): Promise<[string, Told]> => {
      const thread = (await readLeniently(table, threads, threadId(destination.name, id)))?.data;
      const first = thread?.first?.threadsIn === destination.threadsIn ? thread?.first : undefined;
      return [id, { thread, first: first && { channel: first.channel, ts: first.ts } }];
    });
    return new Shipment(destination, parcel.kind, entries, new Map(told));
  }

  /** Undefined where there is nothing to edit. */
  get message(): Message | undefined {
    const notice = this.entries.at(-1)?.data.notice;
    if (!notice) return undefined;
    if (!('incident' in notice)) return { kind: 'notice', notice, late: false };
    if (this.kind === 'digest' && this.entries.length > 1) return { kind: 'digest', notices: noticesOf(this.entries) };

    const { thread, first } = this.told.get(notice.incident.id) ?? {};
    const late = thread !== undefined && thread.newest > notice.id;
    if (this.kind !== 'edit') return { kind: 'notice', notice, late, replyTo: first, isRaised: thread?.isRaised };
    return first && !late ? { kind: 'edit', notice, target: first } : undefined;
  }

  /** Takes the entries off the queue. An announcement that has outdated a first message stays, as an edit. */
  delivered(posted: Posted | undefined, now: number): Operation[] {
    const newest = new Map(noticesOf(this.entries).map((notice) => [notice.incident.id, notice]));
    return this.entries.flatMap((entry) => {
      const { notice } = entry.data;
      const remove = queue.delete(entry.id);
      if (!('incident' in notice) || newest.get(notice.incident.id) !== notice) return [remove];
      const told = this.told.get(notice.incident.id);
      if (!told || (told.thread && told.thread.newest > notice.id)) return [remove];
      if (this.kind === 'edit' && !told.first) return [remove];

      const { name, threadsIn } = this.destination;
      const startsThread = !told.first && this.entries.length === 1 && posted && threadsIn !== undefined;
      const first = startsThread ? { ...posted, threadsIn } : told.thread?.first;
      const thread = { version: 1, newest: notice.id, isRaised: notice.incident.status !== 'resolved', first } as const;
      return [
        putThread(threadId(name, notice.incident.id), thread, now),
        told.first && this.kind !== 'edit'
          ? putEntry(entry.id, { ...entry.data, task: 'edit', failures: 0, refusals: 0 })
          : remove,
      ];
    });
  }

  /** Also says which notices are given up on. */
  failed({ fault, retryAfter }: DeliveryError, now: number): { writes: Operation[]; dropped: string[] } {
    if (fault === 'destination') {
      // Neither a rate limit nor a digest points at any one notice.
      const suspects = retryAfter === undefined && this.kind !== 'digest' ? this.entries.slice(0, 1) : [];
      const writes = suspects.map((one) => putEntry(one.id, { ...one.data, failures: one.data.failures + 1 }));
      return { writes, dropped: [] };
    }
    // A first message that was deleted, or is too old to edit, will not come back. Its news is in the thread.
    if (this.kind === 'edit') return { writes: this.entries.map(({ id }) => queue.delete(id)), dropped: [] };

    const isLastTry = ({ data }: Queued): boolean => data.refusals + 1 >= MAX_REFUSALS;
    const writes = this.entries.map((entry) => {
      if (isLastTry(entry)) return queue.delete(entry.id);
      const refusals = entry.data.refusals + 1;
      return putEntry(entry.id, { ...entry.data, refusals, retryAt: now + afterRefusal(refusals) });
    });
    return { writes, dropped: this.entries.filter(isLastTry).map(({ data }) => data.notice.id) };
  }
}

const noticesOf = (entries: readonly Queued[]): IncidentNotice[] =>
  entries.flatMap(({ data: { notice } }) => ('incident' in notice ? notice : []));

const incidentIdOf = ({ incident }: IncidentNotice): string => incident.id;

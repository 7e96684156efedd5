import { UnavailableError } from '../model/errors.ts';
import { SEND_TIMEOUT } from '../model/ports/destination.ts';
import type { Operation, Table } from '../model/ports/table.ts';
import { type Clock, SECOND } from '../model/time.ts';
import { type DestinationState, FRESH_STATE, readLeniently, states } from './delivery-records.ts';

const LEASE = SEND_TIMEOUT + 15 * SECOND;
/** A transaction holds 100, and the state is one of them. */
const WRITES_AT_ONCE = 99;
const TRIES = 3;

/**
 * A destination's state, and the right to send to it. Every write is conditional on the state being as it was read,
 * so a worker that planned on a queue which another has since served cannot take the lease.
 */
export class Lease {
  private constructor(
    private readonly table: Table,
    private readonly name: string,
    private readonly clock: Clock,
    private stored: { stamp: string; data?: DestinationState } | undefined,
  ) {}

  static async read(table: Table, name: string, clock: Clock): Promise<Lease> {
    return new Lease(table, name, clock, await readLeniently(table, states, name));
  }

  get state(): DestinationState {
    return this.stored?.data ?? FRESH_STATE;
  }

  /** False if another worker got there first. */
  take(): Promise<boolean> {
    return this.write(this.held(this.state), []);
  }

  /** Lets nobody look at the queue for a while. It does not matter if this is lost. */
  async rest(until: number): Promise<void> {
    await this.write({ ...this.state, notBefore: until }, []);
  }

  /** Stores what came of a send, and renews the lease or gives it back. */
  async record(state: DestinationState, writes: readonly Operation[], then: 'keep' | 'release'): Promise<void> {
    let start = 0;
    do {
      const part = writes.slice(start, (start += WRITES_AT_ONCE));
      const release = then === 'release' && start >= writes.length;
      await this.insist(release ? { ...state, leasedUntil: undefined } : this.held(state), part);
    } while (start < writes.length);
  }

  private held(state: DestinationState): DestinationState {
    return { ...state, leasedUntil: this.clock() + LEASE };
  }

  /** A message has gone out, and goes out again unless this is stored. */
  private async insist(state: DestinationState, writes: readonly Operation[]): Promise<void> {
    for (let tries = 1; tries <= TRIES; tries++) {
      try {
        if (await this.write(state, writes)) return;
      } catch (error) {
        if (tries === TRIES) throw error;
      }
    }
    throw new UnavailableError(`another worker took over destination ${this.name}; a message may be sent twice`);
  }

  private async write(state: DestinationState, writes: readonly Operation[]): Promise<boolean> {
    const put = states.put(this.name, state, this.stored);
    try {
      if (!(await this.table.transact([put, ...writes]))) return false;
    } catch (error) {
      // It may have taken effect all the same.
      if ((await this.table.get({ collection: states.name, id: this.name }))?.stamp !== put.stamp) throw error;
    }
    this.stored = { stamp: put.stamp, data: state };
    return true;
  }
}

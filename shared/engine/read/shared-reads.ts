// Reads that grow with the number of workloads, such as a whole namespace. Passes share one for a time in proportion
// to its size, so what they cost in a second is the same however large they are. A small one is never shared.
import { type Clock, SECOND } from '../../model/time.ts';
import { ExpiringMap } from './expiring-map.ts';

const MOST_UNSHARED = 20;
const FOR_EACH_ITEM = 30;
const LONGEST = 30 * SECOND;
const MOST_KEPT = 200;

export interface Sized<T> {
  readonly value: T;
  /** How many items were read. */
  readonly size: number;
}

export interface SharedReading<T> extends Sized<T> {
  /** When it began. */
  readonly at: number;
  /** Whether it was begun for another caller, and so may lack what has happened since. */
  readonly isBorrowed: boolean;
}

export const isWorthSharing = (size: number): boolean => size > MOST_UNSHARED;

const lifetimeOf = ({ size }: Sized<unknown>): number => Math.min(LONGEST, size * FOR_EACH_ITEM);

export class SharedReads<T> {
  private readonly recent = new ExpiringMap<SharedReading<T>>(LONGEST, MOST_KEPT);
  private readonly underWay = new Map<string, Promise<SharedReading<T>>>();

  constructor(private readonly clock: Clock) {}

  async get(key: string, read: () => Promise<Sized<T>>, oldest = Infinity): Promise<SharedReading<T>> {
    const now = this.clock();
    const recent = this.recent.get(key, now);
    if (recent && now - recent.at < Math.min(oldest, lifetimeOf(recent))) return { ...recent, isBorrowed: true };

    const underWay = this.underWay.get(key);
    const joined = underWay && (await underWay.catch(() => undefined));
    if (joined && isWorthSharing(joined.size)) return { ...joined, isBorrowed: true };

    const own = this.readAndKeep(key, read);
    this.underWay.set(key, own);
    return own.finally(() => this.underWay.delete(key));
  }

  private async readAndKeep(key: string, read: () => Promise<Sized<T>>): Promise<SharedReading<T>> {
    const at = this.clock();
    const reading = { ...(await read()), at, isBorrowed: false };
    if (isWorthSharing(reading.size)) this.recent.set(key, reading, this.clock());
    return reading;
  }
}

import { jitteredDelay } from '../../shared/model/back-off.ts';
import { SECOND } from '../../shared/model/time.ts';
import type { Urgency } from '../../shared/model/urgency.ts';

const BACK_OFF = { first: SECOND, longest: 30 * SECOND };

/** The urgent lanes go first. The other two take turns, so that neither a line of routine nor a flood of news holds up the other. */
export type Lane = Exclude<Urgency, 'ordinary'> | 'news' | 'routine';

const URGENT: readonly Lane[] = ['acting', 'down'];
/** One turn in so many goes the other way round, so that no flood of urgent work stops the rest. */
const ONE_IN = 10;

interface Entry<T> {
  item: T;
  lane: Lane;
  state: 'queued' | 'running' | 'backing-off';
  /** It was added again while it ran, so that run may have missed the news. */
  again: boolean;
  failures: number;
}

export interface WorkQueueOptions<T> {
  readonly concurrency: number;
  readonly signal: AbortSignal;
  work(item: T): Promise<void>;
  onError(error: unknown, item: T, failures: number): void;
}

/** Runs each key at most once at a time, merges repeats, and retries failures with back-off. */
export class WorkQueue<T> {
  private readonly entries = new Map<string, Entry<T>>();
  private readonly queued: Record<Lane, Set<string>> = {
    acting: new Set(),
    down: new Set(),
    news: new Set(),
    routine: new Set(),
  };
  private ordinary: Lane[] = ['news', 'routine'];
  private turns = 0;
  private readonly running = new Set<Promise<void>>();

  constructor(private readonly options: WorkQueueOptions<T>) {}

  has(key: string): boolean {
    return this.entries.has(key);
  }

  add(key: string, item: T, lane: Lane = 'news'): void {
    const entry = this.entries.get(key);
    if (!entry) {
      this.entries.set(key, { item, lane, state: 'queued', again: false, failures: 0 });
      this.enqueue(key, lane);
      return;
    }
    Object.assign(entry, { item, lane, again: entry.state === 'running' });
    // It keeps its place in its first lane too, and runs at whichever turn comes first.
    if (entry.state === 'queued') this.queued[lane].add(key);
  }

  /** Once `signal` has aborted: waits for what is running. */
  async drained(): Promise<void> {
    await Promise.all(this.running);
  }

  private enqueue(key: string, lane: Lane): void {
    this.queued[lane].add(key);
    this.startNext();
  }

  private takeNext(): string | undefined {
    const order =
      (this.turns + 1) % ONE_IN === 0 ? [...this.ordinary, ...URGENT.toReversed()] : [...URGENT, ...this.ordinary];
    const lane = order.find((name) => this.queued[name].size > 0);
    const [key] = lane ? this.queued[lane] : [];
    if (key === undefined) return undefined;
    this.turns++;
    if (lane === this.ordinary[0]) this.ordinary = this.ordinary.toReversed();
    for (const keys of Object.values(this.queued)) keys.delete(key);
    return key;
  }

  private startNext(): void {
    while (this.running.size < this.options.concurrency && !this.options.signal.aborted) {
      const key = this.takeNext();
      if (key === undefined) return;
      const entry = this.entries.get(key);
      if (!entry) continue;
      const run = this.runOne(key, entry).finally(() => {
        this.running.delete(run);
        this.startNext();
      });
      this.running.add(run);
    }
  }

  private async runOne(key: string, entry: Entry<T>): Promise<void> {
    Object.assign(entry, { state: 'running', again: false });
    try {
      await this.options.work(entry.item);
      Object.assign(entry, { state: 'queued', failures: 0 });
      if (entry.again) this.queued[entry.lane].add(key);
      else this.entries.delete(key);
    } catch (error) {
      Object.assign(entry, { state: 'backing-off', failures: entry.failures + 1 });
      this.options.onError(error, entry.item, entry.failures);
      setTimeout(
        () => {
          this.enqueue(key, entry.lane);
        },
        jitteredDelay(entry.failures, BACK_OFF),
      ).unref();
    }
  }
}

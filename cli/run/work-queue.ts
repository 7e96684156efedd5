import { jitteredDelay } from '../../shared/model/back-off.ts';
import { SECOND } from '../../shared/model/time.ts';

const BACK_OFF = { first: SECOND, longest: 30 * SECOND };

/** The two take turns, so that a long line of routine work does not hold up news, nor a flood of news the routine. */
export type Lane = 'news' | 'routine';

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
  private readonly queued: Record<Lane, Set<string>> = { news: new Set(), routine: new Set() };
  private turn: Lane = 'news';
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
    // It keeps its place in the other lane too, and runs at whichever turn comes first.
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
    const other = this.turn === 'news' ? 'routine' : 'news';
    const [first] = this.queued[this.turn];
    const [second] = this.queued[other];
    if (first !== undefined) this.turn = other;
    const key = first ?? second;
    if (key !== undefined) for (const lane of Object.values(this.queued)) lane.delete(key);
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

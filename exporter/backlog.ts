import type { TroubleReport } from '../shared/adapters/kubernetes/watch/watcher.ts';

/** Reports of trouble are bounded by the objects in trouble. Reports that it has ended would pile up without a limit. */
export const MAX_ENDED = 10_000;

const keyOf = ({ hint }: TroubleReport): string => hint.uid || `${hint.kind}/${hint.namespace}/${hint.name}`;
const isEnd = ({ change }: TroubleReport): boolean => change === 'recovered' || change === 'gone';

/** The reports that wait to be sent: the latest for each object, trouble first, and otherwise in order of arrival. */
export class Backlog {
  readonly #trouble = new Map<string, TroubleReport>();
  readonly #ended = new Map<string, TroubleReport>();
  readonly #sending = new Set<string>();
  #merged = 0;
  #dropped = 0;

  /** Includes what is being sent. */
  get size(): number {
    return this.waiting + this.#sending.size;
  }

  get waiting(): number {
    return this.#trouble.size + this.#ended.size;
  }

  get merged(): number {
    return this.#merged;
  }

  get dropped(): number {
    return this.#dropped;
  }

  add(report: TroubleReport): void {
    const key = keyOf(report);
    const earlier = this.#trouble.get(key) ?? this.#ended.get(key);
    this.#put(key, earlier ? this.#merge(earlier, report) : report);
  }

  /** Each report taken must be given to `settle`. Until then its object's next one waits, so that they stay in order. */
  take(most: number): TroubleReport[] {
    const taken: TroubleReport[] = [];
    for (const reports of [this.#trouble, this.#ended]) {
      for (const [key, report] of reports) {
        if (taken.length >= most) return taken;
        if (this.#sending.has(key)) continue;
        reports.delete(key);
        this.#sending.add(key);
        taken.push(report);
      }
    }
    return taken;
  }

  settle(report: TroubleReport, sendAgain: boolean): void {
    const key = keyOf(report);
    this.#sending.delete(key);
    if (!sendAgain) return;
    const later = this.#trouble.get(key) ?? this.#ended.get(key);
    this.#put(key, later ? this.#merge(report, later) : report);
  }

  #merge(earlier: TroubleReport, later: TroubleReport): TroubleReport {
    this.#merged++;
    return earlier.change === 'troubled' && later.change === 'changed' ? { ...later, change: 'troubled' } : later;
  }

  #put(key: string, report: TroubleReport): void {
    (isEnd(report) ? this.#trouble : this.#ended).delete(key);
    (isEnd(report) ? this.#ended : this.#trouble).set(key, report);
    // An open incident is looked at again in any case, so losing the news of its end only delays it.
    for (const oldest of this.#ended.keys()) {
      if (this.#ended.size <= MAX_ENDED) break;
      this.#ended.delete(oldest);
      this.#dropped++;
    }
  }
}

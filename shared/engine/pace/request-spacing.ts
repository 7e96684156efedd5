import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestLimit } from '../../model/request-limit.ts';
import { type Clock, SECOND } from '../../model/time.ts';

/** A tenth of the cap may go at once, so that a lone pass never waits. The rest is spread over the second. */
export function spacingOf(perSecond: number): { interval: number; burst: number } {
  const burst = Math.max(1, Math.floor(perSecond / 10));
  return { burst, interval: SECOND / (perSecond - burst + 1) };
}

/** The cap for a process that is its cluster's only worker. Requests go in the order in which they ask. */
export class LocalRequestLimit implements RequestLimit {
  private freeAt = -Infinity;

  constructor(
    private readonly perSecond: number,
    private readonly clock: Clock = () => performance.now(),
    private readonly pause: (duration: number) => Promise<unknown> = sleep,
  ) {}

  async wait(): Promise<void> {
    const delay = this.take();
    if (delay > 0) await this.pause(delay);
  }

  count(): void {
    this.take();
  }

  private take(): number {
    const { interval, burst } = spacingOf(this.perSecond);
    const now = this.clock();
    const turn = Math.max(this.freeAt, now - (burst - 1) * interval);
    this.freeAt = turn + interval;
    return turn - now;
  }
}

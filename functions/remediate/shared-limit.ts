// The cap on requests to one cluster, which all calls of the function share. One record says until when the cluster's
// turns are taken. A call reserves them in blocks, so the record is written about ten times a second at most.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import * as z from 'zod';
import { spacingOf } from '../../shared/engine/pace/request-spacing.ts';
import { jitteredDelay } from '../../shared/model/back-off.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import { Collection } from '../../shared/model/records.ts';
import type { RequestLimit } from '../../shared/model/request-limit.ts';
import { type Clock, DAY, SECOND } from '../../shared/model/time.ts';
import type { Urgency } from '../../shared/model/urgency.ts';

const turnsTaken = new Collection('cluster', z.object({ version: z.literal(1), until: z.number() }));

/** About what one pass takes. */
const FOR_A_PASS = 10;
/** Work starts only while the line is shorter than this. So the ordinary is turned away first. */
const LONGEST_LINE: Readonly<Record<Urgency, number>> = { acting: 10 * SECOND, down: 5 * SECOND, ordinary: 2 * SECOND };
/** A turn that was not used is lost, or a call that thaws could spend many at once. */
const TURN_LASTS = 2 * SECOND;
const AFTER_A_RACE = { first: 10, longest: 200 };

export interface SharedLimitOptions {
  readonly table: Table;
  readonly cluster: string;
  readonly perSecond: number;
  readonly clock: Clock;
  readonly pause?: (duration: number) => Promise<unknown>;
}

export class SharedRequestLimit implements RequestLimit {
  /** When each request that this process has reserved may go, the earliest first. */
  private turns: number[] = [];
  /** Requests of writes that went with no turn. The next block pays for them. */
  private owed = 0;
  private admitted = 0;
  private readonly oneAtATime = pLimit(1);
  private readonly pause: (duration: number) => Promise<unknown>;

  constructor(private readonly options: SharedLimitOptions) {
    this.pause = options.pause ?? sleep;
  }

  /** Does the work, unless the line is too long for its urgency. */
  async admit<T>(urgency: Urgency, work: () => Promise<T>): Promise<T | undefined> {
    const mayStart = await this.oneAtATime(async () => {
      const hasTurns =
        this.turnsLeft() >= (this.admitted + 1) * FOR_A_PASS || (await this.reserve(LONGEST_LINE[urgency]));
      if (hasTurns) this.admitted++;
      return hasTurns;
    });
    return mayStart ? work().finally(() => this.admitted--) : undefined;
  }

  async wait(): Promise<void> {
    const turn = await this.oneAtATime(async () => {
      if (this.turnsLeft() === 0) await this.reserve(Infinity);
      return this.turns.shift() ?? 0;
    });
    const delay = turn - this.options.clock();
    if (delay > 0) await this.pause(delay);
  }

  count(): void {
    if (this.turnsLeft() > 0) this.turns.shift();
    else this.owed++;
  }

  private turnsLeft(): number {
    const now = this.options.clock();
    this.turns = this.turns.filter((turn) => turn > now - TURN_LASTS);
    return this.turns.length;
  }

  private async reserve(longestLine: number): Promise<boolean> {
    const { table, cluster, perSecond, clock } = this.options;
    const { interval, burst } = spacingOf(perSecond);
    const [id, block] = [`requests/${cluster}`, Math.max(FOR_A_PASS, burst)];
    for (let races = 1; ; races++) {
      const stored = await turnsTaken.get(table, id);
      const [now, owed] = [clock(), this.owed];
      const first = Math.max(stored?.data.until ?? 0, now - (burst - 1) * interval) + owed * interval;
      if (first - now > longestLine) return false;
      const taken = { version: 1, until: first + block * interval } as const;
      if (await table.transact([turnsTaken.put(id, taken, stored, { expiresAt: now + DAY })])) {
        this.owed -= owed;
        this.turns.push(...Array.from({ length: block }, (_, index) => first + index * interval));
        return true;
      }
      await this.pause(jitteredDelay(races, AFTER_A_RACE));
    }
  }
}

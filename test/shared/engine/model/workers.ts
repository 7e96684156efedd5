// Workers whose calls take a while, whose writes can time out and land late, and who can die at any call.
import { setImmediate as whenIdle } from 'node:timers/promises';
import fc from 'fast-check';
import { Dispatcher } from '../../../../cli/run/dispatcher.ts';
import { Engine } from '../../../../shared/engine/engine.ts';
import { overdueWorkloads } from '../../../../shared/engine/state/overdue.ts';
import type { Hint } from '../../../../shared/model/hint.ts';
import type { Rig } from '../../../support/engine-rig.ts';

export const life = fc.record({
  diesAt: fc.option(fc.nat(70), { freq: 2, nil: undefined }),
  afterTheCall: fc.boolean(),
  writesLandLate: fc.constantFrom(false, false, true),
  delays: fc.array(fc.nat(120), { minLength: 1, maxLength: 6 }),
  oldHints: fc.array(fc.nat(), { maxLength: 3 }),
});
export type Life = typeof life extends fc.Arbitrary<infer T> ? T : never;

const EXPECTED = /killed|kept changing|timed out/;

export class Worker {
  isDead = false;
  private life: Life;
  private calls = 0;
  private readonly engine: Engine;

  /** `sendLate` takes over a write that has timed out. */
  constructor(
    private readonly rig: Rig,
    private readonly sendLate: (write: any) => Promise<void>,
    soleWorker: boolean,
  ) {
    const { cluster, table, evidence } = rig.options();
    const ports = { cluster: { ...cluster, api: this.mortal(cluster.api) }, table: this.mortal(table) };
    this.engine = new Engine(rig.options({ ...ports, evidence: this.mortal(evidence), soleWorker }));
  }

  /** As a function does with a batch from its queue. */
  async handle(life: Life, hints: Hint[]) {
    Object.assign(this, { life, calls: 0 });
    const overdue = await overdueWorkloads(this.rig.table, this.rig.clock());
    try {
      await this.rig.handle(hints, this.engine);
      for (const { id } of overdue) await this.engine.wake(id);
    } catch (error: any) {
      if (!EXPECTED.test(error.message)) throw error;
    }
  }

  /** As `podmedic run` does. What fails is not tried again here, as that would take a real timer. */
  async dispatch(life: Life, hints: Hint[]) {
    Object.assign(this, { life, calls: 0 });
    const stop = new AbortController();
    const parts = { ...this.rig.options(), cluster: 'test', engine: this.engine, signal: stop.signal, onNotices() {} };
    const dispatcher = new Dispatcher(parts);
    for (const hint of hints) dispatcher.hint(hint);
    await dispatcher.tick();
    await whenIdle();
    stop.abort();
    await dispatcher.drained();
    const surprise = this.rig.logged
      .splice(0)
      .find(({ level, message }) => level === 'error' && !EXPECTED.test(message));
    if (surprise) throw new Error(surprise.message);
  }

  private mortal<T extends object>(port: T): T {
    const get = (target: any, name: string) =>
      ['clockSkew', 'locate'].includes(name)
        ? target[name].bind(target)
        : (...args: any[]) => this.call(() => target[name](...args), name === 'write' ? args[0] : undefined);
    return new Proxy(port, { get });
  }

  private async call(make: () => Promise<unknown>, write: any) {
    const { delays, diesAt = Infinity, afterTheCall, writesLandLate } = this.life;
    const call = this.calls++;
    for (let tick = delays[call % delays.length]!; tick > 0; tick--) await Promise.resolve();
    if (call < diesAt && write && writesLandLate) {
      await this.sendLate(write);
      throw new Error('timed out');
    }
    const result = call < diesAt || (call === diesAt && afterTheCall) ? await make() : undefined;
    if (call < diesAt) return result;
    this.isDead = true;
    throw new Error('killed');
  }
}

// A random history: hints that repeat and arrive out of order, calls that interleave, a death before or after any call,
// writes that land late, pauses and policy edits. It is played by two functions, or by `run` and its dispatcher.
import fc from 'fast-check';
import type { Hint } from '../../../../shared/model/hint.ts';
import { isPending } from '../../../../shared/model/incident.ts';
import type { PolicySet } from '../../../../shared/model/policy.ts';
import type { Write } from '../../../../shared/model/ports/cluster.ts';
import { hintFor, Rig } from '../../../support/engine-rig.ts';
import { LONG_FORM } from '../../../support/long-form.ts';
import { Simulation } from '../../../support/simulation.ts';
import { Invariants } from './invariants.ts';
import { type Life, life, Worker } from './workers.ts';

const WRITE_IS_OVER_IN = 15_000;

export interface World {
  /** The first is in force at the start, and the second while all comes to rest. */
  edits: PolicySet[];
  populate(cluster: Simulation): void;
  change(cluster: Simulation, type: string, picked: <T>(options: T[]) => T, pick: number): void;
}

interface Turn {
  change: { type: string; pick: number };
  seconds: number;
  lives: [Life, Life];
}

/** `changes` are the world's own kinds of change, each as often as it should be likely. */
export function turnsOf(changes: string[]) {
  const change = fc.oneof(
    { weight: 2, arbitrary: fc.constant({ type: 'nothing', pick: 0 }) },
    fc.record({ type: fc.constantFrom(...changes, 'pause', 'resume', 'resume', 'edit'), pick: fc.nat() }),
  );
  const turn = fc.record({ change, seconds: fc.constantFrom(1, 5, 20, 45, 70), lives: fc.tuple(life, life) });
  return fc.array(turn, { minLength: 10, maxLength: 30 });
}

export const RUNS = {
  seed: Number(process.env.PODMEDIC_SEED ?? 20260601),
  numRuns: LONG_FORM ? 400 : 12,
  endOnFailure: !LONG_FORM,
};

export class History {
  readonly rig = new Rig([{ name: 'replaced-below', when: { for: '1m' }, then: { action: 'notify' } }]);
  readonly invariants = new Invariants(this.rig);
  private readonly everHinted: Hint[] = [];
  private readonly land: (write: Write) => Promise<unknown>;
  private onTheirWay: { write: Write; sentAt: number }[] = [];
  private process: Worker | undefined;

  constructor(
    private readonly runner: 'functions' | 'run',
    private readonly world: World,
  ) {
    const { cluster, table } = this.rig;
    this.rig.policies = this.world.edits[0]!;
    world.populate(cluster);
    this.everHinted.push(...cluster.all('Pod').map(hintFor));

    const write = (this.land = cluster.write.bind(cluster));
    cluster.write = (request) => this.invariants.beforeWrite(request).then(() => write(request));
    const transact = table.transact.bind(table);
    table.transact = async (operations) => {
      const isCommitted = await transact(operations);
      if (isCommitted) this.invariants.afterCommit(operations);
      return isCommitted;
    };
  }

  private async apply({ type, pick }: Turn['change']) {
    const { cluster } = this.rig;
    const picked = <T>(options: T[]) => options[pick % options.length]!;
    this.world.change(cluster, type, picked, pick);
    if (type === 'edit') this.rig.policies = picked(this.world.edits);
    if (type === 'pause' || type === 'resume') await this.rig.setPaused((this.invariants.paused = type === 'pause'));
  }

  private worker() {
    const sendLate = async (write: Write) => {
      await this.invariants.beforeWrite(write);
      this.onTheirWay.push({ write, sentAt: this.rig.cluster.now });
    };
    return new Worker(this.rig, sendLate, this.runner === 'run');
  }

  /** Each write lands as late as it can. */
  private async landWritesBefore(time: number) {
    const landing = this.onTheirWay.filter(({ sentAt }) => sentAt + WRITE_IS_OVER_IN < time);
    this.onTheirWay = this.onTheirWay.filter((write) => !landing.includes(write));
    for (const { write } of landing) await this.land(write);
  }

  async play({ change, seconds, lives }: Turn) {
    const { rig } = this;
    await this.landWritesBefore(this.process?.isDead ? Infinity : rig.cluster.now + seconds * 1000);
    await this.apply(change);
    rig.idle(seconds * 1000);
    await rig.watchHealthy();
    const fresh = rig.hints();
    this.everHinted.push(...fresh);
    const [first, second] = lives.map(({ oldHints }) => [
      ...oldHints.map((at) => this.everHinted[at % this.everHinted.length]!),
      ...fresh,
    ]);

    if (this.runner === 'functions') {
      await Promise.all([this.worker().handle(lives[0], first!), this.worker().handle(lives[1], second!.reverse())]);
      return;
    }
    if (!this.process || this.process.isDead) this.process = this.worker();
    await this.process.dispatch(lives[0], first!);
  }

  /** With no more faults or changes, and a sweep to make up for the hints that died with their workers. */
  async comeToRest() {
    const { rig } = this;
    await this.landWritesBefore(Infinity);
    await this.apply({ type: 'resume', pick: 0 });
    await this.apply({ type: 'edit', pick: 1 });
    const isBusy = async () =>
      (await rig.incidents()).some(
        ({ attempts, held }) =>
          attempts.some(isPending) || ['budget', 'cooldown', 'verifying'].includes(held?.code ?? ''),
      );
    rig.hinting = false;
    for (let quiet = 0, turns = 0; quiet < 3 && turns < 150; turns++) {
      const writes = rig.cluster.writes.length;
      await rig.run('7m', 420_000);
      // The simulated controllers take one step at a time, and an action of several steps waits for them.
      const isActing = (await rig.incidents()).some(({ attempts }) => attempts.some(({ state }) => state === 'acting'));
      if (isActing) await rig.run('100s', 20_000);
      await rig.handle([...rig.cluster.all('Pod'), ...rig.cluster.all('Job')].map(hintFor));
      quiet = (await isBusy()) || rig.cluster.writes.length > writes ? 0 : quiet + 1;
    }
    return !(await isBusy());
  }
}

// One call's worth of work. All of it arrived before the first read, so one pass over a workload answers every
// message about it.
import type { Engine, PassResult } from '../../shared/engine/engine.ts';
import { UserError } from '../../shared/model/errors.ts';
import { type Hint, hintKey } from '../../shared/model/hint.ts';
import type { Scope } from '../../shared/model/incident.ts';
import type { WorkMessage } from '../../shared/model/work-message.ts';
import { workloadId } from '../../shared/model/workload.ts';
import type { GroupServices } from '../common/group.ts';
import type { AlarmClock } from './alarm-clock.ts';
import type { ClusterGate } from './cluster-gate.ts';

export type ClusterEngine = Pick<Engine, 'locate' | 'pass' | 'wake'>;

export interface BatchParts extends Pick<GroupServices, 'queue' | 'announce' | 'log'> {
  /** For each cluster of the group, by name. An engine is made when it is first needed. */
  readonly engines: ReadonlyMap<string, () => Promise<ClusterEngine>>;
  readonly gate: ClusterGate;
  readonly alarms: AlarmClock;
}

function shared<T>(results: Map<string, Promise<T>>, key: string, make: () => Promise<T>): Promise<T> {
  const result = results.get(key) ?? make();
  results.set(key, result);
  return result;
}

export class Batch {
  private readonly located = new Map<string, Promise<Scope[]>>();
  private readonly passes = new Map<string, Promise<void>>();
  private readonly hops: number;

  constructor(
    private readonly parts: BatchParts,
    messages: readonly WorkMessage[],
  ) {
    // What a call sends carries on the longest chain among the messages that it was given.
    this.hops = 1 + Math.max(0, ...messages.map((message) => (message.type === 'wake' ? message.hops : 0)));
  }

  async handle(message: WorkMessage): Promise<void> {
    const { cluster } = message;
    if (message.type === 'hint') return this.follow(cluster, message.hint);
    const { workload } = message;
    if (message.type === 'wake' && !(await this.parts.alarms.isDue(workload))) return;
    return this.pass(cluster, workload, (engine) => engine.wake(workload));
  }

  private async follow(cluster: string, hint: Hint): Promise<void> {
    const scopes = await shared(this.located, `${cluster}/${hintKey(hint)}`, () =>
      this.withEngine(cluster, (engine) => engine.locate(hint)),
    );
    const passes = scopes.map((scope) =>
      this.pass(cluster, workloadId(cluster, scope), (engine) => engine.pass(scope)),
    );
    // Lambda freezes whatever still runs when the call returns, and might thaw it in the middle of an action.
    await Promise.allSettled(passes);
    await Promise.all(passes);
  }

  private pass(cluster: string, id: string, run: (engine: ClusterEngine) => Promise<PassResult>): Promise<void> {
    return shared(this.passes, id, async () => {
      const { wakeAt = Infinity, notices } = await this.withEngine(cluster, run);
      await Promise.all([this.parts.announce(notices), this.parts.alarms.set(cluster, id, wakeAt, this.hops)]);
    });
  }

  private withEngine<T>(cluster: string, work: (engine: ClusterEngine) => Promise<T>): Promise<T> {
    const { engines, gate } = this.parts;
    const engine = engines.get(cluster);
    if (!engine) throw new UserError(`this function does not serve the cluster ${cluster}`);
    return gate.run(cluster, async () => work(await engine()));
  }
}

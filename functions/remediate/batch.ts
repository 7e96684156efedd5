// One call's worth of work. All of it arrived before the first read, so one pass over a workload answers every
// message about it.
import type { Engine, PassResult, Triage } from '../../shared/engine/engine.ts';
import { urgencyOfOverdue } from '../../shared/engine/state/overdue.ts';
import { UserError } from '../../shared/model/errors.ts';
import { type Hint, hintKey, newsKey } from '../../shared/model/hint.ts';
import { SECOND } from '../../shared/model/time.ts';
import { moreUrgent, type Urgency } from '../../shared/model/urgency.ts';
import type { WorkMessage } from '../../shared/model/work-message.ts';
import { workloadId } from '../../shared/model/workload.ts';
import type { GroupServices } from '../common/group.ts';
import { type AlarmClock, MAX_HOPS } from './alarm-clock.ts';
import type { ClusterGate } from './cluster-gate.ts';
import type { SharedRequestLimit } from './shared-limit.ts';

/** Work that the cap turns away comes again within this, times the calls in a row that have led to it. */
const PUT_OFF: Readonly<Record<Urgency, number>> = { acting: 2 * SECOND, down: 5 * SECOND, ordinary: 10 * SECOND };

export interface Served {
  readonly engine: Pick<Engine, 'triage' | 'locate' | 'answer' | 'wake'>;
  readonly limit: Pick<SharedRequestLimit, 'admit'>;
}

export interface BatchParts extends Pick<GroupServices, 'table' | 'queue' | 'announce' | 'log'> {
  /** For each cluster of the group, by name. An engine is made when it is first needed. */
  readonly engines: ReadonlyMap<string, () => Promise<Served>>;
  readonly gate: ClusterGate;
  readonly alarms: AlarmClock;
}

function shared<T>(results: Map<string, Promise<T>>, key: string, make: () => Promise<T>): Promise<T> {
  const result = results.get(key) ?? make();
  results.set(key, result);
  return result;
}

export class Batch {
  private readonly followed = new Map<string, Promise<void>>();
  private readonly located = new Map<string, Promise<Required<Triage> | undefined>>();
  private readonly passes = new Map<string, Promise<boolean>>();
  private readonly hops: number;

  constructor(
    private readonly parts: BatchParts,
    messages: readonly WorkMessage[],
  ) {
    // What a call sends carries on the longest chain among the messages that it was given.
    this.hops = 1 + Math.max(0, ...messages.map((message) => (message.type === 'overdue' ? 0 : (message.hops ?? 0))));
  }

  async handle(message: WorkMessage): Promise<void> {
    const { cluster } = message;
    if (message.type === 'hint') {
      const { hint, urgency } = message;
      return shared(this.followed, `${cluster}/${newsKey(hint)}`, () => this.follow(cluster, hint, urgency));
    }
    const { workload } = message;
    if (message.type === 'wake' && !(await this.parts.alarms.isDue(workload))) return;
    const urgency = await urgencyOfOverdue(this.parts.table, workload);
    if (await this.pass(cluster, workload, urgency, (engine) => engine.wake(workload))) return;
    await this.putOff({ version: 1, type: 'wake', cluster, workload, hops: this.hops }, urgency);
  }

  /** `known` is the urgency that an earlier look-up found, before the cap turned the pass away. */
  private async follow(cluster: string, hint: Hint, known: Urgency | undefined): Promise<void> {
    const { engine } = await this.served(cluster);
    const triage = await engine.triage(hint);
    // Until it has been looked up, its workload may be down.
    const before = known ?? moreUrgent(triage.urgency, 'down');
    const found = triage.leads ? triage : await this.locate(cluster, hint, before);
    const urgency = found && moreUrgent(moreUrgent(found.urgency, triage.urgency), known);
    const passes = (found?.leads ?? []).map((lead) =>
      this.pass(cluster, workloadId(cluster, lead), urgency ?? before, () => engine.answer(lead)),
    );
    // Lambda freezes whatever still runs when the call returns, and might thaw it in the middle of an action.
    await Promise.allSettled(passes);
    if (found && (await Promise.all(passes)).every(Boolean)) return;
    const again = { version: 1, type: 'hint', cluster, hint, hops: this.hops, urgency: urgency ?? known } as const;
    await this.putOff(again, urgency ?? before);
  }

  private locate(cluster: string, hint: Hint, urgency: Urgency): Promise<Required<Triage> | undefined> {
    return shared(this.located, `${cluster}/${hintKey(hint)}`, () =>
      this.underCap(cluster, urgency, (engine) => engine.locate(hint)),
    );
  }

  /** False if the cap turned it away. */
  private pass(
    cluster: string,
    id: string,
    urgency: Urgency,
    run: (engine: Served['engine']) => Promise<PassResult>,
  ): Promise<boolean> {
    return shared(this.passes, id, async () => {
      const result = await this.underCap(cluster, urgency, run);
      if (!result) return false;
      const { wakeAt = Infinity, notices } = result;
      await Promise.all([this.parts.announce(notices), this.parts.alarms.set(cluster, id, wakeAt, this.hops)]);
      return true;
    });
  }

  /** As a new message, so that a busy night fills no dead-letter queue. At the chain's end, the sweep takes over. */
  private async putOff(message: WorkMessage, urgency: Urgency): Promise<void> {
    if (this.hops > MAX_HOPS) return;
    await this.parts.queue.send([message], SECOND + Math.random() * PUT_OFF[urgency] * this.hops);
  }

  private async underCap<T>(
    cluster: string,
    urgency: Urgency,
    work: (engine: Served['engine']) => Promise<T>,
  ): Promise<T | undefined> {
    const { engine, limit } = await this.served(cluster);
    return this.parts.gate.run(cluster, () => limit.admit(urgency, () => work(engine)));
  }

  private served(cluster: string): Promise<Served> {
    const serve = this.parts.engines.get(cluster);
    if (!serve) throw new UserError(`this function does not serve the cluster ${cluster}`);
    return this.parts.gate.run(cluster, serve);
  }
}

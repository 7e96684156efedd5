// Turns hints and wake times into passes: what SQS and the schedule do in AWS.
import type { Engine } from '../../shared/engine/engine.ts';
import { applyClick, isClickId } from '../../shared/engine/operator/clicks.ts';
import { overdueWorkloads } from '../../shared/engine/state/overdue.ts';
import { messageOf } from '../../shared/model/errors.ts';
import { type Hint, hintKey } from '../../shared/model/hint.ts';
import type { Lead } from '../../shared/model/incident.ts';
import { PAUSES_ID } from '../../shared/model/pause.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';
import { pauses, workloads } from '../../shared/model/records.ts';
import type { Clock } from '../../shared/model/time.ts';
import { clusterPrefix, workloadId } from '../../shared/model/workload.ts';
import { WorkQueue } from './work-queue.ts';

const CONCURRENCY = 12;

export interface DispatcherOptions {
  readonly cluster: string;
  readonly engine: Engine;
  readonly table: Table;
  readonly log: Logger;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  onNotices(): void;
}

export class Dispatcher {
  private readonly hints: WorkQueue<Hint>;
  private readonly passes: WorkQueue<{ id: string; scope?: Lead }>;
  private pausesStamp: string | undefined;

  constructor(private readonly options: DispatcherOptions) {
    const { cluster, engine, table, log, signal } = options;
    const complain = (what: string, error: unknown, failures: number): void => {
      // At the 1st, 2nd, 4th, 8th… failure, so that an outage does not fill the log.
      if (Number.isInteger(Math.log2(failures)))
        log.error(`Could not treat ${what}, and will try again: ${messageOf(error)}`);
    };
    this.hints = new WorkQueue({
      concurrency: CONCURRENCY,
      signal,
      work: async (hint) => {
        for (const scope of await engine.locate(hint)) {
          const id = workloadId(cluster, scope);
          this.passes.add(id, { id, scope });
        }
      },
      onError: (error, { namespace, name }, failures) => {
        complain(`${namespace}/${name}`, error, failures);
      },
    });
    this.passes = new WorkQueue({
      concurrency: CONCURRENCY,
      signal,
      work: async (due) => {
        // Its incident then asks for a pass.
        if (isClickId(due.id)) await applyClick(table, due.id, options.clock());
        // Kept, so that a failure names the workload and not its id.
        due.scope ??= (await workloads.get(table, due.id))?.data.scope;
        if (due.scope && (await engine.pass(due.scope)).notices.length > 0) options.onNotices();
      },
      onError: (error, { id, scope }, failures) => {
        complain(scope ? `${scope.namespace}/${scope.name}` : id, error, failures);
      },
    });
  }

  hint(hint: Hint): void {
    this.hints.add(hintKey(hint), hint);
  }

  /** Starts the passes that are overdue, or all of them if a pause has begun or ended. */
  async tick(): Promise<void> {
    const { table, cluster, clock } = this.options;
    const stamp = (await table.get({ collection: pauses.name, id: PAUSES_ID }))?.stamp;
    if (stamp !== this.pausesStamp) await this.wakeAll();
    this.pausesStamp = stamp;
    for (const due of await overdueWorkloads(table, clock())) if (due.cluster === cluster) this.wake(due.id);
  }

  async wakeAll(): Promise<void> {
    const { table, cluster } = this.options;
    for (const { id, wakeAt } of await table.list(workloads.name, clusterPrefix(cluster))) {
      if (wakeAt !== undefined) this.passes.add(id, { id }, 'routine');
    }
  }

  async drained(): Promise<void> {
    await Promise.all([this.hints.drained(), this.passes.drained()]);
  }

  /** A workload stays overdue until its pass has saved, which is no reason for a second pass. */
  private wake(id: string): void {
    if (!this.passes.has(id)) this.passes.add(id, { id }, 'routine');
  }
}

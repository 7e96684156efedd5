// The functions' own code against the real API server, with a table and a queue in memory and a clock that jumps.
// moto copies its whole table at each transaction, so a thousand workloads would take it most of an hour.
import { AlarmClock } from '../../../functions/remediate/alarm-clock.ts';
import { ClusterGate } from '../../../functions/remediate/cluster-gate.ts';
import { remediate } from '../../../functions/remediate/remediator.ts';
import { tick } from '../../../functions/sweep/tick.ts';
import { inBatches } from '../../../shared/adapters/aws/batches.ts';
import { KubernetesCluster } from '../../../shared/adapters/kubernetes/cluster.ts';
import type { Connection } from '../../../shared/adapters/kubernetes/connect/connection.ts';
import { scanPage } from '../../../shared/adapters/kubernetes/watch/scan.ts';
import { WORK_QUEUE } from '../../../shared/deploy/function-sizes.ts';
import { Engine } from '../../../shared/engine/engine.ts';
import type { PolicySet } from '../../../shared/model/policy.ts';
import { notices } from '../../../shared/model/records.ts';
import { MINUTE, SECOND } from '../../../shared/model/time.ts';
import { sqsRecord } from '../../support/aws/mapping.ts';
import { MemoryTable } from '../../support/memory-table.ts';

const CLUSTER = 'bench';
const STRIDE = 15 * SECOND;

export function functionsInMemory(connection: Connection, set: PolicySet) {
  let ahead = 0;
  let queued: { at: number; body: string }[] = [];
  const table = new MemoryTable();
  const clock = () => Date.now() + ahead;
  const send = async (messages, delay = 0) =>
    void queued.push(...messages.map((message) => ({ at: clock() + delay, body: JSON.stringify(message) })));
  const announce = async (told) => {
    for (const { id } of told) await table.transact([notices.delete(id)]);
  };
  const fail = (message: string, fields?: object) => console.error(message, fields);
  const group = {
    ...{ table, clock, announce, publish: announce, policies: async () => set },
    queue: { send, redeliver: async () => undefined },
    log: { info() {}, warn() {}, error: fail },
  };
  const api = new KubernetesCluster(connection);
  const evidence = { save: async () => undefined, load: async () => undefined, locate: String };
  const engine = new Engine({
    ...group,
    evidence,
    meter() {},
    cluster: { name: CLUSTER, api, ownNamespace: 'podmedic' },
  });
  const served = { engine, limit: { admit: (_, work) => work() } };
  const remediator = {
    ...group,
    engines: new Map([[CLUSTER, async () => served]]),
    gate: new ClusterGate(clock),
    alarms: new AlarmClock(group),
  };
  const sweeper = {
    ...group,
    clusters: [CLUSTER],
    scanPage: (_, kind, options) => scanPage(connection, kind, options),
    onCompleted() {},
  };

  async function drain() {
    const now = clock();
    const due = queued.filter(({ at }) => at <= now);
    queued = queued.filter(({ at }) => at > now);
    for (const batch of inBatches(due, WORK_QUEUE.batchSize))
      await remediate(remediator, { Records: batch.map(({ body }) => sqsRecord(body)) });
  }

  return {
    close: () => api.close(),
    async pass(minutes: number) {
      for (let minute = 0; minute < minutes; minute++) {
        await tick(sweeper, { interval: 5 * MINUTE, remaining: 55 * SECOND });
        for (let left = MINUTE; left > 0; left -= STRIDE) {
          const started = Date.now();
          await drain();
          ahead += Math.max(0, STRIDE - (Date.now() - started));
        }
      }
    },
  };
}

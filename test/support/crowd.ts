import { MOST_POLLED } from '../../shared/engine/pace/crowd.ts';
import { DAY } from '../../shared/model/time.ts';
import type { Rig } from './engine-rig.ts';

/** Makes the cluster a crowded one, with records of workloads that are never due. */
export async function crowd(rig: Rig) {
  for (let index = 0; index <= MOST_POLLED; index++) {
    const record = { collection: 'workload', id: `test/others/${index}`, stamp: 's', data: {} } as const;
    await rig.table.transact([{ op: 'put', ...record, wakeAt: rig.clock() + 9 * DAY }]);
  }
  return rig;
}

/** Notes every read from now on, as in `list Pod app=web`. */
export function readsOf({ cluster }: Rig) {
  const reads: string[] = [];
  const [get, list] = [cluster.get.bind(cluster), cluster.list.bind(cluster)];
  // The simulation reads a log by getting its pod.
  cluster.get = (kind, namespace, name) => (reads.push(`get ${kind} ${name}`), get(kind, namespace, name));
  cluster.list = (kind, options) => {
    reads.push(`list ${kind} ${options.labelSelector ?? options.fieldSelector ?? ''}`.trim());
    return list(kind, options);
  };
  return reads;
}

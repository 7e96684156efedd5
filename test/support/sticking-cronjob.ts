// A CronJob whose runs never start, under a policy that fails each of them.
import { Engine } from '../../shared/engine/engine.ts';
import type { EvidenceStore } from '../../shared/model/ports/evidence-store.ts';
import { cannotStartPolicy } from './builders.ts';
import { Rig } from './engine-rig.ts';

export function stickingCronJob(evidence?: EvidenceStore) {
  const rig = new Rig([cannotStartPolicy({ action: 'fail-job' })], { limits: { actionsPerHour: 1000 } });
  if (evidence) rig.engine = new Engine(rig.options({ evidence }));
  const cronJob = rig.cluster.workload('CronJob', 'minutely', 'missing');
  return {
    rig,
    async runOnce() {
      const job = rig.cluster.trigger(cronJob);
      await rig.run('2m', 20_000);
      // As its history limit would.
      rig.cluster.remove(job);
    },
  };
}

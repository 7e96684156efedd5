import { expect, it } from 'vitest';
import { tick } from '../../../functions/sweep/tick.ts';
import { statusOf } from '../../../shared/diagnosis/fingerprint.ts';
import { signsIn } from '../../../shared/diagnosis/watched-kinds.ts';
import { policySet } from '../../support/builders.ts';
import { memoryGroup } from '../../support/aws/memory-group.ts';
import { crowd } from '../../support/crowd.ts';
import { hintFor, Rig } from '../../support/engine-rig.ts';

const TELL = { name: 'tell', when: { restarts: 3 }, then: { action: 'notify' } };

/** One of a Deployment's two pods crashes, and no exporter runs. */
async function atRest() {
  const rig = await crowd(new Rig([TELL]));
  rig.cluster.workload('Deployment', 'web', 'good', { replicas: 2 });
  const [ill, well] = rig.cluster.podsOf('web');
  rig.cluster.afflict(ill);
  await rig.run('2m');
  await rig.engine.pass((await rig.incident()).scope);
  const group = memoryGroup();
  const scanPage = async (_cluster, kind, { onTrouble }) => {
    for (const object of rig.cluster.all(kind)) {
      const status = statusOf(object, signsIn(kind, object, rig.cluster.now));
      if (status) onTrouble(hintFor(object), status);
    }
    return {};
  };
  const own = { table: rig.table, clock: rig.clock, policies: async () => rig.policies };
  async function sweepAfter(duration: string) {
    rig.idle(duration);
    await tick(
      { ...group, ...own, clusters: ['test'], scanPage, onCompleted() {} },
      { interval: 0, remaining: 55_000 },
    );
    return group.sent.splice(0).map(({ type }) => type);
  }
  return { rig, ill, well, sweepAfter };
}

it('enqueues nothing for a workload that has only restarted, until its turn comes', async () => {
  const { sweepAfter } = await atRest();
  expect(await sweepAfter('40s')).toEqual([]);
  expect(await sweepAfter('40s')).toEqual(['overdue']);
});

it.each([
  ['another pod crashes in the same way', ({ rig, well }) => rig.cluster.afflict(well), 'overdue'],
  ['its pod recovers', ({ rig, ill }) => rig.cluster.afflict(ill, 'good'), 'overdue'],
  ['its pod fails in another way', ({ rig, ill }) => rig.cluster.afflict(ill, 'oom'), 'hint'],
  ['the policies change', ({ rig }) => (rig.policies = policySet([{ ...TELL, name: 'other' }])), 'hint'],
])('enqueues it when %s', async (_, change, type) => {
  const scene = await atRest();
  change(scene);
  expect(await scene.sweepAfter('40s')).toEqual([type]);
});

// `podmedic run` is killed with SIGKILL at one step of an action after another, and started again each time.
// testbed: --two-nodes
import fc from 'fast-check';
import { beforeAll, it } from 'vitest';
import { eventually } from '../../support/cluster/api.ts';
import { auditedWrites } from '../../support/cluster/audit.ts';
import { deployment, running, SERVE } from '../../support/cluster/manifests.ts';
import { PREFERS_SECOND, reserveSecondNode, spoil } from '../../support/cluster/second-node.ts';
import { LONG_FORM } from '../../support/long-form.ts';
import { EVERY_CASE, MEMORY_CASES, USUAL_CASES } from './cases.ts';
import type { Call } from './proxy.ts';
import { preloading, Ward } from './ward.ts';

beforeAll(reserveSecondNode);

/** It may be killed before it says that it is watching. If it ends for another reason, what follows fails. */
const start = (ward: Ward, env?: object) => ward.run.start([], env).catch(() => undefined);

/** Starts `run`, and returns once it has killed itself. */
async function crashOnDisk(ward: Ward, point: string | number) {
  const from = ward.run.log.length;
  const env = { ...preloading('crash-on-disk.mjs'), CRASH_AFTER: String(point) };
  await start(ward, env);
  await ward.logged(/crashing after/, from);
  await ward.run.stop('SIGKILL');
}

/** Kills `run` just before each write to the cluster and just after it, once each. Returns how often that was. */
async function crashAtEachWrite(ward: Ward, end: () => Promise<unknown> = () => ward.treated()): Promise<number> {
  const reached = new Set<string>();
  let lives = Promise.resolve();
  const crash = (when: string) => async (call: Call) => {
    const step = `${when} ${call.method} ${call.path} ${/activeDeadlineSeconds|managedFields|changed":null/.exec(call.body)}`;
    if (!call.isChange || reached.has(step)) return undefined;
    reached.add(step);
    await ward.run.stop('SIGKILL');
    lives = start(ward);
    return 'reset' as const;
  };
  ward.proxy.before = crash('before');
  ward.proxy.after = crash('after');
  await start(ward);
  await end();
  await lives;
  return reached.size;
}

/** Of the actions that make more than one. */
const WRITES = { 'fail-job': 4, 'scale-to-zero': 2, rollback: 2, 'suspend-cronjob': 2, 'apply-fix': 3, 'rerun-job': 3 };

for (const each of [...USUAL_CASES, ...MEMORY_CASES]) {
  it.concurrent(
    `does ${each.action} once, though killed after the evidence, the claim and at each write`,
    async (test) => {
      const ward = await Ward.open(`killed-${each.action}`, test);
      await ward.admit(each);
      await crashOnDisk(ward, 'evidence');
      await crashOnDisk(ward, 'claim');
      test.expect(ward.changes()).toEqual([]);
      test.expect(await crashAtEachWrite(ward)).toBe(2 * (WRITES[each.action] ?? 1));
      await ward.expectEachTreatedOnce();
    },
  );
}

it.concurrent('taints a node once and frees it in time, though killed at each write', async (test) => {
  const then = { action: 'quarantine-node', lasts: '100s' };
  const ward = await Ward.open('killed-quarantine', test, {
    first: [{ name: 'node', when: { remedy: 'other-node', for: '2s' }, then }],
  });
  await ward.ns.create(deployment('witness', running(SERVE)));
  await ward.ns.readyPods(1);
  await spoil('cni', 'on');
  await ward.ns.create(...['cart', 'search'].map((name) => deployment(name, running(SERVE, {}, PREFERS_SECOND))));
  const isOver = async () => {
    const ofNode = (await ward.incidents()).filter(({ workload }) => workload === 'Node/second');
    test.expect(ofNode).toMatchObject([{ attempts: [{ undoneAt: test.expect.any(String) }, { state: 'moot' }] }]);
  };
  await crashAtEachWrite(ward, () => eventually(isOver));
  await ward.ns.readyPods(3);
  const taints = auditedWrites().filter(
    ({ resource, status, body }) => resource === 'nodes' && status < 300 && body.spec,
  );
  test.expect(taints.map(({ body }) => body.spec.taints.length)).toEqual([2, 1]);
  test.expect([ward.changes().length, ward.withoutEvidence]).toEqual([2, []]);
});

const SEEDS = LONG_FORM ? [1, 2, 3, 4] : [1];
const LIVES = LONG_FORM ? 20 : 4;

for (const seed of SEEDS) {
  it(
    `treats each workload once, though killed in the middle of transactions (seed ${seed})`,
    { concurrent: true, timeout: 1_800_000 },
    async (test) => {
      const ward = await Ward.open(`killed-at-random-${seed}`, test);
      const lengths = fc.sample(fc.noBias(fc.integer({ min: 2, max: 16 })), { seed, numRuns: LIVES });
      for (const [life, files] of lengths.entries()) {
        // A new workload for each life, so that there is always enough to write.
        await ward.admit(EVERY_CASE[life % EVERY_CASE.length]);
        await crashOnDisk(ward, files);
      }
      await ward.run.start();
      await ward.expectEachTreatedOnce();
    },
  );
}

// `podmedic run` is killed with SIGKILL at one step of an action after another, and started again each time.
import fc from 'fast-check';
import { it } from 'vitest';
import { LONG_FORM } from '../../support/long-form.ts';
import { EVERY_CASE, USUAL_CASES } from './cases.ts';
import type { Call } from './proxy.ts';
import { preloading, Ward } from './ward.ts';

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
async function crashAtEachWrite(ward: Ward): Promise<number> {
  const reached = new Set<string>();
  let lives = Promise.resolve();
  const crash = (when: string) => async (call: Call) => {
    const step = `${when} ${call.method} ${call.path} ${/activeDeadlineSeconds|managedFields/.exec(call.body)}`;
    if (!call.isChange || reached.has(step)) return undefined;
    reached.add(step);
    await ward.run.stop('SIGKILL');
    lives = start(ward);
    return 'reset' as const;
  };
  ward.proxy.before = crash('before');
  ward.proxy.after = crash('after');
  await start(ward);
  await ward.treated();
  await lives;
  return reached.size;
}

/** Of the actions that make more than one. */
const WRITES = { 'fail-job': 4, 'scale-to-zero': 2, rollback: 2, 'suspend-cronjob': 2 };

for (const each of USUAL_CASES) {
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

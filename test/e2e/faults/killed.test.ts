// `podmedic run` is killed with SIGKILL at one step of an action after another, and started again each time.
import fc from 'fast-check';
import { it } from 'vitest';
import { LONG_FORM } from '../../support/long-form.ts';
import { EVERY_CASE, MEMORY_CASES, USUAL_CASES } from './cases.ts';
import { crashAtEachWrite, crashOnDisk } from './crashes.ts';
import { Ward } from './ward.ts';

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

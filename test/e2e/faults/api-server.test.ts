// `podmedic run` with an API server that throttles, fails, forgets, falls silent or restarts.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { it } from 'vitest';
import { WATCHED_KINDS } from '../../../shared/model/hint.ts';
import { eventually } from '../../support/cluster/api.ts';
import { ROOT } from '../../support/cluster/testbed.ts';
import { LONG_FORM } from '../../support/long-form.ts';
import { USUAL_CASES } from './cases.ts';
import type { Call, Fault } from './proxy.ts';
import { Ward } from './ward.ts';

const OUTAGE = LONG_FORM ? 120_000 : 8000;

/** Fails the first try of each change, and lets the next through. */
function firstTries(fault: Fault) {
  const tried = new Set<string>();
  return ({ isChange, method, path, body }: Call) => {
    // By workload, as podmedic may pick another of its pods after a refusal.
    const workload = path.replace(/(-\d\d)-[\w-]+/, '$1');
    const fields = ['activeDeadlineSeconds', 'managedFields'].filter((field) => body.includes(field));
    const step = [method, workload, ...fields].join();
    if (!isChange || tried.has(step)) return undefined;
    tried.add(step);
    return fault;
  };
}

for (const status of [429, 500]) {
  it.concurrent(
    `sits out a time in which every answer is ${status}, and then a ${status} to each change`,
    async (test) => {
      const ward = await Ward.open(`all-${status}`, test);
      await ward.run.start();
      let requests = 0;
      ward.proxy.before = () => (requests++, status);
      ward.proxy.breakWatches('reset');
      await ward.admit(...USUAL_CASES);
      await sleep(OUTAGE);
      await eventually(() => test.expect(requests).toBeGreaterThan(0));
      test.expect(requests, 'requests in the outage').toBeLessThan(60);
      ward.proxy.before = firstTries(status);
      await ward.expectEachTreatedOnce();
    },
  );
}

for (const fault of LONG_FORM ? ([500, 'reset', 'silence'] as const) : ([500] as const)) {
  it.concurrent(`does not repeat a change that took effect and was answered with ${fault}`, async (test) => {
    const ward = await Ward.open(`lost-answer-${fault}`, test);
    ward.proxy.after = firstTries(fault);
    await ward.run.start();
    await ward.admit(...USUAL_CASES);
    await ward.expectEachTreatedOnce();
    test.expect(ward.proxy.faults).toBe(ward.changes().length);
  });
}

for (const seed of LONG_FORM ? [1, 2, 3] : [1]) {
  it.concurrent(`gets through when one request in eight goes wrong (seed ${seed})`, async (test) => {
    const ward = await Ward.open(`flaky-${seed}`, test);
    await ward.run.start();
    const fault = fc.oneof(
      { weight: 15, arbitrary: fc.constant(undefined) },
      fc.constantFrom<Fault>(429, 500, 503, 'reset'),
    );
    const faults = fc.sample(fc.noBias(fault), { seed, numRuns: 5000 });
    ward.proxy.before = ward.proxy.after = () => faults.pop();
    await ward.admit(...USUAL_CASES);
    await ward.expectEachTreatedOnce();
    test.expect(ward.proxy.faults).toBeGreaterThan(0);
  });
}

it.concurrent('finds the trouble that began in a gap that was compacted away', async (test) => {
  const ward = await Ward.open('compacted', test);
  await ward.run.start();
  ward.proxy.before = () => 'reset';
  ward.proxy.breakWatches('reset');
  await ward.admit(...USUAL_CASES);
  // As with a real compaction, only a new list gives a version from which a watch works.
  const listed = new Set<string>();
  ward.proxy.before = ({ isWatch, path, query }) => {
    if (!isWatch && !query.has('labelSelector')) listed.add(path);
    return isWatch && !listed.has(path) ? 410 : undefined;
  };
  await ward.expectEachTreatedOnce();
});

it.concurrent('notices watches whose connections die without a word', async (test) => {
  const ward = await Ward.open('silent', test);
  await ward.run.start();
  await eventually(() => test.expect(ward.proxy.openWatches).toBe(WATCHED_KINDS.length));
  ward.proxy.breakWatches('dead');
  await ward.admit(...USUAL_CASES);
  await ward.expectEachTreatedOnce();
});

// Last and alone, since the whole cluster feels it.
it('carries on when the API server is killed in the middle of an action', async (test) => {
  const service = (verb: string) => promisify(execFile)(join(ROOT, 'test/testbed/service'), [verb, 'kube-apiserver']);
  const ward = await Ward.open('restarted', test);
  await ward.run.start();
  let admitted: Promise<void>;
  const stopped = new Promise((resolve) => {
    ward.proxy.after = async ({ isChange, path }) => {
      if (!isChange || !path.includes('/jobs/')) return undefined;
      ward.proxy.after = () => undefined;
      // A change that the API server died on could take effect and be missing from its audit log.
      ward.proxy.before = (call) => (call.isChange ? 'reset' : undefined);
      await Promise.all([admitted, sleep(2000)]);
      resolve(await service('stop'));
      ward.proxy.before = () => undefined;
      return 'reset';
    };
  });
  await (admitted = ward.admit(...USUAL_CASES));
  await stopped;
  await sleep(LONG_FORM ? 30_000 : 0);
  await service('start');
  await ward.expectEachTreatedOnce();
});

// One column of the table: plays every case in a cluster of its own, and prints the outcomes as JSON.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { call, kubectl } from '../../support/cluster/api.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { Run } from '../../support/cluster/podmedic.ts';
import { reserveSecondNode } from '../../support/cluster/second-node.ts';
import { ROOT } from '../../support/cluster/testbed.ts';
import { CURE_CASES } from './cases.ts';

const LASTS = 420_000;

/** The example as it ships, but with seconds for its minutes, and a maximum that this machine can reach. */
function selfHealing() {
  const text = readFileSync(join(ROOT, 'examples/policies/self-healing.yaml'), 'utf8');
  const file = parse(text.replace(/\bfor: [12]m\b/g, 'for: 15s').replace(/maxMemory: \w+/g, 'maxMemory: 128Mi'));
  return { ...file, mode: 'enforce', limits: { settle: '20s', cooldown: '5s' } };
}

async function grepAndDelete() {
  const lines = (await kubectl(['get', 'pods', '-A'])).split('\n').filter((line) => line.includes('CrashLoopBackOff'));
  for (const [namespace, name] of lines.map((line) => line.split(/\s+/))) {
    await call('DELETE', `/api/v1/namespaces/${namespace}/pods/${name}`, { gracePeriodSeconds: 0 });
  }
}

const [arm] = process.argv.slice(2);
await reserveSecondNode();
const run = arm === 'podmedic' ? await Run.install('podmedic', selfHealing()) : undefined;
await run?.start();
if (arm === 'script') setInterval(() => void grepAndDelete(), 60_000);

async function undoQuarantine() {
  const { changes } = JSON.parse((await run.cli(['undo', '--list', '-o', 'json'])).stdout);
  await run.cli(['undo', changes.find(({ workload }) => workload === 'Node/second').incident]);
}

const [judges] = await Promise.all([
  Promise.all(
    CURE_CASES.map(async ({ play }, index) => {
      const ns = new Namespace(`case-${index + 1}`);
      await ns.open();
      return play(ns);
    }),
  ),
  sleep(LASTS),
]);
const outcomes = await Promise.all(judges.map((judge) => judge(run && undoQuarantine)));
if (run) console.error(run.log);
console.log(JSON.stringify(outcomes.map((outcome, row) => ({ ...CURE_CASES[row], ...outcome }))));
process.exit(0);

// `npm run bench [-- ROW...] [--minutes N]`. docs/performance.md has the method.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpus, loadavg, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { testBedFolder } from '../support/cluster/testbed.ts';
import { type Bench, ROOT, type Row } from './context.ts';
import { Population } from './population.ts';

/** In the order in which they run: the cluster only grows. */
const ROWS = [
  'diagnose',
  'remediate',
  'history',
  'marks',
  'cap',
  'rest',
  'namespace',
  'replicas',
  'sync',
  'storm',
  'latency',
  'crowd',
  'churn',
  'workloads',
  'scale',
  'sweep',
  'cures',
];

function readArguments() {
  try {
    const options = { minutes: { type: 'string', default: '10' }, inside: { type: 'boolean' } } as const;
    const { values, positionals } = parseArgs({ allowPositionals: true, options });
    const unknown = positionals.find((name) => !ROWS.includes(name));
    if (unknown) throw new Error(`There is no row "${unknown}"`);
    if (!(Number(values.minutes) > 0))
      throw new Error(`--minutes is "${values.minutes}", which is not a number above 0`);
    const rows = ROWS.filter((name) => positionals.length === 0 || positionals.includes(name));
    return { rows, churnMinutes: Number(values.minutes), inside: values.inside };
  } catch (error) {
    console.error(`${(error as Error).message}\nUsage: npm run bench -- [${ROWS.join('|')}]... [--minutes N]`);
    process.exit(2);
  }
}

const { rows, churnMinutes, inside } = readArguments();
const { TESTBED_RUN: scratch, TESTBED_TOOLS: tools, DESCHEDULER } = process.env;

if (!inside || !scratch || !tools) {
  // This row needs kubelets, and has clusters of its own.
  const missedCures = rows.includes('cures') ? await (await import('./cures/table.ts')).printCures() : 0;
  if (rows.join() === 'cures') process.exit(missedCures > 0 ? 1 : 0);
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1), '--inside'];
  const { status } = spawnSync(
    join(ROOT, 'test/testbed/with-cluster'),
    ['--api-only', '--tools', 'aws,node24', ...self],
    {
      stdio: 'inherit',
      env: { ...process.env, ...(DESCHEDULER && { DESCHEDULER: resolve(process.env.INIT_CWD ?? '.', DESCHEDULER) }) },
    },
  );
  process.exit(status === 0 && missedCures > 0 ? 1 : (status ?? 2));
}

// Only now: their helpers refuse to load outside the test bed.
testBedFolder();
const code: Record<string, Row> = {
  ...(await import('./rows/cli.ts')),
  ...(await import('./rows/exporter.ts')),
  ...(await import('./rows/functions.ts')),
  ...(await import('./rows/history.ts')),
  ...(await import('./rows/night.ts')),
};

const node = join(tools, 'node24/bin/node');
const population = new Population(
  new KubernetesCluster(await connect({ env: { KUBECONFIG: process.env.KUBECONFIG } })),
);
await population.prepare();
const bench: Bench = { population, node, scratch, churnMinutes };

const { gitVersion } = await population.call({ path: '/version' });
console.log(
  `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, load ${loadavg()[0].toFixed(1)};`,
  `Node.js ${String(execFileSync(node, ['--version'])).trim()}; Kubernetes ${gitVersion};`,
  `pods of ${(population.podBytes / 1000).toFixed(1)} KB\n`,
);
console.log('| Measure | Result | Target |\n| --- | --- | --- |');
let missed = 0;
for (const name of rows.filter((row) => row !== 'cures')) {
  const started = performance.now();
  for (const { measure, result, target = '', met } of await code[name](bench)) {
    console.log(`| ${measure} | ${result} | ${target}${met === false ? ': **MISSED**' : ''} |`);
    if (met === false) missed++;
  }
  console.error(`(${name} took ${Math.round((performance.now() - started) / 1000)} s)`);
}
process.exit(missed > 0 ? 1 : 0);

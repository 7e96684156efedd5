// `npm test`: the unit tests, then each e2e file beside a cluster of its own.
import { readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join, relative, sep } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import pLimit from 'p-limit';
import pc from 'picocolors';
import { installTools, interrupted, obstacle, runInOwnCluster, runUnitTests } from './runner/programs.ts';
import { NOTHING, sum, type Tally, verdict } from './runner/tally.ts';
import { ROOT } from './support/cluster/testbed.ts';

const MINUTE = 60_000;
/** These start first, so that the short files fill the gaps at the end. */
const SLOWEST = ['test/e2e/aws/', 'test/e2e/notices/', 'test/e2e/faults/', 'test/e2e/run/'];
/** This one keeps two cores busy. Beside it, crash loops and polling would make every file take several times as long. */
const NEEDS_TWO_CORES = 'test/e2e/aws/deployment.test.ts';
/** This one spends its minutes waiting for leases to run out, so it takes no turn from the others. */
const MOSTLY_WAITS = 'test/e2e/faults/api-server.test.ts';
const ONLY_IN_THE_LONG_FORM = 'test/e2e/long/';
/** These would take CI past 25 minutes. They run in the long form, or when a filter asks for them. */
const TOO_SLOW = ['test/e2e/aws/faults.test.ts', 'test/e2e/faults/machine.test.ts'];
const FAILED: Tally = { ...NOTHING, failed: 1 };
const LINES_REPEATED = 80;
/** The end of the output of each file that failed. It is shown again last, as CI may keep only the end of a log. */
const lastWords = new Map<string, string>();

function count(value: string): number {
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Give a whole number, such as 2.');
}

const command = new Command('npm test --')
  .argument('[filter...]', 'run only the files whose path contains one of these')
  .option('-t, --name <pattern>', 'run only the tests whose name matches')
  .option('--clusters <count>', 'how many e2e files run at once', count)
  .option('--chaos', 'run the long form of the fault and property tests')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();
const { name, clusters, chaos } = command.opts();
const vitestArgs = name === undefined ? [] : ['--testNamePattern', name];
const env: Record<string, string> = chaos ? { PODMEDIC_CHAOS: 'long' } : {};

function selectedFiles(): string[] {
  const filters = command.args.map((filter) => relative(ROOT, filter).replaceAll(sep, '/'));
  return readdirSync(join(ROOT, 'test'), { recursive: true, encoding: 'utf8' })
    .map((path) => `test/${path.replaceAll(sep, '/')}`)
    .filter((path) => chaos || !path.startsWith(ONLY_IN_THE_LONG_FORM))
    .filter((path) => chaos || filters.length > 0 || !TOO_SLOW.includes(path))
    .filter((path) => path.endsWith('.test.ts') && (filters.length === 0 || filters.some((it) => path.includes(it))))
    .sort();
}

const needsPackages = (file: string) => file.startsWith('test/e2e/package/');

/** Installing needs the network, which the test bed lacks. */
async function installPackages(): Promise<string | undefined> {
  try {
    return await (await import('./e2e/package/install.ts')).installPackages();
  } catch (error) {
    console.error(pc.red('The package could not be packed and installed:'), error);
    return undefined;
  }
}

async function e2eFile(file: string, packages: string | undefined, live: boolean): Promise<Tally> {
  const installed = needsPackages(file) ? packages : '';
  if (installed === undefined || interrupted.aborted) return FAILED;
  console.log(pc.dim(`Starting ${file}`));
  const started = Date.now();
  const { tally, output } = await runInOwnCluster(file, vitestArgs, {
    env: { ...env, PODMEDIC_INSTALLED: installed },
    timeout: (chaos ? 120 : 15) * MINUTE,
    live,
  });
  if (tally.failed > 0) lastWords.set(file, output.split('\n').slice(-LINES_REPEATED).join('\n'));
  const outcome = tally.failed > 0 ? pc.red('FAILED') : pc.green('Done');
  console.log(`${output}${outcome} ${file} in ${Math.round((Date.now() - started) / 1000)} s\n`);
  return tally;
}

async function e2eFiles(files: string[], packages: Promise<string | undefined>): Promise<Tally> {
  const folder = await packages;
  if (!(await installTools('cluster', 'node24', 'helm', ...(chaos ? ['programs', 'oldest'] : []))))
    return { ...NOTHING, failed: files.length };
  const rank = (file: string) => SLOWEST.toReversed().findIndex((folder) => file.startsWith(folder));
  const inOrder = files.toSorted((a, b) => rank(b) - rank(a));
  const run = (file: string) => e2eFile(file, folder, files.length === 1);
  const alone = availableParallelism() < 4 && files.includes(NEEDS_TWO_CORES) ? await run(NEEDS_TWO_CORES) : undefined;
  const cores = Math.min(6, availableParallelism());
  const limit = pLimit(clusters ?? cores);
  const inTurn = (file: string) => {
    // The files that follow the slowest have few crash loops, and mostly wait.
    if (rank(file) < 0) limit.concurrency = clusters ?? cores + 1;
    return (file === NEEDS_TWO_CORES && alone) || run(file);
  };
  const needsNoTurn = (file: string) => file === MOSTLY_WAITS && clusters === undefined;
  const tallies = await Promise.all(inOrder.map((file) => (needsNoTurn(file) ? run(file) : limit(inTurn, file))));
  if (folder) await rm(folder, { recursive: true, force: true });
  for (const file of inOrder.filter((_, index) => tallies[index].failed > 0)) {
    console.log(`${lastWords.get(file) ?? ''}${pc.red(`Failed: ${file}`)}`);
  }
  return sum(tallies);
}

function warnOfSkips({ skipped }: Tally, reason: string | undefined, skipsFail: boolean) {
  const rule = '='.repeat(100);
  const lines = [
    rule,
    'SKIPPED, so this run says nothing about:',
    ...skipped.map((what) => `  ${what}`),
    ...(reason ? [`The test bed cannot run here: ${reason}. See docs/testing.md.`] : []),
    ...(skipsFail ? ['With CI=true, a skip is a failure.'] : []),
    rule,
  ];
  console.log(pc.yellow(lines.join('\n')));
}

const files = selectedFiles();
const e2e = files.filter((file) => file.startsWith('test/e2e/'));
const unit = files.filter((file) => !e2e.includes(file));
if (files.length === 0) command.error(`No test file's path contains ${command.args.join(' or ')}.`);

// Some unit tests need moto or promtool, and skip themselves without them.
if (process.platform !== 'win32') await installTools('aws', 'promtool');
const reason = e2e.length > 0 ? await obstacle() : undefined;
// Beside the unit tests, which do not mind a busy machine.
const packages = !reason && e2e.some(needsPackages) ? installPackages() : Promise.resolve(undefined);
const tallies: Tally[] = [];
if (unit.length > 0) tallies.push((await runUnitTests([...vitestArgs, ...unit], { env })).tally);

if (reason) tallies.push({ ...NOTHING, skipped: e2e.map((file) => `${file} (the whole file)`) });
else if (e2e.length > 0) tallies.push(await e2eFiles(e2e, packages));
if (interrupted.aborted) process.exit(130);

const total = sum(tallies);
const skipsFail = ['true', '1'].includes(process.env.CI);
// vitest reports the tests that a name pattern leaves out as skipped.
if (total.skipped.length > 0 && (name === undefined || reason)) warnOfSkips(total, reason, skipsFail);
for (const failure of total.failures) console.log(pc.red(`Failed: ${failure}`));
const { line, ok } = verdict(total, skipsFail);
console.log(line);
process.exitCode = ok ? 0 : 1;

// The child processes of a test run.
import { spawn } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../support/cluster/testbed.ts';
import { type Report, tallyOf } from './tally.ts';

const WITH_CLUSTER = join(ROOT, 'test/testbed/with-cluster');
const VITEST = [process.execPath, join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run'];

const interruption = new AbortController();
export const interrupted = interruption.signal;
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());

interface Options {
  env?: Record<string, string>;
  /** Show the output as it comes, in place of returning it. */
  live?: boolean;
  timeout?: number;
}

function execute([program, ...args]: string[], { env, live, timeout }: Options = {}) {
  return new Promise<{ succeeded: boolean; output: string }>((resolve) => {
    const stream = live ? 'inherit' : 'pipe';
    const child = spawn(program, args, {
      ...{ cwd: ROOT, env: { ...process.env, ...env }, timeout, signal: interrupted },
      stdio: ['ignore', stream, stream],
    });
    let output = '';
    for (const source of [child.stdout, child.stderr])
      source?.setEncoding('utf8').on('data', (text) => (output += text));
    child.on('error', (error) => (output += interrupted.aborted ? '' : `${error.message}\n`));
    child.on('close', (code) => {
      if (child.killed && !interrupted.aborted) output += `Stopped after ${timeout / 60_000} minutes.\n`;
      resolve({ succeeded: code === 0, output });
    });
  });
}

/** Why the test bed cannot run on this machine, if it cannot. */
export async function obstacle(): Promise<string | undefined> {
  if (process.platform !== 'linux') return `it needs Linux, and this is ${process.platform}`;
  const { succeeded, output } = await execute([WITH_CLUSTER, '--check']);
  return succeeded ? undefined : output.trim();
}

export async function installTools(...sets: string[]): Promise<boolean> {
  return (await execute([join(ROOT, 'test/testbed/install-tools'), '--quiet', ...sets], { live: true })).succeeded;
}

async function vitest(wrapper: string[], args: string[], options: Options) {
  const folder = await mkdtemp(join(tmpdir(), 'podmedic-report-'));
  const file = join(folder, 'report.json');
  const reporters = [
    `--reporter=${options.live ? 'default' : 'verbose'}`,
    '--reporter=json',
    `--outputFile.json=${file}`,
  ];
  const { succeeded, output } = await execute([...wrapper, ...VITEST, ...reporters, ...args], options);
  const report: Report = await readFile(file, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
  await rm(folder, { recursive: true });
  return { output, tally: tallyOf(report, succeeded) };
}

export const runUnitTests = (args: string[], options: Options) =>
  vitest([], ['--project=fast', '--project=built', ...args], { ...options, live: true });

/** A line such as `// testbed: --api-only` in the file gives with-cluster its options. */
export async function runInOwnCluster(file: string, args: string[], options: Options) {
  const flags = /^\/\/ testbed: (.+)$/m.exec(await readFile(join(ROOT, file), 'utf8'))?.[1].split(' ') ?? [];
  // Concurrent scenarios mostly wait, so vitest's limit of five at once would only add to the time.
  return vitest([WITH_CLUSTER, ...flags], ['--project=e2e', '--maxConcurrency=100', ...args, file], options);
}

// `npm run bench -- cures`: the same broken workloads in three clusters, at the kubelet's real back-off.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../context.ts';

const ARMS = { nothing: 'Doing nothing', script: 'The grep-and-delete script', podmedic: 'podmedic' };

async function play(arm: string) {
  const command = ['--two-nodes', process.execPath, ...process.execArgv, join(import.meta.dirname, 'arm.ts'), arm];
  const options = { env: { ...process.env, MAX_BACKOFF: '300s' }, maxBuffer: 1 << 26 };
  const { stdout, stderr } = await promisify(execFile)(join(ROOT, 'test/testbed/with-cluster'), command, options);
  process.stderr.write(stderr);
  return JSON.parse(stdout);
}

/** Returns how many of podmedic's results are not what the row asks. */
export async function printCures(): Promise<number> {
  const columns = await Promise.all(Object.keys(ARMS).map(play));
  const [alone, , treated] = columns;
  const isMet = ({ met, seconds }, row: number) => met && (seconds === undefined || seconds <= alone[row].seconds / 5);
  const line = (cells: string[]) => console.log(`| ${cells.join(' | ')} |`);
  line(['Broken by', ...Object.values(ARMS)]);
  line(Array(4).fill('---'));
  for (const [row, { brokenBy }] of treated.entries()) {
    const results = columns.map((column) => column[row].result);
    line([brokenBy, ...results.with(2, results[2] + (isMet(treated[row], row) ? '' : ': **MISSED**'))]);
  }
  const counted = columns.map((column) => column.filter(({ counts }) => counts));
  line([
    `**Cured, of the first ${counted[0].length}**`,
    ...counted.map((column) => `**${column.filter(({ met }) => met).length}**`),
  ]);
  return treated.filter((outcome, row) => !isMet(outcome, row)).length;
}

import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStateFolder } from '../../../shared/adapters/files/state-folder.ts';
import type { Incident } from '../../../shared/model/incident.ts';
import { DAY, HOUR } from '../../../shared/model/time.ts';
import { pastIncident, writeOldIncidents } from '../../support/old-history.ts';
import { stickingCronJob } from '../../support/sticking-cronjob.ts';
import { atMost, type Figure, ROOT, type Row } from '../context.ts';
import { Measured, medianOfThree } from '../processes.ts';

const BIN = join(ROOT, 'dist/podmedic.mjs');
const UNRESOLVED = 20;
const RUNS = 400;

/** Spread over 80 days, so that none has expired. */
function* pastIncidents(count: number): Generator<Incident> {
  const newest = Date.now() - HOUR;
  const givenUp = { status: 'gave-up', resolution: undefined, resolvedAt: undefined } as const;
  for (let age = 0; age < count; age++) {
    const opened = newest - Math.round((age / count) * 80 * DAY);
    yield pastIncident(age, opened, age % (count / UNRESOLVED) === 0 ? givenUp : {});
  }
}

const podmedic = (dir: string, ...words: string[]) => new Measured([process.execPath, BIN, ...words, '--state', dir]);

async function list(dir: string, rows: number, ...flags: string[]) {
  const command = podmedic(dir, 'incidents', 'list', ...flags);
  const usage = await command.toEnd();
  const printed = command.output.match(/^\d{8}-/gm)?.length;
  if (printed !== rows) throw new Error(`"incidents list" printed ${printed} incidents, and not ${rows}`);
  return usage;
}

async function timeLists(dir: string, count: number): Promise<Figure[]> {
  writeOldIncidents(dir, pastIncidents(count));
  // The index takes a file on trust only once it is two seconds old.
  await sleep(2000);
  const first = await list(dir, 100);
  const page = await medianOfThree(() => list(dir, 100));
  const filtered = await medianOfThree(() => list(dir, UNRESOLVED, '--status', 'open,gave-up'));
  return [
    atMost(`\`incidents list\`, the newest page of ${count.toLocaleString('en')} incidents`, page.wall, 1, ' s'),
    { measure: `The same with a filter that only ${UNRESOLVED} fit`, result: `${filtered.wall.toFixed(2)} s` },
    { measure: 'The first call, on a folder that has no index', result: `${first.wall.toFixed(2)} s` },
  ];
}

/** It has to make the index, clear what has expired, and catch up with the commits of other processes. */
async function peakOfRun(dir: string, scratch: string): Promise<Figure> {
  rmSync(join(dir, 'index'), { recursive: true });
  // Clearing this away is the last step of the hourly chore.
  const leftOver = join(dir, 'records/left.json.0123abcd.tmp');
  writeFileSync(leftOver, '');
  utimesSync(leftOver, 1000, 1000);
  const policies = join(scratch, 'history-policies.yaml');
  writeFileSync(policies, execFileSync(process.execPath, [BIN, 'policies', 'defaults']));

  const run = podmedic(dir, 'run', '--policies', policies);
  try {
    await run.until('watching');
    await run.until('the end of the chore', () => !existsSync(leftOver));
    const { table } = await openStateFolder(dir, { create: false });
    // Two commits between two of its looks make it go through the folder again.
    for (const id of ['a', 'b']) await table.transact([{ op: 'delete', collection: 'click', id }]);
    await sleep(4000);
    return atMost('`run` on the larger folder: peak memory', run.usage().megabytes, 150, ' MB', 0);
  } finally {
    await run.stop();
  }
}

function sizeOf(folder: string): string {
  const entries = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, String(name))));
  const files = entries.filter((entry) => entry.isFile());
  return `${files.length} files, ${Math.round(files.reduce((bytes, { size }) => bytes + size, 0) / 1000)} KB`;
}

/** The engine on a simulated cluster, with its evidence in a real folder. */
async function evidenceOfCronJob(dir: string): Promise<Figure> {
  const { evidence } = await openStateFolder(dir, { create: true });
  const { rig, runOnce } = stickingCronJob(evidence);
  const sizes: string[] = [];
  for (let run = 1; run <= RUNS; run++) {
    await runOnce();
    if (run === RUNS / 10 || run === RUNS) sizes.push(sizeOf(join(dir, 'evidence')));
  }
  const failed = rig.measured.filter((it) => it.metric === 'action' && it.outcome === 'taken').length;
  if (failed !== RUNS) throw new Error(`podmedic failed ${failed} runs of ${RUNS}`);
  return {
    measure: `Evidence of a CronJob that always sticks, after ${RUNS / 10} and ${RUNS} runs`,
    result: sizes.join('; '),
  };
}

export const history: Row = async ({ scratch }) => {
  const [small, large] = [join(scratch, 'history-small'), join(scratch, 'history-large')];
  return [
    ...(await timeLists(small, 10_000)),
    ...(await timeLists(large, 100_000)),
    await peakOfRun(large, scratch),
    await evidenceOfCronJob(join(scratch, 'history-evidence')),
  ];
};

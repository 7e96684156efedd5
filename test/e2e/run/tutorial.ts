// Types the commands of docs/tutorial.md into a shell, and expects the output that the page shows.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { eventually } from '../../support/cluster/api.ts';
import { IMAGE } from '../../support/cluster/manifests.ts';
import { BIN, environment } from '../../support/cluster/podmedic.ts';
import { testBedFolder } from '../../support/cluster/testbed.ts';
import { codeBlocks } from '../../support/code-blocks.ts';

const PAGE = 'docs/tutorial.md';
const INCIDENT_ID = /\d{8}-[0-9a-f]{8}/g;
/** These only read, so they are repeated until the cluster has caught up, as a reader would. */
const ONLY_READS = /^podmedic (diagnose|policies test|incidents|why)/;

const STEPS = codeBlocks(PAGE, 'console')
  .flatMap((block) => block.split(/^\$ /m).slice(1))
  .map((step) => step.trimEnd().split('\n'))
  .map(([command, ...shown]) => ({ command: command.replace('busybox:1.37', IMAGE), shown }));

/** IDs, pod names, ages and the width of columns differ from run to run, and "…" stands for anything. */
const patternOf = (line: string) =>
  new RegExp(
    `^\\s*${line
      .trim()
      .replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
      .replace(INCIDENT_ID, '\\S+')
      .replace(/web-\w+-\w+/, 'web-\\S+')
      .replace(/\b\d+s\b/g, '\\w+')
      .replace(/ *… */g, '.*')
      .replace(/ +/g, ' +')}$`,
    'm',
  );

export async function followTutorial({ expect, onTestFinished }: TestContext) {
  const folder = join(testBedFolder(), 'tutorial');
  mkdirSync(join(folder, 'bin'), { recursive: true });
  symlinkSync(BIN, join(folder, 'bin/podmedic'));
  writeFileSync(join(folder, 'policies.yaml'), codeBlocks(PAGE, 'yaml')[0]);
  const env = environment({ PATH: `${folder}/bin:${process.env.PATH}`, NO_COLOR: '1' });

  let incidentId = '';
  function type(command: string) {
    const child = spawn('bash', ['-c', `exec ${command.replace(INCIDENT_ID, incidentId)} 2>&1`], { cwd: folder, env });
    const terminal = { child, output: '' };
    child.stdout.on('data', (text) => (terminal.output += text));
    return terminal;
  }
  async function typeAndWait(command: string) {
    const terminal = type(command);
    const [status] = await once(terminal.child, 'close');
    // `diagnose` exits with 1 when something is stuck.
    expect(status, `${command}\n${terminal.output}`).toBe(command.startsWith('podmedic diagnose') ? 1 : 0);
    return terminal.output;
  }

  let run: ChildProcess | undefined;
  onTestFinished(() => void run?.kill('SIGKILL'));
  expect(STEPS.length).toBeGreaterThan(10);
  for (const { command, shown } of STEPS) {
    const check = (output: string) => {
      for (const line of shown) expect(output, command).toMatch(patternOf(line));
      incidentId ||= /incident=(\S+)/.exec(output)?.[1] ?? '';
    };
    if (command.startsWith('podmedic run')) {
      if (run?.kill('SIGINT')) await once(run, 'close');
      const terminal = type(command);
      run = terminal.child;
      await eventually(() => check(terminal.output));
    } else if (ONLY_READS.test(command)) await eventually(async () => check(await typeAndWait(command)));
    else check(await typeAndWait(command));
  }
}

// What the demo tells and shows, whether the cluster is live or recorded.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pc from 'picocolors';
import type { Incident } from '../../shared/model/incident.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { LogFields } from '../../shared/model/ports/telemetry.ts';
import { incidents } from '../../shared/model/records.ts';
import { oneLine } from '../../shared/redaction/printable.ts';
import { ROOT } from '../support/cluster/testbed.ts';

export const NAMESPACE = 'shop';
export const BIN = join(ROOT, 'dist/podmedic.mjs');
export const POLICY_FILE = join(import.meta.dirname, 'policies.yaml');
/** The exit status of a live demo that went wrong, as against a cluster that did not come up. */
export const DEMO_FAILED = 3;

const PLOT = [
  { workload: 'Deployment/cart', fault: 'crashes on stale settings that a new pod would not have', end: 'recovered' },
  { workload: 'Deployment/checkout', fault: 'has two pods that crash whatever is done', end: 'gave-up' },
  { workload: 'Deployment/search', fault: 'is killed at its memory limit, as any new pod would be', end: 'recovered' },
  { workload: 'Deployment/storefront', fault: 'was just given a tag that does not exist', end: 'recovered' },
  { workload: 'Job/invoices', fault: 'needs a Secret that is missing', end: 'contained' },
  { workload: 'Pod/toolbox', fault: 'crashes, but nothing would replace it', end: 'bare-pod' },
];
const WIDTH = Math.max(...PLOT.map(({ workload }) => workload.length));
const COLOURS = { opened: pc.red, acted: pc.cyan, held: pc.yellow, 'gave-up': pc.yellow, resolved: pc.green };

export const heading = (text: string) => console.log(`\n${pc.bold(text)}\n`);
export const typed = (command: string) => console.log(pc.cyan(`$ ${command}`));

export function introduce() {
  heading('1. Six things are wrong in the namespace "shop"');
  for (const { workload, fault } of PLOT) console.log(`  ${workload.padEnd(WIDTH)}  ${fault}`);
}

export function beforeDiagnosis() {
  heading('2. podmedic says why, and changes nothing');
  typed(`podmedic diagnose -n ${NAMESPACE}`);
}

export function beforeTreatment() {
  heading('3. podmedic applies these policies: it saves the evidence, acts once, and checks whether that helped');
  console.log(pc.dim(readFileSync(POLICY_FILE, 'utf8').replace(/^(?=.)/gm, '  ')));
  typed('podmedic run --policies policies.yaml');
}

/** One line of podmedic's log, cut down to fit a screen. */
export function narrate(elapsed: number, message: string, { workload, event, code }: LogFields) {
  const time = pc.dim(`${Math.max(0, Math.round(elapsed / 1000))}s`.padStart(5));
  const subject = workload === undefined ? '' : `${String(workload).padEnd(WIDTH)}  `;
  const label = event === undefined ? '' : `${(COLOURS[String(event)] ?? pc.reset)(String(event).padEnd(12))} `;
  console.log(`${time}  ${subject}${label}${oneLine(message, 200)}${code ? pc.dim(` [${code}]`) : ''}`);
}

export const incidentsIn = async (table: Table) => (await incidents.list(table)).map(({ data }) => data);

const endOf = ({ status, resolution, held }: Incident) => (status === 'open' ? held?.code : (resolution ?? status));

/** The workloads that have not yet come to the end that the story has for them. */
export const unfinished = (all: readonly Incident[]): string[] =>
  PLOT.filter(({ workload, end }) => !all.some((it) => it.workload === workload && endOf(it) === end)).map(
    ({ workload }) => workload,
  );

/** Runs the built CLI with its output on the screen. Status 1 means findings, which the demo is about. */
export async function podmedic(...args: string[]) {
  const [status] = await once(spawn(process.execPath, [BIN, ...args], { stdio: ['ignore', 1, 2] }), 'close');
  if (status !== 0 && status !== 1) throw new Error(`podmedic ${args.join(' ')} failed`);
}

export async function showRecord(state: string, all: readonly Incident[]) {
  heading('4. What was done, and why, is on record');
  const { id } = all.find(({ workload }) => workload === 'Job/invoices');
  for (const args of [
    ['incidents', 'list'],
    ['incidents', 'show', id],
  ]) {
    typed(`podmedic ${args.join(' ')}`);
    await podmedic(...args, '--state', state);
    console.log();
  }
}

export function conclude() {
  heading('To see what it would do on your own cluster, with nothing changed:');
  typed('npx podmedic run');
}

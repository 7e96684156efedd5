import pLimit from 'p-limit';
import colors from 'picocolors';
import type { Check } from '../../shared/deploy/cluster-checks.ts';
import type { Environment } from '../../shared/model/environment.ts';
import { UserError } from '../../shared/model/errors.ts';
import { choiceFix, quoted } from '../../shared/model/input/wording.ts';
import { oneLine } from '../../shared/redaction/printable.ts';
import type { AwsFlags } from '../options.ts';
import { accountChecks } from './account-checks.ts';
import { prepareCheckup } from './checkup.ts';
import { clusterChecks } from './cluster-checks.ts';
import { drill, type DrillOptions } from './drill/drill.ts';
import { checkDestinationsFile } from './notice-checks.ts';

export interface DoctorOptions extends AwsFlags, DrillOptions {
  readonly drill?: boolean;
  readonly config?: string;
  readonly destinations?: string;
  readonly slackManifest?: string;
  readonly output: 'text' | 'json';
}

interface Section {
  /** Null for the deployment as a whole. */
  readonly cluster: string | null;
  /** In a drill. */
  readonly workload?: string;
  readonly checks: readonly Check[];
}

const PAINT = { ok: colors.green, warn: colors.yellow, fail: colors.red, skipped: colors.dim };
const INDENT = ' '.repeat(31);

function lineOf({ id, status, detail, fix }: Check): string {
  const line = `  ${PAINT[status](status.padEnd(8))} ${id.padEnd(19)} ${oneLine(detail, 1500)}\n`;
  return fix === undefined ? line : `${line}${INDENT}Fix: ${oneLine(fix, 1500)}\n`;
}

function asText(whole: string, sections: readonly Section[]): string {
  const all = sections.flatMap(({ checks }) => checks);
  const count = (status: Check['status']): number => all.filter((check) => check.status === status).length;
  return [
    ...sections.map(
      ({ cluster, workload, checks }) =>
        `${colors.bold(oneLine(workload ?? cluster ?? whole, 200))}\n${checks.map(lineOf).join('')}`,
    ),
    `${count('ok')} ok, ${count('warn')} to look at, ${count('fail')} failed, ${count('skipped')} skipped\n`,
  ].join('\n');
}

function asJson(about: object, sections: readonly Section[]): string {
  const checks = sections.flatMap(({ cluster, workload, checks }) =>
    checks.map((check) => ({ cluster, workload, ...check, fix: check.fix ?? null })),
  );
  return `${JSON.stringify({ ...about, checks }, null, 2)}\n`;
}

function print(sections: readonly Section[], { output }: DoctorOptions, title: string, about: object): 0 | 1 {
  process.stdout.write(output === 'json' ? asJson(about, sections) : asText(title, sections));
  return sections.some(({ checks }) => checks.some(({ status }) => status === 'fail')) ? 1 : 0;
}

/** Returns the exit status. */
export async function doctor(wanted: readonly string[], options: DoctorOptions, env: Environment): Promise<0 | 1> {
  const slack = { apiUrl: env.PODMEDIC_SLACK_API_URL, manifestFile: options.slackManifest };
  const file = options.destinations;
  if (file !== undefined)
    return print([{ cluster: null, checks: await checkDestinationsFile(file, env, slack) }], options, file, { file });

  const checkup = await prepareCheckup(options);
  const known = checkup.clusters.map(({ name }) => name);
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UserError(`"${checkup.name}" has no cluster ${quoted(unknown)}; ${choiceFix(unknown, known)}`);

  const clusters = checkup.clusters.filter(({ name }) => wanted.length === 0 || wanted.includes(name));
  const { name, account, region, deployment } = checkup;
  const about = { name, account, region, deployed: deployment !== undefined };
  if (options.drill) {
    const cluster = clusters[0]?.name ?? null;
    const results = await drill(checkup, clusters, options);
    return print(
      results.map(({ title, checks }) => ({ cluster, workload: title, checks })),
      options,
      name,
      about,
    );
  }

  const [whole, each] = await Promise.all([
    accountChecks(checkup, slack),
    pLimit(4).map(clusters, async (cluster) => ({
      cluster: cluster.name,
      checks: await clusterChecks(checkup, cluster),
    })),
  ]);
  const sections = [{ cluster: null, checks: whole }, ...each];
  const title = `${name} in ${account}, ${region}${deployment ? '' : ' (not deployed yet)'}`;
  return print(sections, options, title, about);
}

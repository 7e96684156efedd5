// `podmedic fix`: one workload, the person's own access, and the same engine and guards as everywhere.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { openStateFolder } from '../../shared/adapters/files/state-folder.ts';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { connect } from '../../shared/adapters/kubernetes/connect/kubeconfig.ts';
import { quoteText } from '../../shared/diagnosis/next-step.ts';
import { compactTime } from '../../shared/engine/ids.ts';
import type { EngineOptions } from '../../shared/engine/options.ts';
import { propose } from '../../shared/engine/preview/propose.ts';
import { OwnerReader, scopeOf } from '../../shared/engine/read/owners.ts';
import type { Round } from '../../shared/engine/read/round.ts';
import { UserError } from '../../shared/model/errors.ts';
import { fixesNotInSource, isInForce, type Scope } from '../../shared/model/incident.ts';
import { quoted } from '../../shared/model/input/wording.ts';
import { kindAndName } from '../../shared/model/kubernetes/meta.ts';
import { REMEDIES } from '../../shared/model/remedy.ts';
import { isDue, type Patient } from '../../shared/model/view.ts';
import { MEMORY_FIX, memorySchema } from '../../shared/policy/schema/memory.ts';
import { printable } from '../../shared/redaction/printable.ts';
import { confirm } from '../confirm.ts';
import { durationFlag } from '../flag-values.ts';
import { parseWorkload, readWorkload } from '../named-workload.ts';
import type { ClusterFlags } from '../options.ts';
import { note, print, printJson } from '../output/print.ts';
import { identityOf } from '../run/identity.ts';
import { type Bounds, onlyLooking, policiesFor } from './remedy-policies.ts';
import { showDiagnosis, showPlan } from './show.ts';
import { type Course, type FixResult, treat } from './treat.ts';

const [CURED, NOT_CURED] = [0, 1];

export interface FixFlags extends ClusterFlags {
  readonly namespace?: string;
  readonly yes?: boolean;
  readonly maxMemory?: string;
  readonly settle: string;
  readonly timeout: string;
  readonly state?: string;
  readonly output: 'text' | 'patch';
}

function boundsOf({ maxMemory, settle }: FixFlags): Bounds {
  const bytes = maxMemory === undefined ? undefined : memorySchema.safeParse(maxMemory);
  if (bytes?.success === false) throw new UserError(`--max-memory is ${quoted(maxMemory)}; ${MEMORY_FIX}`);
  return { maxMemory: bytes?.data, settle: durationFlag('--settle', settle) };
}

/** The patient with the most direct remedy. */
function patientToTreat({ patients }: Round): Patient | undefined {
  const rank = ({ diagnosis }: Patient): number => REMEDIES.indexOf(diagnosis.remedy);
  return patients.filter(isDue).sort((a, b) => rank(a) - rank(b))[0];
}

const newStateFolder = (): string =>
  join(process.env.XDG_STATE_HOME ?? join(homedir(), '.local/state'), 'podmedic', `fix-${compactTime(Date.now())}`);

function report({ isCured, why, incident }: FixResult, state: string): void {
  print(printable(isCured ? 'Cured.' : `Not cured: ${why}.`));
  if (!incident) return;
  const onRecord = `${incident.id} --state ${quoteText(state)}`;
  const lines = isCured
    ? fixesNotInSource(incident).flatMap(({ summary, patch }) => [
        `Put this in its manifest, or a deploy may undo it: ${summary}`,
        `  ${JSON.stringify(patch)}`,
      ])
    : [];
  lines.push(`The evidence: podmedic incidents show ${onRecord}`);
  if (isCured && incident.attempts.some((attempt) => isInForce(attempt) && !attempt.resize))
    lines.push(`To take it back: podmedic undo ${onRecord}`);
  print(printable(lines.join('\n')));
}

async function apply(
  options: Omit<Course['options'], 'table' | 'evidence'>,
  scope: Scope,
  timeout: number,
  flags: FixFlags,
): Promise<number> {
  const state = flags.state ?? newStateFolder();
  const folder = await openStateFolder(state, { create: true });
  const stop = new AbortController();
  const abort = (): void => {
    stop.abort();
  };
  const unlock = await folder.lockForRun(abort);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, abort);
  try {
    const { table, evidence } = folder;
    const result = await treat({
      options: { ...options, table, evidence, soleWorker: true },
      scope,
      timeout,
      signal: stop.signal,
    });
    report(result, state);
    return result.isCured ? CURED : NOT_CURED;
  } finally {
    await unlock();
  }
}

function refuse(why: string): number {
  note(`Nothing was changed: ${why}.`);
  return NOT_CURED;
}

function printPatch(patient: Patient | undefined, scope: Scope): number {
  const fix = patient?.diagnosis.fix;
  if (fix) printJson(fix.patch);
  else
    note(
      `podmedic knows no patch for ${kindAndName(scope)}. ${patient?.diagnosis.advice ?? 'Nothing in it is stuck.'}`,
    );
  return fix ? CURED : NOT_CURED;
}

async function fixScope(
  cluster: EngineOptions['cluster'],
  scope: Scope,
  bounds: Bounds,
  timeout: number,
  flags: FixFlags,
): Promise<number> {
  const reading = { cluster, clock: Date.now, asksAboutSecrets: true };
  const { round } = await propose({ ...reading, policies: () => onlyLooking(bounds) }, scope);
  const patient = patientToTreat(round);
  if (flags.output === 'patch') return printPatch(patient, scope);
  if (!patient) {
    note(`Nothing that podmedic could fix is stuck in ${kindAndName(scope)}.`);
    return round.patients.length === 0 ? CURED : NOT_CURED;
  }
  showDiagnosis(patient, round);

  const policies = policiesFor(patient, scope, bounds);
  if (!policies) return refuse(`the remedy is "${patient.diagnosis.remedy}", so follow the advice above`);
  const options = { ...reading, policies: () => policies };
  const { decision, round: planned } = await propose(options, scope);
  if (decision?.outcome === 'held') return refuse(`${decision.hold.reason} (${decision.hold.code})`);
  if (decision?.outcome !== 'act')
    return refuse(
      decision?.incident.timeline.findLast(({ code }) => code)?.message ?? 'its trouble has just changed; try again',
    );
  showPlan(decision, planned);
  if (!(await confirm(flags))) return refuse('you said no');

  const { view } = (await propose(options, scope)).round;
  if (view.currentRevision !== planned.view.currentRevision)
    return refuse('it has a new revision since; run the command again');
  return apply(options, scope, timeout, flags);
}

/** Returns the exit status. */
export async function fixWorkload(words: readonly string[], flags: FixFlags): Promise<number> {
  const [named, bounds, timeout] = [parseWorkload(words), boundsOf(flags), durationFlag('--timeout', flags.timeout)];
  const connection = await connect({ ...flags, env: process.env });
  const api = new KubernetesCluster(connection);
  try {
    const object = await readWorkload(api, named, flags.namespace ?? connection.namespace ?? 'default');
    const scope = scopeOf(object, await new OwnerReader(api).chainOf(object));
    const cluster = { ...identityOf(connection, undefined), context: connection.context, api };
    return await fixScope(cluster, scope, bounds, timeout, flags);
  } finally {
    api.close();
  }
}

// Runs the engine on one workload until there is a verdict.
import { setTimeout as sleep } from 'node:timers/promises';
import { Engine } from '../../shared/engine/engine.ts';
import { PASSING_HOLDS } from '../../shared/engine/incident/record-decisions.ts';
import { describeUndo, undo } from '../../shared/engine/operator/undo.ts';
import type { EngineOptions } from '../../shared/engine/options.ts';
import { WorkloadState } from '../../shared/engine/state/workload-state.ts';
import { UnavailableError } from '../../shared/model/errors.ts';
import { type Incident, isInForce, isPending, type Scope } from '../../shared/model/incident.ts';
import type { LogFields } from '../../shared/model/ports/telemetry.ts';
import { formatDuration, SECOND } from '../../shared/model/time.ts';
import { oneLine } from '../../shared/redaction/printable.ts';
import { currentUser } from '../flag-values.ts';
import { note } from '../output/print.ts';

export interface Course {
  readonly options: Omit<EngineOptions, 'log' | 'meter'>;
  readonly scope: Scope;
  readonly timeout: number;
  /** The person has had enough. */
  readonly signal: AbortSignal;
}

export interface FixResult {
  readonly isCured: boolean;
  readonly why: string;
  readonly incident: Incident | undefined;
}

const isRecovered = ({ resolution }: Incident): boolean => resolution === 'recovered' || resolution === 'superseded';

function resultOf(incident: Incident | undefined): FixResult | undefined {
  if (!incident)
    return { isCured: false, why: 'its trouble has changed since it was shown; run the command again', incident };
  const { status, held, attempts, resolution } = incident;
  if (attempts.some(({ state }) => state === 'acting')) return undefined;
  if (status === 'resolved')
    return { isCured: isRecovered(incident), why: `its incident ended as ${resolution ?? ''}`, incident };
  if (attempts.some(isPending)) return undefined;
  if (status === 'gave-up' || attempts.some(({ undoneAt }) => undoneAt))
    return { isCured: false, why: 'the remedy did not help', incident };
  // A pod that crashes every few hours stays on record for hours after its cure.
  const isCured = incident.symptom === 'recurring-crash' && attempts.at(-1)?.state === 'helped';
  if (isCured) return { isCured, why: 'its pods have settled', incident };
  return held && !PASSING_HOLDS.includes(held.code)
    ? { isCured: false, why: `${held.reason} (${held.code})`, incident }
    : undefined;
}

async function newestIncident({ options: { table, cluster }, scope }: Course): Promise<Incident | undefined> {
  return (await WorkloadState.load(table, cluster.name, scope)).incidents.at(-1);
}

async function followToTheEnd(course: Course): Promise<FixResult> {
  const started = Date.now();
  const say = (message: string, fields?: LogFields): void => {
    if (fields?.event !== 'opened')
      note(`${formatDuration(Date.now() - started).padStart(6)}  ${oneLine(message, 400)}`);
  };
  const engine = new Engine({ ...course.options, log: { info: say, warn: say, error: say }, meter: () => undefined });
  for (;;) {
    await engine.pass(course.scope).catch((error: unknown) => {
      if (!(error instanceof UnavailableError)) throw error;
      say(`Trying again: ${error.message}`);
    });
    const incident = await newestIncident(course);
    const result = resultOf(incident);
    if (result) return result;
    if (course.signal.aborted) return { isCured: false, why: 'it was interrupted', incident };
    if (Date.now() - started >= course.timeout)
      return { isCured: false, why: `there was no verdict in ${formatDuration(course.timeout)}`, incident };
    await sleep(SECOND);
  }
}

/** What did not help is taken back, as far as it can be. */
export async function treat(course: Course): Promise<FixResult> {
  const result = await followToTheEnd(course);
  const { incident, isCured } = result;
  if (!isCured && incident?.attempts.some((attempt) => isInForce(attempt) && !attempt.resize)) {
    const { table, cluster, clock } = course.options;
    await undo(
      { table, api: cluster.api, clock, wait: () => sleep(SECOND), by: currentUser() },
      incident,
      (attempt) => {
        note(`Undone: ${describeUndo(attempt)}`);
      },
    );
  }
  return result;
}

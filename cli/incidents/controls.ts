import {
  ackIncident,
  answerIncident,
  type ApprovalAnswer,
  retryIncident,
} from '../../shared/engine/operator/controls.ts';
import { pausesInForce } from '../../shared/engine/operator/pauses.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import { pauseCovering } from '../../shared/model/pause.ts';
import { oneLine, printable } from '../../shared/redaction/printable.ts';
import { openBackend } from '../backend.ts';
import { currentUser, durationFlag } from '../flag-values.ts';
import type { StateOptions } from '../options.ts';
import { note, print } from '../output/print.ts';
import { whenText } from '../output/time.ts';
import { describePause } from '../pause/describe.ts';

const LONGEST_NOTE = 500;

const named = ({ id, workload, namespace }: IncidentRecord): string =>
  printable(`Incident ${id} (${workload}${namespace && ` in ${namespace}`})`);

export async function ack(
  id: string,
  options: StateOptions & { readonly for: string; readonly note?: string },
): Promise<void> {
  const duration = durationFlag('--for', options.for);
  const { table } = await openBackend(options);
  const now = Date.now();
  const incident = await ackIncident(
    table,
    id,
    duration,
    { by: currentUser(), now },
    oneLine(options.note ?? '', LONGEST_NOTE) || undefined,
  );
  if (incident.ackedUntil === undefined) {
    print(`${named(incident)} is no longer quiet.`);
    return;
  }
  print(`${named(incident)} is quiet until ${whenText(incident.ackedUntil, now)}.`);
  if (incident.status === 'resolved') note('It is resolved, so this matters only if it reopens.');
  if (incident.status === 'open' && incident.mode === 'enforce')
    note('Its actions go on; "podmedic pause" stops those.');
}

export async function retry(id: string, options: StateOptions): Promise<void> {
  const { table } = await openBackend(options);
  const now = Date.now();
  const incident = await retryIncident(table, id, { by: currentUser(), now });
  print(`${named(incident)} has its attempts back, and starts again at the first step of its policy.`);

  if (incident.mode !== 'enforce') note(`Its policy was last in ${incident.mode}, where nothing is done.`);
  const pause = pauseCovering(await pausesInForce(table, now), incident, now);
  if (pause) note(`Nothing is done while it is paused: ${describePause(pause, now)}.`);
}

export async function answer(
  id: string,
  decision: ApprovalAnswer['decision'],
  options: StateOptions & { readonly request?: string },
): Promise<void> {
  const { table } = await openBackend(options);
  const incident = await answerIncident(
    table,
    id,
    { decision, request: options.request },
    { by: currentUser(), now: Date.now() },
  );
  print(`${named(incident)}: you have ${decision} the step to ${printable(incident.approval?.description ?? '')}.`);
  note(
    decision === 'approved'
      ? 'podmedic looks again first, and acts only if the step is still the same and every guard allows it.'
      : `It will not ask again in this incident, unless you run "podmedic incidents retry ${incident.id}".`,
  );
}

// A press of a button is recorded first, and carried out by the engine. So whatever takes the press needs no right to
// write an incident, by which it could direct an action.
import * as z from 'zod';
import { whyNotAnswerable } from '../../model/approval.ts';
import { UnavailableError, UserError } from '../../model/errors.ts';
import type { IncidentRecord } from '../../model/incident.ts';
import { pauseCovering } from '../../model/pause.ts';
import type { Table } from '../../model/ports/table.ts';
import { Collection, incidentRecords } from '../../model/records.ts';
import { BUTTON_LASTS, BUTTONS, buttonValueSchema } from '../../model/slack-buttons.ts';
import { DAY, formatDuration, iso } from '../../model/time.ts';
import { workloadId } from '../../model/workload.ts';
import { notePause } from '../incident/incident-transitions.ts';
import { hashOf } from '../read/revisions.ts';
import { ackIncident, answerIncident, changeIncident } from './controls.ts';
import { findIncident } from './history.ts';
import { addPauses, pausesInForce } from './pauses.ts';

/** Longer than Slack repeats a delivery, or a signature counts. */
const KEPT_FOR = DAY;
const MARK = '#click-';

const clickSchema = z.object({
  version: z.literal(1),
  button: z.enum(BUTTONS),
  ...buttonValueSchema.shape,
  by: z.string().max(200),
  at: z.number(),
});
export type Click = Omit<z.infer<typeof clickSchema>, 'version'>;

/** By workload id, and a digest of the press. One that is yet to be carried out has a wake time. */
export const clicks = new Collection('click', clickSchema);

export const isClickId = (id: string): boolean => id.includes(MARK);

export interface Receipt {
  readonly isRecorded: boolean;
  /** For the person, or for everybody if it was recorded. Undefined for a press that has come before. */
  readonly text: string | undefined;
}

function describe({ button, by }: Click, { approval, workload }: IncidentRecord): string {
  if (button === 'acknowledge')
    return `${by} has acknowledged ${workload}, which is quiet for ${formatDuration(BUTTON_LASTS.acknowledge)}.`;
  if (button === 'pause')
    return `${by} has asked to pause all actions on ${workload} for ${formatDuration(BUTTON_LASTS.pause)}.`;
  return `${by} has said ${button === 'approve' ? 'yes' : 'no'} to: ${approval?.description ?? ''}.`;
}

const isAnswer = ({ button }: Click): boolean => button === 'approve' || button === 'reject';

/** `press` tells this press from every other, so that a replay of it changes nothing. */
export async function recordClick(table: Table, click: Click, press: string): Promise<Receipt> {
  const incident = (await incidentRecords.get(table, click.incident))?.data;
  if (!incident) return { isRecorded: false, text: 'Nothing was changed: this podmedic has no such incident.' };
  const id = `${workloadId(incident.cluster, incident.scope)}${MARK}${hashOf(press)}`;
  if (await clicks.get(table, id)) return { isRecorded: false, text: undefined };
  const refusal = isAnswer(click) ? whyNotAnswerable(incident, click.request ?? '') : undefined;
  if (refusal !== undefined) return { isRecorded: false, text: `Nothing was changed: ${refusal}.` };
  const isRecorded = await table.transact([
    clicks.put(id, { version: 1, ...click }, undefined, { wakeAt: click.at, expiresAt: click.at + KEPT_FOR }),
  ]);
  return { isRecorded, text: isRecorded ? describe(click, incident) : undefined };
}

async function carryOut(table: Table, click: Click, now: number): Promise<void> {
  const { button, incident: id, request = '', by, at } = click;
  if (button === 'acknowledge') await ackIncident(table, id, BUTTON_LASTS.acknowledge, { by, now: at });
  else if (button !== 'pause')
    await answerIncident(
      table,
      id,
      { decision: button === 'approve' ? 'approved' : 'rejected', request },
      { by, now: at },
    );
  else {
    const { cluster, namespace, workload } = (await findIncident(table, id)).data;
    const pause = { cluster, namespace, workload, by, at: iso(at), until: iso(at + BUTTON_LASTS.pause) };
    // It must not cut short a longer pause that somebody has made.
    if (pauseCovering(await pausesInForce(table, now), pause, at + BUTTON_LASTS.pause)) return;
    await addPauses(table, [pause], now);
    await changeIncident(table, id, now, (incident) => {
      notePause(incident, BUTTON_LASTS.pause, { by, now: at });
    });
  }
}

/** Doing it twice, as after a crash, does no more than doing it once. Returns the id of its workload. */
export async function applyClick(table: Table, id: string, now: number): Promise<string> {
  const stored = await clicks.get(table, id);
  if (stored?.wakeAt !== undefined) {
    await carryOut(table, stored.data, now).catch((error: unknown) => {
      // Somebody else has answered first, or the incident has ended.
      if (!(error instanceof UserError) || error instanceof UnavailableError) throw error;
    });
    await table.transact([clicks.put(id, stored.data, stored, { expiresAt: stored.expiresAt })]);
  }
  return id.slice(0, id.indexOf(MARK));
}

// Incidents and attempts are read-only to the compiler. This is the one way round that, and the linter lets only the
// files of transitions beside it import it.
import type { Attempt, Incident, IncidentRecord, TimelineEntry } from '../../model/incident.ts';
import { iso } from '../../model/time.ts';
import type { WorkloadState } from '../state/workload-state.ts';

const TIMELINE_LIMIT = 100;

/** Where a transition is noted, and when. A Round is one. */
export interface Ledger {
  readonly state: Pick<WorkloadState, 'happenings' | 'measurements'>;
  readonly now: number;
}

export function change<T extends IncidentRecord | Attempt>(target: T, fields: Partial<T>): void {
  Object.assign(target, fields);
}

/** Keeps how the incident began and how it stands, however long it runs. */
export function addToTimeline(incident: IncidentRecord, entry: TimelineEntry): void {
  const timeline = [...incident.timeline, entry];
  change(incident, {
    timeline: timeline.length > TIMELINE_LIMIT ? timeline.toSpliced(TIMELINE_LIMIT / 5, 1) : timeline,
  });
}

/** Adds to the timeline, and to what is logged once the incident has been saved. */
export function record({ state, now }: Ledger, incident: Incident, type: string, message: string, code?: string): void {
  const entry = { at: iso(now), type, message, ...(code !== undefined && { code }) };
  addToTimeline(incident, entry);
  state.happenings.push({ ...entry, incident });
}

// What an incident remembers of what people have heard, so that they hear each thing once.
import type { Incident } from '../../model/incident.ts';
import { iso } from '../../model/time.ts';
import { change } from './change.ts';

const changeTold = (incident: Incident, fields: Partial<Incident['told']>): void => {
  change(incident, { told: { ...incident.told, ...fields } });
};

export const isMarked = ({ told }: Incident, key: string): boolean => told.once.includes(key);

export function mark(incident: Incident, key: string): void {
  if (!isMarked(incident, key)) changeTold(incident, { once: [...incident.told.once, key] });
}

export function markStatusTold(incident: Incident): void {
  changeTold(incident, { status: incident.status });
}

/** Reminders count from here. */
export function markPeopleTold(incident: Incident, now: number): void {
  changeTold(incident, { at: iso(now) });
}

export function countActionTold(incident: Incident): void {
  changeTold(incident, { actions: incident.told.actions + 1 });
}

export function markDestinations(incident: Incident, destinations: readonly string[]): void {
  changeTold(incident, { destinations });
}

/** The impact that it has now, if no notice has had it since the incident began or came back. */
export const newImpactOf = ({ impact, told, status }: Incident): string | undefined =>
  status === 'resolved' || impact === null || told.impacts?.includes(impact) ? undefined : impact;

export function markImpact(incident: Incident, impact: string): void {
  changeTold(incident, { impacts: [...(incident.told.impacts ?? []), impact] });
}

/** A relapse is judged by its own impact, and goes to those who are picked then. */
export function forgetAudience(incident: Incident): void {
  changeTold(incident, { impacts: [], destinations: [] });
}

import type { AttemptRecord, IncidentRecord } from '../../shared/model/incident.ts';

/** An incident as JSON output has it: without the engine's own bookkeeping, which may change between versions. */
export function publicIncident(incident: IncidentRecord): Record<string, unknown> {
  const { version, told, backOff, wentDownAt, attempts, ...rest } = incident;
  return { ...rest, attempts: attempts.map(({ replacement, generation, original, ...attempt }) => attempt) };
}

export const statusText = ({ status, resolution }: IncidentRecord): string =>
  status === 'resolved' && resolution ? `${status} (${resolution})` : status;

export const isQuiet = ({ ackedUntil }: IncidentRecord, now: number): boolean =>
  ackedUntil !== undefined && Date.parse(ackedUntil) > now;

const OUTCOMES: Readonly<Record<string, string>> = {
  acting: 'under way',
  verifying: 'being checked',
  helped: 'helped',
  failed: 'did not help',
  moot: 'overtaken',
};

export const outcomeText = ({ state, undoneAt, sequelTo }: AttemptRecord): string =>
  `${sequelTo && state === 'moot' ? 'done' : (OUTCOMES[state] ?? state)}${undoneAt === undefined ? '' : ', undone'}`;

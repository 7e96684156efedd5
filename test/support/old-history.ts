// Writes incidents straight into a state folder of format 1, as a release that knew of no index left them.
import { createHash } from 'node:crypto';
import { linkSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Incident } from '../../shared/model/incident.ts';
import type { ItemContent } from '../../shared/model/ports/table.ts';
import { DAY, iso, MINUTE } from '../../shared/model/time.ts';
import { recordedAttempt, recordedIncident } from './history.ts';

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

export const pathOfIncident = (dir: string, id: string): string =>
  join(dir, 'records', `incident-${sha256(id).slice(0, 32)}.json`);

/** Resolved, with an id whose order within its day says nothing of its time, as a real one has. */
export function pastIncident(number: number, opened: number, fields: Partial<Incident> = {}): Incident {
  const openedAt = iso(opened);
  const types = ['opened', 'acted', 'helped', 'resolved'];
  return recordedIncident({
    id: `${openedAt.slice(0, 10).replaceAll('-', '')}-${sha256(String(number)).slice(0, 8)}`,
    namespace: `team-${number % 50}`,
    workload: `Deployment/app-${number % 1000}`,
    openedAt,
    status: 'resolved',
    resolution: 'recovered',
    resolvedAt: iso(opened + MINUTE),
    attempts: [recordedAttempt({ state: 'helped', startedAt: openedAt })],
    timeline: types.map((type) => ({ at: openedAt, type, message: 'app-error: app exits with code 1' })),
    ...fields,
  });
}

export function writeOldIncidents(dir: string, all: Iterable<Incident>, times: Omit<ItemContent, 'data'> = {}): void {
  mkdirSync(join(dir, 'records'), { recursive: true });
  writeFileSync(join(dir, 'podmedic-state.json'), '{"version":1}\n');
  for (const data of all) {
    const expiresAt = data.resolvedAt === undefined ? undefined : Date.parse(data.resolvedAt) + 90 * DAY;
    const item = { collection: 'incident', id: data.id, data, stamp: sha256(data.id), expiresAt, ...times };
    const path = pathOfIncident(dir, data.id);
    writeFileSync(path, JSON.stringify(item));
    // A link is one more name in the folder, as a copy is, and takes half the time to make.
    linkSync(path, `${path}.spare`);
  }
}

import pLimit from 'p-limit';
import { unresolvedIncidents } from '../../shared/delivery/gauges.ts';
import { findIncident } from '../../shared/engine/operator/history.ts';
import { rootOf } from '../../shared/model/culprit.ts';
import { messageOf } from '../../shared/model/errors.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import type { EvidenceStore } from '../../shared/model/ports/evidence-store.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import { openBackend } from '../backend.ts';
import type { StateOptions } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { evidenceText, type SavedEvidence } from './evidence-text.ts';
import { incidentText } from './incident-text.ts';
import { postMortem } from './post-mortem.ts';
import { publicIncident } from './view.ts';

export type ShowOptions = StateOptions & { readonly output: 'text' | 'json' | 'markdown'; readonly full?: boolean };

/** Evidence that has expired, or that this user may not read, does not hide the rest of the incident. */
export function loadEvidence(store: EvidenceStore, { evidence }: IncidentRecord): Promise<SavedEvidence[]> {
  return pLimit(8).map(evidence, async ({ key, savedAt }) => {
    const saved = { key, savedAt, location: store.locate(key) };
    try {
      const content = await store.load(key);
      return content ? { ...saved, content } : { ...saved, unavailable: 'it has expired or was removed' };
    } catch (error) {
      return { ...saved, unavailable: messageOf(error) };
    }
  });
}

/** The ids of the unresolved incidents that have the same root. */
async function linkedTo(incident: IncidentRecord, table: Table): Promise<string[]> {
  const root = rootOf(incident);
  const others = root === undefined ? [] : await unresolvedIncidents(table);
  return others
    .flatMap(({ id, ...other }) => (id !== undefined && id !== incident.id && rootOf(other) === root ? id : []))
    .sort();
}

export async function showIncident(id: string, options: ShowOptions): Promise<void> {
  const backend = await openBackend(options);
  const { data: incident } = await findIncident(backend.table, id);
  const evidence = await loadEvidence(backend.evidence, incident);
  const linked = await linkedTo(incident, backend.table);
  if (options.output === 'json') printJson({ ...publicIncident(incident), linked, evidence });
  else if (options.output === 'markdown') print(postMortem(incident, evidence, linked, Date.now()));
  else print([incidentText(incident, Date.now(), linked), evidenceText(evidence, options.full ?? false)].join('\n\n'));
}

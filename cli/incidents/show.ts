import pLimit from 'p-limit';
import { findIncident } from '../../shared/engine/operator/history.ts';
import { messageOf } from '../../shared/model/errors.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import type { EvidenceStore } from '../../shared/model/ports/evidence-store.ts';
import { openBackend } from '../backend.ts';
import type { StateOptions } from '../options.ts';
import { print, printJson } from '../output/print.ts';
import { evidenceText, type SavedEvidence } from './evidence-text.ts';
import { incidentText } from './incident-text.ts';
import { publicIncident } from './view.ts';

export type ShowOptions = StateOptions & { readonly output: 'text' | 'json'; readonly full?: boolean };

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

export async function showIncident(id: string, options: ShowOptions): Promise<void> {
  const backend = await openBackend(options);
  const { data: incident } = await findIncident(backend.table, id);
  const evidence = await loadEvidence(backend.evidence, incident);
  if (options.output === 'json') printJson({ ...publicIncident(incident), evidence });
  else print([incidentText(incident, Date.now()), evidenceText(evidence, options.full ?? false)].join('\n\n'));
}

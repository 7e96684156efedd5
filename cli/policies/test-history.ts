import pLimit from 'p-limit';
import { allIncidents } from '../../shared/engine/operator/history.ts';
import { replay } from '../../shared/engine/preview/replay.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import type { PolicySet } from '../../shared/model/policy.ts';
import { openBackend } from '../backend.ts';
import { warnOfUnreadable } from '../incidents/filter.ts';
import { outcomeText } from '../output/predictions.ts';
import { note, print, printJson } from '../output/print.ts';
import { formatTable } from '../output/table.ts';
import type { TestFlags } from './test-flags.ts';

const READS_AT_ONCE = 8;

function whatWasDone({ attempts, held, wouldDo, status, resolution }: IncidentRecord): string {
  const counts = new Map<string, number>();
  for (const { action } of attempts) counts.set(action, (counts.get(action) ?? 0) + 1);
  const actions = [...counts].map(([action, count]) => (count > 1 ? `${action} x${count}` : action)).join(', ');
  const otherwise = wouldDo === undefined ? (held ? `held by ${held.code}` : 'no action') : 'dry run';
  return `${actions || otherwise}; ${resolution ?? status}`;
}

export async function testHistory(policies: PolicySet, warnings: readonly string[], flags: TestFlags): Promise<void> {
  const { table, evidence, place } = await openBackend(flags);
  const { records, unreadable } = await allIncidents(table);
  warnOfUnreadable(unreadable);
  const chosen = records.filter(({ namespace }) => namespace === (flags.namespace ?? namespace));
  const replayed = await pLimit(READS_AT_ONCE).map(chosen, async (incident) => {
    const { id, cluster, namespace, workload, cause, policy, status } = incident;
    const would = (await replay(incident, evidence, policies)) ?? null;
    return { id, cluster, namespace, workload, cause, was: { policy, status, done: whatWasDone(incident) }, would };
  });

  if (flags.output === 'json') printJson({ incidents: replayed, warnings });
  else if (replayed.length === 0) note(`There is no incident in ${place}.`);
  else {
    const rows = replayed.map(({ id, namespace, workload, cause, was, would }) => [
      ...[id, `${namespace}/${workload}`, cause, was.done, would?.policy ?? '-'],
      would ? outcomeText(would) : 'unknown: its evidence has expired',
    ]);
    print(formatTable([['INCIDENT', 'WORKLOAD', 'CAUSE', 'WAS DONE', 'POLICY', 'WOULD DO FIRST'], ...rows]));
  }
}

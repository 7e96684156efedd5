import { touchesCluster } from '../../shared/model/action-traits.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import { section } from '../output/section.ts';
import { formatTable } from '../output/table.ts';
import { toSecond, whenText } from '../output/time.ts';
import { isQuiet, outcomeText, statusText } from './view.ts';

function facts(incident: IncidentRecord, now: number): string {
  const { pods, affected, held, resolvedAt, ackedUntil, container, reopenings } = incident;
  const live = incident.status !== 'resolved';
  const more = affected > pods.length ? ` and ${affected - pods.length} more` : '';
  const rows: Record<string, string | false | undefined> = {
    Incident: incident.id,
    Status: statusText(incident),
    Workload: `${incident.workload} in namespace ${incident.namespace}, cluster ${incident.cluster}`,
    Cause: `${incident.cause} (${incident.symptom}${container === null ? '' : `, container ${container}`})`,
    Affected: pods.length > 0 && `${pods.join(', ')}${more}`,
    Policy: `${incident.policy} (${incident.mode})`,
    Opened: whenText(incident.openedAt, now),
    Reopened: reopenings > 0 && (reopenings === 1 ? 'once' : `${reopenings} times`),
    Resolved: resolvedAt !== undefined && whenText(resolvedAt, now),
    Held: live && held && `${held.code}: ${held.reason}`,
    Would: live && incident.wouldDo,
    Quiet: ackedUntil !== undefined && isQuiet(incident, now) && `until ${whenText(ackedUntil, now)}`,
  };
  return formatTable(Object.entries(rows).flatMap(([name, value]) => (value ? [[`${name}:`, value]] : [])));
}

function nextSteps({ id, status, advice, command, attempts }: IncidentRecord): string {
  const reversible = attempts.findLast(({ change, undoneAt }) => change && undoneAt === undefined);
  return [
    advice,
    command && `  ${command}`,
    status === 'gave-up' && `To give it its attempts back:\n  podmedic incidents retry ${id}`,
    reversible && `To reverse "${reversible.description}":\n  podmedic undo ${id}`,
  ]
    .filter((line) => typeof line === 'string' && line !== '')
    .join('\n');
}

export function incidentText(incident: IncidentRecord, now: number): string {
  const lines = incident.lines.map(({ source, text }) => [`  ${source}:`, text]);
  const actions = incident.attempts
    .filter(touchesCluster)
    .map((attempt) => [toSecond(attempt.startedAt), attempt.description, outcomeText(attempt)]);
  const timeline = incident.timeline.map(({ at, type, code, message }) => [
    toSecond(at),
    code === undefined ? type : `${type} (${code})`,
    message,
  ]);
  return [
    facts(incident, now),
    ...section('Diagnosis', `${incident.summary}\n${formatTable(lines, '  ')}`),
    ...section('What to do', nextSteps(incident)),
    ...section('Actions', formatTable(actions)),
    ...section('Timeline', formatTable(timeline)),
  ].join('\n\n');
}

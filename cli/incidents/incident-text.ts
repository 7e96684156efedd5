import { touchesCluster } from '../../shared/model/action-traits.ts';
import { awaitedApproval } from '../../shared/model/approval.ts';
import { nameOfCulprit } from '../../shared/model/culprit.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import { fullCause } from '../../shared/model/subcause.ts';
import { describeRemedy, fixCommand } from '../../shared/notices/remedy-words.ts';
import { describeImpact, describeTrigger } from '../../shared/notices/workload-words.ts';
import { section } from '../output/section.ts';
import { formatTable } from '../output/table.ts';
import { toSecond, whenText } from '../output/time.ts';
import { isQuiet, outcomeText, statusText } from './view.ts';

const LINKS_SHOWN = 5;

function facts(incident: IncidentRecord, now: number, linked: readonly string[]): string {
  const { culprit, change, pods, affected, held, resolvedAt, ackedUntil, container, reopenings } = incident;
  const live = incident.status !== 'resolved';
  const more = affected > pods.length ? ` and ${affected - pods.length} more` : '';
  const rows: Record<string, string | false | undefined> = {
    Incident: incident.id,
    Status: statusText(incident),
    Workload: `${incident.workload} in ${incident.namespace && `namespace ${incident.namespace}, `}cluster ${incident.cluster}`,
    Impact: live && describeImpact(incident),
    Change: change !== null && describeTrigger(change, now),
    Cause: `${fullCause(incident)} (${incident.symptom}${container === null ? '' : `, container ${container}`})`,
    Culprit: culprit !== null && `${nameOfCulprit(culprit)}${culprit.field ? `, ${culprit.field}` : ''}`,
    Remedy: incident.remedy !== null && [incident.remedy, describeRemedy(incident)].filter(Boolean).join('. '),
    Linked:
      linked.slice(0, LINKS_SHOWN).join(', ') +
      (linked.length > LINKS_SHOWN ? ` and ${linked.length - LINKS_SHOWN} more` : ''),
    Affected: pods.length > 0 && `${pods.join(', ')}${more}`,
    Policy: `${incident.policy} (${incident.mode})`,
    Opened: whenText(incident.openedAt, now),
    Reopened: reopenings > 0 && (reopenings === 1 ? 'once' : `${reopenings} times`),
    Resolved: resolvedAt !== undefined && whenText(resolvedAt, now),
    Held: live && held && `${held.code}: ${held.reason}`,
    Would: live && incident.wouldDo,
    Quiet: ackedUntil !== undefined && isQuiet(incident, now) && `until ${whenText(ackedUntil, now)}`,
    Note: incident.ackNote,
  };
  return formatTable(Object.entries(rows).flatMap(([name, value]) => (value ? [[`${name}:`, value]] : [])));
}

function nextSteps(incident: IncidentRecord): string {
  const { id, status, advice, command, attempts } = incident;
  const fix = fixCommand(incident);
  const reversible = attempts.findLast(({ change, undoneAt }) => change && undoneAt === undefined);
  const awaited = awaitedApproval(incident);
  return [
    awaited && `To let podmedic ${awaited.description}:\n  podmedic incidents approve ${id} --request ${awaited.id}`,
    advice,
    command && `  ${command}`,
    fix && `To apply the fix:\n  ${fix}`,
    status === 'gave-up' && `To give it its attempts back:\n  podmedic incidents retry ${id}`,
    reversible && `To reverse "${reversible.description}":\n  podmedic undo ${id}`,
  ]
    .filter((line) => typeof line === 'string' && line !== '')
    .join('\n');
}

export function incidentText(incident: IncidentRecord, now: number, linked: readonly string[] = []): string {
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
    facts(incident, now, linked),
    ...section('Diagnosis', `${incident.summary}\n${formatTable(lines, '  ')}`),
    ...section('What to do', nextSteps(incident)),
    ...section('Actions', formatTable(actions)),
    ...section('Timeline', formatTable(timeline)),
  ].join('\n\n');
}

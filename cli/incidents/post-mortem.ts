// An incident as the first draft of a post-mortem.
import { touchesCluster } from '../../shared/model/action-traits.ts';
import { nameOfCulprit } from '../../shared/model/culprit.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import { counted } from '../../shared/model/input/wording.ts';
import { fullCause } from '../../shared/model/subcause.ts';
import { formatDuration, instantOf } from '../../shared/model/time.ts';
import { describeImpact, describeTrigger } from '../../shared/notices/workload-words.ts';
import { oneLine } from '../../shared/redaction/printable.ts';
import { block, sentence, span } from '../output/markup.ts';
import { toSecond } from '../output/time.ts';
import type { SavedEvidence } from './evidence-text.ts';
import { outcomeText, statusText } from './view.ts';

const LOG_LINES = 20;

const prose = (text: string): string => sentence(oneLine(text, 1000));
const item = (text: string | false | undefined): string[] => (text ? [`- ${text}`] : []);
const chapter = (title: string, ...blocks: string[]): string[] =>
  blocks.some(Boolean) ? [`## ${title}`, ...blocks.filter(Boolean)] : [];

function overview(incident: IncidentRecord, linked: readonly string[], now: number): string {
  const { id, openedAt, troubleSince = openedAt, resolvedAt, wentDownAt, policy, mode, reopenings, ackNote } = incident;
  const lasted = formatDuration((instantOf(resolvedAt) ?? now) - Date.parse(troubleSince));
  const impact = resolvedAt === undefined ? describeImpact(incident) : undefined;
  const wasDown = wentDownAt !== undefined || incident.told.impacts?.includes('down');
  return [
    ...item(`**Incident:** ${span(id)}, ${prose(statusText(incident))}`),
    ...item(
      `**Began:** ${toSecond(troubleSince)}; podmedic opened it ${formatDuration(Date.parse(openedAt) - Date.parse(troubleSince))} later`,
    ),
    ...item(
      resolvedAt === undefined ? `**Has lasted:** ${lasted}` : `**Ended:** ${toSecond(resolvedAt)}, after ${lasted}`,
    ),
    ...item(impact === undefined ? wasDown && '**Impact:** it was down, with no Ready pod' : `**Impact:** ${impact}`),
    ...item(reopenings > 0 && `**Came back:** ${counted(reopenings, 'time')}`),
    ...item(`**Policy:** ${span(oneLine(policy, 100))}, in ${prose(mode)}`),
    ...item(linked.length > 0 && `**Shares its root with:** ${linked.slice(0, 10).map(span).join(', ')}`),
    ...item(ackNote !== undefined && `**Note from the on-call:** ${prose(ackNote)}`),
  ].join('\n');
}

function lastLog(saved: readonly SavedEvidence[]): string {
  const logs = saved.flatMap(({ content }) => content?.logs ?? []);
  const log = logs.map(({ previous, current }) => previous ?? current).find(Boolean);
  const lines = log
    ?.trimEnd()
    .split('\n')
    .slice(-LOG_LINES)
    .map((line) => oneLine(line, 500));
  return lines ? block('text', lines.join('\n')) : '';
}

export function postMortem(
  incident: IncidentRecord,
  saved: readonly SavedEvidence[],
  linked: readonly string[],
  now: number,
): string {
  const { workload, namespace, cluster, change, culprit, lines, attempts, timeline, advice } = incident;
  const fixes = attempts.flatMap(({ fix, undoneAt, followedBy }) =>
    fix && (undoneAt ?? followedBy) === undefined ? fix : [],
  );
  const edits =
    change?.fields.map(({ path, from, to }) => oneLine(`${path}: ${from ?? '(none)'} -> ${to ?? '(none)'}`, 500)) ?? [];
  const blocks = [
    `# ${prose(fullCause(incident))} in ${prose(`${workload}${namespace && ` in ${namespace}`} on ${cluster}`)}`,
    overview(incident, linked, now),
    ...chapter(
      'What changed',
      change ? prose(describeTrigger(change, Date.parse(incident.openedAt))) : '',
      edits.length > 0 ? block('text', edits.join('\n')) : '',
    ),
    ...chapter(
      'Cause',
      prose(incident.summary),
      culprit
        ? `The object to mend is ${prose(nameOfCulprit(culprit))}${culprit.field ? `, at ${prose(culprit.field)}` : ''}.`
        : '',
      lines.length > 0
        ? block('text', lines.map(({ source, text }) => oneLine(`${source}: ${text}`, 500)).join('\n'))
        : '',
    ),
    ...chapter(
      'What podmedic did',
      attempts
        .filter(touchesCluster)
        .flatMap((attempt) =>
          item(`${toSecond(attempt.startedAt)}: ${prose(attempt.description)} (${prose(outcomeText(attempt))})`),
        )
        .join('\n') || 'It changed nothing.',
    ),
    ...chapter(
      'Timeline',
      timeline.flatMap(({ at, message }) => item(`${toSecond(at)}: ${prose(message)}`)).join('\n'),
    ),
    ...chapter(
      'Evidence',
      lastLog(saved),
      saved.flatMap(({ location }) => item(span(oneLine(location, 1000)))).join('\n'),
    ),
    ...chapter(
      'Follow-up',
      [
        ...item(advice && `[ ] ${prose(advice)}`),
        ...fixes.flatMap(({ summary }) => item(`[ ] Put in the manifest: ${prose(summary)}`)),
        '- [ ] Say what users saw.',
        '- [ ] Say what would have caught this sooner.',
      ].join('\n'),
    ),
  ];
  return blocks.join('\n\n');
}

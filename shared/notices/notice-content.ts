// The words for one notice.
import { awaitedApproval } from '../model/approval.ts';
import type { IncidentNotice, Notice } from '../model/notice.ts';
import { fullCause } from '../model/subcause.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import { oneLine } from '../redaction/printable.ts';
import { type Content, part, type Part } from './content.ts';
import { describeRemedy, fixCommand, patchForManifest } from './remedy-words.ts';
import { describeImpact, describeTrigger } from './workload-words.ts';

type Summary = IncidentNotice['incident'];
type Heading = Pick<Content, 'tone' | 'headline'>;

const EVIDENCE = { lines: 6, width: 300 };
const ACTIONS_SHOWN = 5;
/** A notice that is older than this when it goes out says so. */
const DELAY_WORTH_TELLING = 2 * MINUTE;

const HEADINGS: Record<IncidentNotice['type'], Heading> = {
  opened: { tone: 'trouble', headline: 'Stuck' },
  reopened: { tone: 'trouble', headline: 'Stuck again' },
  'would-act': { tone: 'trouble', headline: 'Stuck (dry-run)' },
  acted: { tone: 'action', headline: 'Acted' },
  held: { tone: 'trouble', headline: 'Held back' },
  'gave-up': { tone: 'alarm', headline: 'Gave up' },
  resolved: { tone: 'good', headline: 'Resolved' },
  reminder: { tone: 'trouble', headline: 'Still stuck' },
  'approval-needed': { tone: 'trouble', headline: 'Approval needed' },
  'fix-reminder': { tone: 'caution', headline: 'Fix not in its source' },
};

const RESOLUTIONS: Record<NonNullable<Summary['resolution']>, string> = {
  recovered: 'It recovered',
  superseded: 'A new revision replaced it',
  deleted: 'It was deleted',
  contained: 'It was contained',
};

const TONES: Readonly<Record<string, Content['tone']>> = { down: 'alarm', none: 'caution' };

/** A service that is down does not look like one that still serves, nor a failed Job like one that is well. */
function headingFor(heading: Heading, { impact, resolution }: Summary): Heading {
  if (heading.tone === 'good' && resolution === 'contained')
    return { tone: 'caution', headline: 'Contained, not fixed' };
  return heading.tone === 'trouble' ? { ...heading, tone: TONES[impact ?? ''] ?? heading.tone } : heading;
}

/** These are worth more than a short reply in a thread that may be hours old. */
export const NEEDS_A_PERSON: ReadonlySet<Notice['type']> = new Set([
  'gave-up',
  'reopened',
  'reminder',
  'fix-reminder',
  'approval-needed',
]);

interface Circumstances {
  readonly now: number;
  /** Newer news of the incident has gone out already. */
  readonly late?: boolean;
  /** It goes under the incident's first message, which has the evidence. */
  readonly inThread?: boolean;
}

export function noticeContent(notice: Notice, { now, late = false, inThread = false }: Circumstances): Content {
  if (!('incident' in notice)) return policiesRejected(notice.message);
  const { type, incident } = notice;
  const age = now - Date.parse(notice.at);
  const delay = part(
    'prose',
    late && 'This arrived out of order: the last message about this incident is newer.',
    age > DELAY_WORTH_TELLING && `Delayed: this happened ${formatDuration(age)} ago.`,
  );
  const brief = type === 'resolved' || type === 'fix-reminder' || (inThread && !NEEDS_A_PERSON.has(type));
  const parts = brief ? [...part('prose', ...progress(notice)), ...forTheSource(notice)] : whole(notice);
  return {
    ...headingFor(HEADINGS[type], incident),
    subject: subjectOf(incident),
    parts: [...delay, ...parts],
    footer: footerOf(incident),
  };
}

/** The incident as it stands, for its first message. */
export function stateContent(notice: IncidentNotice): Content {
  const { incident } = notice;
  const heading = HEADINGS[incident.status === 'open' ? 'opened' : incident.status];
  return {
    ...headingFor(heading, incident),
    subject: subjectOf(incident),
    parts: whole(notice),
    footer: footerOf(incident),
  };
}

function whole(notice: IncidentNotice): Part[] {
  const { summary, advice, command, affected, status, resolution, change } = notice.incident;
  const evidence = notice.lines
    .slice(0, EVIDENCE.lines)
    .map(({ source, text }) => `${source}: ${oneLine(text, EVIDENCE.width)}`);
  const remedy = describeRemedy(notice.incident);
  const needsAttention = status !== 'resolved' || resolution === 'contained';
  return [
    ...part(
      'prose',
      change !== null && describeTrigger(change, Date.parse(notice.at)),
      affected > 1 ? `${summary} (${affected} affected)` : summary,
    ),
    ...part('verbatim', ...evidence),
    ...part(
      'prose',
      ...progress(notice),
      needsAttention && advice !== '' && `Next: ${advice}`,
      needsAttention && remedy !== undefined && `Remedy: ${remedy}`,
    ),
    ...part(
      'verbatim',
      needsAttention && command,
      needsAttention && (fixCommand(notice.incident) ?? patchForManifest(notice.incident) ?? false),
    ),
    ...forTheSource(notice),
  ];
}

/** A fix that is only in the cluster is lost with the next deploy, or the next cluster. */
const forTheSource = ({ fixesNotInSource = [] }: IncidentNotice): Part[] =>
  fixesNotInSource.flatMap(({ summary, patch }) => [
    ...part('prose', `Not yet in its manifest: ${summary} As a patch:`),
    ...part('verbatim', JSON.stringify(patch)),
  ]);

/** What podmedic did, would do or will not do. */
function progress({ type, at, incident, actions }: IncidentNotice): string[] {
  const { status, resolution, held, wouldDo, openedAt, resolvedAt, id } = incident;
  const lasted = formatDuration(Date.parse(resolvedAt ?? at) - Date.parse(openedAt));
  const lines: string[] = [];
  const awaited = awaitedApproval(incident);
  if (type === 'reminder') lines.push(`Open for ${lasted}. To quiet it: podmedic incidents ack ${id} --for 4h`);
  if (actions.length > 0) {
    const shown = actions.slice(0, ACTIONS_SHOWN).map(({ description }) => description);
    const more = actions.length - shown.length;
    lines.push(`Done: ${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}.`);
  }
  if (status === 'resolved') {
    lines.push(`${resolution ? RESOLUTIONS[resolution] : 'It ended'} after ${lasted}.`);
    const contained =
      incident.namespace === ''
        ? 'It is in quarantine, and is not mended.'
        : 'It no longer runs, and its cause is not fixed.';
    if (resolution === 'contained') lines.push(contained);
    return lines;
  }
  if (wouldDo !== undefined) lines.push(`Dry-run, so nothing was changed. podmedic would ${wouldDo}.`);
  if (status === 'gave-up') {
    lines.push(
      `What podmedic tried did not help, and it has stopped. To let it try again: podmedic incidents retry ${id}`,
    );
  } else if (awaited) {
    lines.push(
      `podmedic asks to ${awaited.description}. To say yes: podmedic incidents approve ${id} --request ${awaited.id}`,
    );
  } else if (held && (type === 'held' || actions.length === 0)) {
    lines.push(`Not acting (${held.code}): ${held.reason}`);
  }
  if (type === 'opened' && lines.length === 0) lines.push('podmedic has changed nothing so far.');
  return lines;
}

function subjectOf(incident: Summary): string {
  const { workload, namespace, cluster, status } = incident;
  const impact = status === 'resolved' ? undefined : describeImpact(incident);
  return `${workload}${namespace && ` in ${namespace}`} on ${cluster} (${fullCause(incident)})${impact === undefined ? '' : `: ${impact}`}`;
}

const footerOf = ({ id, policy }: Summary): string => `Policy ${policy} · podmedic incidents show ${id}`;

function policiesRejected(message: string): Content {
  const problems = message.split('\n').filter((line) => line.trim() !== '');
  const shown = problems.slice(0, EVIDENCE.lines).map((line) => oneLine(line, EVIDENCE.width));
  const more = problems.length - shown.length;
  return {
    tone: 'alarm',
    headline: 'Policies rejected',
    subject: 'the latest edit is not in force',
    parts: part('verbatim', ...shown, more > 0 && `and ${more} more lines`),
    footer: 'To see every problem: podmedic policies validate FILE',
  };
}

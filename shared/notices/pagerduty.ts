// An incident as one alert of PagerDuty's Events API v2.
import type { Presentation } from '../model/notice-settings.ts';
import type { IncidentNotice } from '../model/notice.ts';
import type { Message } from '../model/ports/destination.ts';
import { fullCause } from '../model/subcause.ts';
import { cut, inert } from './chat-text.ts';
import { linksOf } from './links-of.ts';
import { withReachableCommands } from './message-content.ts';
import { stateContent } from './notice-content.ts';

const LONGEST_SUMMARY = 1024;
const LONGEST_FIELD = 255;

const SEVERITIES: Readonly<Record<string, string>> = {
  down: 'critical',
  degraded: 'error',
  batch: 'error',
  none: 'warning',
};

/** A bot in a chat may repeat any of these. */
const field = (text: string, most = LONGEST_FIELD): string => cut(inert(text), most);

function triggerOf(notice: IncidentNotice, presentation: Presentation): object {
  const { cluster, namespace, workload, impact, summary, openedAt } = notice.incident;
  const content = withReachableCommands(stateContent(notice), presentation);
  const details = [...content.parts.flatMap(({ lines }) => lines), content.footer];
  return {
    event_action: 'trigger',
    client: 'podmedic',
    payload: {
      summary: field(`${content.subject}. ${summary}`, LONGEST_SUMMARY),
      source: field(cluster) || 'podmedic',
      severity: SEVERITIES[impact ?? ''] ?? 'error',
      timestamp: openedAt,
      component: field(workload),
      group: field(namespace),
      class: field(fullCause(notice.incident)),
      custom_details: { details: details.map((line) => field(line, 1000)) },
    },
    links: linksOf(notice, presentation).map(({ name, url }) => ({ href: url, text: name })),
  };
}

/**
 * The event, less its routing key. Undefined where there is nothing to send: a trigger after a resolve would open a
 * second alert, and so would one after a person has resolved the first.
 */
export function pagerDutyEvent(message: Message, presentation: Presentation): object | undefined {
  if (message.kind !== 'notice' || message.late || !('incident' in message.notice)) return undefined;
  const { notice, isRaised } = message;
  const key = { dedup_key: cut(`podmedic/${notice.incident.id}`, LONGEST_FIELD) };
  if (notice.incident.status !== 'resolved')
    return isRaised ? undefined : { ...key, ...triggerOf(notice, presentation) };
  return isRaised || notice.type === 'resolved' ? { ...key, event_action: 'resolve' } : undefined;
}

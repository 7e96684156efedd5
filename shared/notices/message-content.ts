import { awaitedApproval } from '../model/approval.ts';
import type { Presentation } from '../model/notice-settings.ts';
import type { IncidentNotice } from '../model/notice.ts';
import type { Message } from '../model/ports/destination.ts';
import { BUTTONS } from '../model/slack-buttons.ts';
import type { Content, Offer } from './content.ts';
import { digestContent } from './digest-content.ts';
import { linksOf } from './links-of.ts';
import { noticeContent, stateContent } from './notice-content.ts';

function wordsOf(message: Message, now: number): Content {
  switch (message.kind) {
    case 'notice':
      return noticeContent(message.notice, { now, late: message.late, inThread: message.replyTo !== undefined });
    case 'digest':
      return digestContent(message.notices);
    case 'edit':
      return stateContent(message.notice);
  }
}

/** Makes podmedic's own commands work from the reader's machine. Quoted text stays as it is. */
export function withReachableCommands(content: Content, { inCluster }: Presentation): Content {
  if (inCluster === undefined) return content;
  const reachable = (line: string): string =>
    line.replace(/\bpodmedic (?:incidents \w+|undo)/g, `$& --in-cluster ${inCluster}`);
  const parts = content.parts.map((part) =>
    part.style === 'prose' ? { ...part, lines: part.lines.map(reachable) } : part,
  );
  return { ...content, parts, footer: reachable(content.footer) };
}

function offersOf({ incident }: IncidentNotice): Offer[] {
  if (incident.status === 'resolved') return [];
  const request = awaitedApproval(incident)?.id;
  const value = JSON.stringify({ incident: incident.id.slice(0, 64), request: request?.slice(0, 64) });
  const offered = BUTTONS.filter((button) => request !== undefined || (button !== 'approve' && button !== 'reject'));
  return offered.map((button) => ({ button, value }));
}

export function messageContent(message: Message, now: number, presentation: Presentation = {}): Content {
  const words = withReachableCommands(wordsOf(message, now), presentation);
  if (message.kind === 'digest' || !('incident' in message.notice)) return words;
  const isOutdated = message.kind === 'notice' && message.late;
  const buttons = presentation.hasButtons && !isOutdated ? offersOf(message.notice) : [];
  return { ...words, links: linksOf(message.notice, presentation), buttons };
}

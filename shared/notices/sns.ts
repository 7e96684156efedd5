// A message for SNS. Each topic has one format: a message with one body for each protocol would lose its attributes.
import type { SnsFormat } from '../model/destination.ts';
import type { Presentation } from '../model/notice-settings.ts';
import type { Notice } from '../model/notice.ts';
import type { Message } from '../model/ports/destination.ts';
import { oneLine } from '../redaction/printable.ts';
import { cut, inert, unfenced } from './chat-text.ts';
import { type Content, titleOf } from './content.ts';
import { messageContent } from './message-content.ts';

export interface SnsMessage {
  readonly subject: string;
  readonly body: string;
  /** For filter policies. SNS discards a message with more than ten on its way to a raw SQS subscription. */
  readonly attributes: Readonly<Record<string, string | readonly string[]>>;
}

const LIMITS = { subject: 99, qTitle: 250, qDescription: 8000, qStep: 350 };

export function snsMessage(message: Message, format: SnsFormat, now: number, presentation?: Presentation): SnsMessage {
  const content = messageContent(message, now, presentation);
  const notices = message.kind === 'digest' ? message.notices : [message.notice];
  const bodies = {
    text: () => mailText(content),
    json: () => JSON.stringify(message.kind === 'digest' ? message.notices : message.notice, undefined, 2),
    'amazon-q': () => JSON.stringify(amazonQ(content, message)),
  };
  return {
    subject: oneLine(inert(`[podmedic] ${titleOf(content)}`), LIMITS.subject),
    body: bodies[format](),
    attributes: attributesOf(notices, message.kind === 'digest'),
  };
}

const linkLines = ({ links = [] }: Content): string[] => links.map(({ name, url }) => `${name}: ${url}`);

function mailText(content: Content): string {
  const parts = content.parts.map(({ style, lines }) =>
    lines.map((line) => (style === 'verbatim' ? `    ${line}` : line)).join('\n'),
  );
  // Mail is often forwarded into a chat, where these would come alive.
  return [titleOf(content), ...parts, ...linkLines(content), content.footer]
    .join('\n\n')
    .replace(/<(?=[!@#]|\w+:)/g, '‹');
}

/** https://docs.aws.amazon.com/chatbot/latest/adminguide/custom-notifs.html */
function amazonQ(content: Content, message: Message): object {
  const footer = `\n\n${inert(unfenced(content.footer))}`.slice(0, 500);
  let description = '';
  // All of it is fenced, since this format has no kind of text that is free of markup.
  for (const { lines } of content.parts) {
    const room = LIMITS.qDescription - footer.length - description.length - 10;
    if (room > 0) description += `\`\`\`\n${cut(inert(unfenced(lines.join('\n'))), room)}\n\`\`\`\n`;
  }
  const steps = linkLines(content).filter(({ length }) => length <= LIMITS.qStep);
  const incident = message.kind !== 'digest' && 'incident' in message.notice ? message.notice.incident : undefined;
  return {
    version: '1.0',
    source: 'custom',
    content: {
      textType: 'client-markdown',
      title: cut(inert(unfenced(titleOf(content))), LIMITS.qTitle),
      description: description.trimEnd() + footer,
      ...(steps.length > 0 && { nextSteps: steps }),
    },
    ...(incident && { metadata: { threadId: incident.id } }),
  };
}

const INCIDENT_ATTRIBUTES = ['cluster', 'namespace', 'workload', 'cause', 'status', 'policy', 'mode'] as const;
const MAX_VALUES = 100;

/** A digest has lists, which a filter policy matches if it matches any item. */
function attributesOf(notices: readonly Notice[], digest: boolean): SnsMessage['attributes'] {
  const incidents = notices.filter((notice) => 'incident' in notice);
  const values: Record<string, string[]> = {
    type: [...(digest ? ['digest'] : []), ...notices.map(({ type }) => type)],
    quiet: incidents.map(({ quiet }) => String(quiet)),
    storm: incidents.map(({ storm }) => String(storm)),
  };
  for (const name of INCIDENT_ATTRIBUTES) values[name] = incidents.map(({ incident }) => oneLine(incident[name], 256));

  const attributes: Record<string, string | string[]> = {};
  for (const [name, all] of Object.entries(values)) {
    // SNS refuses an empty value.
    const [first, ...others] = new Set(all.filter((value) => value !== ''));
    if (first !== undefined) attributes[name] = digest ? [first, ...others.slice(0, MAX_VALUES - 1)] : first;
  }
  return attributes;
}

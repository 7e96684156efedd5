// A message as Block Kit. Prose is `plain_text`, which Slack does not interpret, and the rest is inside code fences.
import type { ActionsBlock, KnownBlock, PlainTextElement, SectionBlock } from '@slack/types';
import { type Button, BUTTON_LASTS } from '../model/slack-buttons.ts';
import { formatDuration } from '../model/time.ts';
import { cut, escaped, inert, unfenced } from './chat-text.ts';
import { type Content, type Part, titleOf } from './content.ts';

export interface SlackMessage {
  /** What a phone shows. */
  readonly text: string;
  readonly blocks?: KnownBlock[];
}

const LIMITS = { section: 3000, blocks: 50, context: 2000, text: 4000 };
const FENCE = '```';

const EMOJI: Record<Content['tone'], string> = {
  trouble: ':red_circle:',
  caution: ':large_yellow_circle:',
  action: ':adhesive_bandage:',
  alarm: ':rotating_light:',
  good: ':white_check_mark:',
};

export function slackMessage(content: Content): SlackMessage {
  // Inside bold type, a `*` in a cluster's name would end it early, and a backtick would start code.
  const title = cut(escaped(unfenced(titleOf(content)).replaceAll('*', '∗')), 1000);
  const extras = [...linkSections(content), ...buttonRow(content)];
  return {
    text: title,
    blocks: [
      mrkdwn(`${EMOJI[content.tone]} *${title}*`),
      ...content.parts.flatMap(sectionsOf).slice(0, LIMITS.blocks - 2 - extras.length),
      ...extras,
      { type: 'context', elements: [plain(cut(inert(content.footer), LIMITS.context))] },
    ],
  };
}

/** For when Slack refuses the blocks: no blocks, and none of the quoted lines, which are the likeliest reason. */
export function bareSlackMessage(content: Content): SlackMessage {
  const prose = content.parts.flatMap(({ style, lines }) => (style === 'prose' ? lines : []));
  const head = cut(escaped(unfenced([titleOf(content), ...prose].join('\n'))), LIMITS.text - 500);
  return { text: fenced(`${head}\n${cut(escaped(unfenced(content.footer)), 400)}`) };
}

const linkSections = ({ links = [] }: Content): SectionBlock[] =>
  packed(
    links
      .map(({ name, url }) => `<${url.replaceAll('&', '&amp;')}|${name}>`)
      .filter(({ length }) => length <= LIMITS.section),
    LIMITS.section,
  ).map(mrkdwn);

const FACES: Readonly<Record<Button, { readonly label: string; readonly style?: 'primary' | 'danger' }>> = {
  approve: { label: 'Approve', style: 'primary' },
  reject: { label: 'Reject', style: 'danger' },
  acknowledge: { label: `Acknowledge for ${formatDuration(BUTTON_LASTS.acknowledge)}` },
  pause: { label: `Pause this workload for ${formatDuration(BUTTON_LASTS.pause)}` },
};

function buttonRow({ buttons = [] }: Content): ActionsBlock[] {
  const elements = buttons.map(({ button, value }) => {
    const { label, style } = FACES[button];
    return { type: 'button', action_id: button, text: plain(label), value, ...(style && { style }) } as const;
  });
  return elements.length > 0 ? [{ type: 'actions', elements }] : [];
}

function sectionsOf({ style, lines }: Part): SectionBlock[] {
  if (style === 'prose') {
    return packed(lines.map(inert), LIMITS.section).map((text) => ({ type: 'section', text: plain(text) }));
  }
  const safe = lines.map((line) => escaped(unfenced(line)));
  return packed(safe, LIMITS.section - fenced('').length).map((text) => mrkdwn(fenced(text)));
}

/** Joins lines into as few texts of at most `max` as keep each line whole. */
function packed(lines: readonly string[], max: number): string[] {
  const texts: string[] = [];
  for (const line of lines.map((one) => cut(one, max))) {
    const last = texts.at(-1);
    if (last !== undefined && last.length + 1 + line.length <= max) texts[texts.length - 1] = `${last}\n${line}`;
    else texts.push(line);
  }
  return texts;
}

const fenced = (text: string): string => `${FENCE}\n${text}\n${FENCE}`;

const plain = (text: string): PlainTextElement => ({ type: 'plain_text', text, emoji: false });

/** Without `verbatim`, Slack would turn addresses and channel names into links. */
const mrkdwn = (text: string): SectionBlock => ({ type: 'section', text: { type: 'mrkdwn', text, verbatim: true } });

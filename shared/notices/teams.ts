// A message as an Adaptive Card. All text is in TextRuns, which are not read as Markdown.
import { cut, inert } from './chat-text.ts';
import { type Content, titleOf } from './content.ts';

/** Teams takes 28 KB. Links and the card's own frame need the rest. */
const ROOM_FOR_TEXT = 12_000;
const LONGEST_LINE = 1000;

const COLOURS: Record<Content['tone'], string> = {
  trouble: 'Attention',
  alarm: 'Attention',
  caution: 'Warning',
  action: 'Accent',
  good: 'Good',
};

/** Double braces would start one of the card's own functions. */
const harmless = (text: string): string => cut(inert(text).replace(/\{(?=\{)/g, '{ '), LONGEST_LINE);

const paragraph = (text: string, look: object = {}, spacing = 'Small'): object => ({
  type: 'RichTextBlock',
  spacing,
  inlines: [{ type: 'TextRun', text: harmless(text), ...look }],
});

function bodyOf({ parts }: Content): object[] {
  const paragraphs = parts.flatMap(({ style, lines }) =>
    lines.map((line, index) =>
      paragraph(
        line,
        style === 'verbatim' ? { fontType: 'Monospace', size: 'Small' } : {},
        index === 0 ? 'Medium' : 'None',
      ),
    ),
  );
  let room = ROOM_FOR_TEXT;
  const fitting = paragraphs.filter((one) => (room -= Buffer.byteLength(JSON.stringify(one))) >= 0);
  return fitting.length < paragraphs.length ? [...fitting, paragraph('The rest is too long for Teams.')] : fitting;
}

export function teamsMessage(content: Content): object {
  const card = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    msteams: { width: 'full' },
    body: [
      paragraph(cut(titleOf(content), 400), { weight: 'Bolder', size: 'Medium', color: COLOURS[content.tone] }),
      ...bodyOf(content),
      paragraph(cut(content.footer, 200), { isSubtle: true, size: 'Small' }, 'Medium'),
    ],
    actions: (content.links ?? []).slice(0, 6).map(({ name, url }) => ({ type: 'Action.OpenUrl', title: name, url })),
  };
  return { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content: card }] };
}

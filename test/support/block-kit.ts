// Slack's rules for a message, written from its docs and apart from the code that must keep to them.
export interface SlackPayload {
  text?: string;
  blocks?: any[];
}

const textObjects = ({ blocks = [] }: SlackPayload): any[] =>
  blocks
    .flatMap((block) => [block.text ?? [], block.fields ?? [], block.elements ?? []].flat())
    .map((one) => (one.type === 'button' ? one.text : one));

export const buttonsOf = ({ blocks = [] }: SlackPayload): any[] =>
  blocks.flatMap((block) => (block.type === 'actions' ? block.elements : []));

/** What a reader sees: the blocks, or the text where there are none. */
export const textsOf = (payload: SlackPayload): string[] =>
  payload.blocks ? textObjects(payload).map(({ text }) => text) : [payload.text ?? ''];

export function blockKitProblems(payload: SlackPayload): string[] {
  const { text = '', blocks = [] } = payload;
  const problems: string[] = [];
  if (text.length > 4000) problems.push(`text has ${text.length} characters`);
  if (blocks.length > 50) problems.push(`${blocks.length} blocks`);
  for (const block of blocks) {
    if (!['section', 'context', 'header', 'divider', 'actions'].includes(block.type))
      problems.push(`block type ${block.type}`);
    if (block.type === 'section' && !block.text && !block.fields) problems.push('an empty section');
    if (block.fields?.length > 10 || block.elements?.length > 10) problems.push(`too many items in a ${block.type}`);
    const limit = block.type === 'header' ? 150 : block.fields ? 2000 : 3000;
    for (const object of textObjects({ blocks: [block] })) {
      if (object.text.length < 1 || object.text.length > limit) problems.push(`a text of ${object.text.length}`);
      if (/\p{Cs}/u.test(object.text)) problems.push('half a surrogate pair');
      if (object.type === 'plain_text' ? 'verbatim' in object : 'emoji' in object) problems.push('a misplaced field');
    }
  }
  for (const { text, value } of buttonsOf(payload)) {
    if (text.type !== 'plain_text' || text.text.length > 75 || value.length > 2000) problems.push('an invalid button');
  }
  return problems;
}

/** Whatever would ping someone, become a link, or let quoted text out of its fence. */
export function liveMarkup(payload: SlackPayload): string[] {
  const found: string[] = [];
  for (const { type, text, verbatim } of [{ type: 'top', text: payload.text ?? '' }, ...textObjects(payload)]) {
    found.push(...(text.match(/<[^>]*>|@(channel|here|everyone)\b/gi) ?? []));
    if (type === 'mrkdwn' && !verbatim) found.push('mrkdwn that is not verbatim');
    if (type !== 'plain_text' && text.replace(/^```\n([^]*)\n```$/, '$1').includes('`')) found.push('a stray backtick');
  }
  return found;
}

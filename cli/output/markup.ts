// All that comes from the cluster goes in code spans and blocks, where a ticket system makes no links or mentions of it.

const longestBackticks = (text: string): number => Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));

export function span(text: string): string {
  const fence = '`'.repeat(longestBackticks(text) + 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}

export function block(language: string, text: string): string {
  const fence = '`'.repeat(Math.max(3, longestBackticks(text) + 1));
  return `${fence}${language}\n${text}\n${fence}`;
}

/** A summary is our own sentence, but names from the cluster are set into it. */
export const sentence = (text: string): string =>
  text.replace(/[^ ]+/g, (word) => {
    const [, core = word, stop = ''] = /^(.+?)([.,:;]?)$/.exec(word) ?? [];
    return /^(?:[A-Za-z0-9'()-]+|`\w+`)$/.test(core) ? word : span(core) + stop;
  });

// All that comes from the cluster goes in code spans and blocks, where a ticket system makes no links or mentions of it.
import { fullCause } from '../../shared/model/subcause.ts';
import { iso } from '../../shared/model/time.ts';
import { describeRemedy, fixCommand } from '../../shared/notices/remedy-words.ts';
import { describeTrigger } from '../../shared/notices/workload-words.ts';
import { type AlikeFindings, type Chapter, describeVictims, extentOf, namesOf } from './alike-findings.ts';

const longestBackticks = (text: string): number => Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));

function span(text: string): string {
  const fence = '`'.repeat(longestBackticks(text) + 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}

function block(language: string, text: string): string {
  const fence = '`'.repeat(Math.max(3, longestBackticks(text) + 1));
  return `${fence}${language}\n${text}\n${fence}`;
}

/** A summary is our own sentence, but names from the cluster are set into it. */
const sentence = (text: string): string =>
  text.replace(/[^ ]+/g, (word) => {
    const [, core = word, stop = ''] = /^(.+?)([.,:;]?)$/.exec(word) ?? [];
    return /^(?:[A-Za-z0-9'()-]+|`\w+`)$/.test(core) ? word : span(core) + stop;
  });

export function renderMarkdown(chapters: readonly Chapter[], now: number): string {
  const section = (group: AlikeFindings): string[] => {
    const [first] = group;
    return [
      `## ${fullCause(first)}: ${span(first.workload)}${first.namespace && ` in ${span(first.namespace)}`}`,
      ...(first.change ? [sentence(describeTrigger(first.change, now))] : []),
      [first, ...first.others].map(({ summary }) => sentence(summary)).join(' '),
      `${extentOf(group, now)}: ${span(namesOf(group))}`,
      block('text', first.evidence.map(({ source, text }) => `${source}: ${text}`).join('\n')),
      `**What to do.** ${sentence([...new Set([first.advice, describeRemedy(first)])].join(' ').trim())}`,
      block('sh', [first.command, fixCommand(first)].filter(Boolean).join('\n')),
    ];
  };
  const sections = chapters.flatMap((chapter) => [
    ...(chapter.root === undefined ? [] : [`**Root: ${span(chapter.root)}.** ${describeVictims(chapter)}.`]),
    ...chapter.groups.flatMap(section),
  ]);
  return `${[`# Stuck pods and Jobs at ${iso(now)}`, ...(chapters.length > 0 ? sections : ['Nothing is stuck.'])].join('\n\n')}\n`;
}

import { fullCause } from '../../shared/model/subcause.ts';
import { iso } from '../../shared/model/time.ts';
import { describeRemedy, fixCommand, patchForManifest } from '../../shared/notices/remedy-words.ts';
import { describeTrigger } from '../../shared/notices/workload-words.ts';
import { block, sentence, span } from '../output/markup.ts';
import { type AlikeFindings, type Chapter, describeVictims, extentOf, namesOf } from './alike-findings.ts';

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
      ...[patchForManifest(first) ?? []].flat().map((patch) => block('json', patch)),
    ];
  };
  const sections = chapters.flatMap((chapter) => [
    ...(chapter.root === undefined ? [] : [`**Root: ${span(chapter.root)}.** ${describeVictims(chapter)}.`]),
    ...chapter.groups.flatMap(section),
  ]);
  return `${[`# Stuck pods and Jobs at ${iso(now)}`, ...(chapters.length > 0 ? sections : ['Nothing is stuck.'])].join('\n\n')}\n`;
}

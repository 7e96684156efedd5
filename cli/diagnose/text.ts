import picocolors from 'picocolors';
import { fullCause } from '../../shared/model/subcause.ts';
import { describeRemedy, fixCommand, patchForManifest } from '../../shared/notices/remedy-words.ts';
import { describeTrigger } from '../../shared/notices/workload-words.ts';
import type { Terminal } from '../output/terminal.ts';
import { type AlikeFindings, type Chapter, describeVictims, extentOf, namesOf } from './alike-findings.ts';

const LABEL_WIDTH = 8;
const VICTIMS_NAMED = 20;
const MARGIN = ' '.repeat(2 + LABEL_WIDTH);

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const open = lines.at(-1);
    if (open !== undefined && open.length + 1 + word.length <= width) lines[lines.length - 1] = `${open} ${word}`;
    else lines.push(word);
  }
  return lines;
}

export function renderText(chapters: readonly Chapter[], now: number, { colour, width }: Terminal): string {
  const { bold, cyan, dim, red, yellow } = picocolors.createColors(colour);
  const label = (name: string): string => `  ${dim(name.padEnd(LABEL_WIDTH))}`;
  const row = (name: string, text: string): string =>
    label(name) + wrap(text, width - MARGIN.length).join(`\n${MARGIN}`);

  const block = (group: AlikeFindings): string => {
    const [first] = group;
    const [remedy, fix] = [describeRemedy(first), fixCommand(first) ?? patchForManifest(first)];
    const isMild = first.symptom === 'failed' || first.symptom === 'terminating' || first.impact === 'none';
    return [
      `${bold((isMild ? yellow : red)(fullCause(first)))}  ${bold(first.workload)}${first.namespace && ` in ${first.namespace}`}  ${dim(`(${extentOf(group, now)})`)}`,
      `  ${wrap(first.summary, width - 2).join('\n  ')}`,
      ...(first.change ? [row('change', describeTrigger(first.change, now))] : []),
      ...first.evidence.map(({ source, text }) => row(source, text)),
      ...first.others.map(({ summary }) => row('also', summary)),
      ...(['Pod', 'Job'].includes(first.kind)
        ? [row(`${first.kind.toLowerCase()}${group.length > 1 ? 's' : ''}`, namesOf(group))]
        : []),
      row('advice', first.advice),
      ...(remedy === undefined || remedy === first.advice ? [] : [row('remedy', remedy)]),
      // Never wrapped, so that it can be pasted.
      label('next') + cyan(first.command),
      ...(fix === undefined ? [] : [label('fix') + cyan(fix)]),
    ].join('\n');
  };

  // Of the victims of one root, the first of each cause is shown whole, and the rest are named.
  const blocks = chapters.flatMap((chapter) => {
    const { root, groups, victims } = chapter;
    if (root === undefined) return groups.map(block);
    const alike = victims.filter(
      ([one], index) => victims.findIndex(([other]) => fullCause(other) === fullCause(one)) < index,
    );
    const names = alike.map(
      ([{ workload, namespace, impact }]) => `${workload} in ${namespace}${impact ? ` (${impact})` : ''}`,
    );
    const more = names.length > VICTIMS_NAMED ? ` and ${names.length - VICTIMS_NAMED} more` : '';
    return [
      `${bold(`Root: ${root}`)}  ${dim(`(${describeVictims(chapter)})`)}`,
      ...groups.filter((group) => !alike.includes(group)).map(block),
      ...(alike.length > 0 ? [row('alike', names.slice(0, VICTIMS_NAMED).join(', ') + more)] : []),
    ];
  });
  return blocks.map((text) => `${text}\n`).join('\n');
}

import picocolors from 'picocolors';
import { type AlikeFindings, extentOf, namesOf, NEW_POD } from './alike-findings.ts';

export interface Terminal {
  readonly colour: boolean;
  readonly width: number;
}

const LABEL_WIDTH = 8;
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

export function renderText(groups: readonly AlikeFindings[], now: number, { colour, width }: Terminal): string {
  const { bold, cyan, dim, red, yellow } = picocolors.createColors(colour);
  const label = (name: string): string => `  ${dim(name.padEnd(LABEL_WIDTH))}`;
  const row = (name: string, text: string): string =>
    label(name) + wrap(text, width - MARGIN.length).join(`\n${MARGIN}`);

  const blocks = groups.map((group) => {
    const [first] = group;
    const leftOver = first.symptom === 'failed' || first.symptom === 'terminating';
    return [
      `${bold((leftOver ? yellow : red)(first.cause))}  ${bold(first.workload)}${first.namespace && ` in ${first.namespace}`}  ${dim(`(${extentOf(group, now)})`)}`,
      `  ${wrap(first.summary, width - 2).join('\n  ')}`,
      ...first.evidence.map(({ source, text }) => row(source, text)),
      ...first.others.map(({ summary }) => row('also', summary)),
      row(`${first.kind.toLowerCase()}${group.length > 1 ? 's' : ''}`, namesOf(group)),
      row('advice', `${first.advice} ${NEW_POD[first.newPodHelps]}`),
      // Never wrapped, so that it can be pasted.
      label('next') + cyan(first.command),
    ].join('\n');
  });
  return blocks.map((block) => `${block}\n`).join('\n');
}

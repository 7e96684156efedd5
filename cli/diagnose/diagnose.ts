import { oneLine } from '../../shared/redaction/printable.ts';
import { note } from '../output/print.ts';
import { terminal } from '../output/terminal.ts';
import { counted } from '../../shared/model/input/wording.ts';
import { type Chapter, chaptersOf } from './alike-findings.ts';
import { parseNow, parseSources } from './arguments.ts';
import type { DiagnoseOptions } from './flags.ts';
import { renderMarkdown } from './markdown.ts';
import type { Examined } from './survey.ts';
import { renderText } from './text.ts';

/** Without the right to read logs, each troubled pod gives a note of its own. */
const NOTES_SHOWN = 8;

function render(format: DiagnoseOptions['output'], chapters: readonly Chapter[], now: number): string {
  if (format === 'json')
    return `${JSON.stringify({ findings: chapters.flatMap(({ groups }) => groups.flat()) }, null, 2)}\n`;
  return format === 'markdown' ? renderMarkdown(chapters, now) : renderText(chapters, now, terminal());
}

function outcomeOf(
  findings: Examined['findings'],
  { examined, workloads, where }: Pick<Examined, 'examined' | 'workloads' | 'where'>,
): string {
  const ofPods = findings.filter(({ kind }) => kind === 'Pod' || kind === 'Job').length;
  const others = findings.length - ofPods;
  const rest =
    others > 0 ? ` ${counted(others, 'workload')} ${others > 1 ? 'are' : 'is'} stuck with no pod to show it.` : '';
  if (examined === 0)
    return `There is no pod or Job in ${where}${workloads > 0 && others === 0 ? ', and no workload is stuck' : ''}.${rest}`;
  if (examined === 1) return `The one pod or Job in ${where} is ${ofPods > 0 ? '' : 'not '}stuck.${rest}`;
  return `${ofPods || 'None'} of ${examined} pods and Jobs in ${where} ${ofPods > 1 ? 'are' : 'is'} stuck.${rest}`;
}

function closingLines({ findings, notes, early, ...survey }: Examined): string[] {
  const hidden = notes.length - NOTES_SHOWN;
  const outcome = outcomeOf(findings, survey);
  return [
    ...notes.slice(0, NOTES_SHOWN).map((text) => `Note: ${text}`),
    ...(hidden > 0 ? [`Note: and ${counted(hidden, 'more note')}.`] : []),
    early > 0
      ? `${outcome} ${early} more ${early > 1 ? 'are' : 'is'} not ready, but not yet for long; --eager explains ${early > 1 ? 'them' : 'it'} now.`
      : outcome,
  ];
}

/** Returns the exit status: 1 if anything is stuck. */
export async function diagnose(sources: readonly string[], options: DiagnoseOptions): Promise<number> {
  const { paths, workloads } = parseSources(sources);
  const now = options.now === undefined ? undefined : parseNow(options.now);
  const result =
    paths.length > 0
      ? await (await import('./saved.ts')).examineSaved(paths, workloads, options, now)
      : await (await import('./live.ts')).examineLive(workloads, options, now);

  const report = render(options.output, chaptersOf(result.findings, result.rootWorkloads), result.now);
  process.stdout.write(report);
  if (options.output === 'text' && report !== '') note('');
  for (const line of closingLines(result)) note(oneLine(line, 600));
  return result.findings.length > 0 ? 1 : 0;
}

import { oneLine } from '../../shared/redaction/printable.ts';
import { counted, note } from '../output/print.ts';
import { type AlikeFindings, groupsOf } from './alike-findings.ts';
import { parseNow, parseSources } from './arguments.ts';
import type { DiagnoseOptions } from './flags.ts';
import { renderMarkdown } from './markdown.ts';
import type { Examined } from './survey.ts';
import { renderText, type Terminal } from './text.ts';

/** Without the right to read logs, each troubled pod gives a note of its own. */
const NOTES_SHOWN = 8;

function terminal(): Terminal {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const { isTTY, columns } = process.stdout;
  const wanted = FORCE_COLOR ? FORCE_COLOR !== '0' : isTTY && TERM !== 'dumb';
  // In a pipe, a line stays whole for grep.
  return { colour: !NO_COLOR && wanted, width: isTTY ? Math.min(Math.max(columns, 60), 120) : Infinity };
}

function render(format: DiagnoseOptions['output'], groups: readonly AlikeFindings[], now: number): string {
  if (format === 'json') return `${JSON.stringify({ findings: groups.flat() }, null, 2)}\n`;
  return format === 'markdown' ? renderMarkdown(groups, now) : renderText(groups, now, terminal());
}

function closingLines({ findings, notes, examined, early, where }: Examined): string[] {
  const hidden = notes.length - NOTES_SHOWN;
  const outcome =
    examined === 0
      ? `There is no pod or Job in ${where}.`
      : `${findings.length || 'None'} of ${examined} pods and Jobs in ${where} ${findings.length > 1 ? 'are' : 'is'} stuck.`;
  return [
    ...notes.slice(0, NOTES_SHOWN).map((text) => `Note: ${text}`),
    ...(hidden > 0 ? [`Note: and ${counted(hidden, 'more note')}.`] : []),
    early > 0 ? `${outcome} ${early} more ${early > 1 ? 'are' : 'is'} not ready, but not yet for long.` : outcome,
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

  const report = render(options.output, groupsOf(result.findings), result.now);
  process.stdout.write(report);
  if (options.output === 'text' && report !== '') note('');
  for (const line of closingLines(result)) note(oneLine(line, 600));
  return result.findings.length > 0 ? 1 : 0;
}

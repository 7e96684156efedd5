import type { Command } from 'commander';
import { addExamples, addFilterOptions, addOutputOption, addStateOptions } from '../options.ts';
import type { ReportOptions } from '../report/print-statistics.ts';

export function register(parent: Command): void {
  const report = parent
    .command('report')
    .description('show what enforcing would have done or did, and which workloads keep coming back')
    .action(async (options: ReportOptions) => {
      await (await import('../report/print-statistics.ts')).report(options);
    });
  addExamples(addStateOptions(addOutputOption(addFilterOptions(report), ['text', 'json'])), [
    ['report --since 7d', 'See what each policy achieved this week'],
    ['report --cluster prod -o json', 'Get the figures for one cluster'],
  ]);
}

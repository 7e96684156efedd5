import type { Command } from 'commander';
import type { FixFlags } from '../fix/fix.ts';
import { addClusterOptions, addExamples, addOutputOption } from '../options.ts';

export function register(parent: Command): void {
  const command = parent
    .command('fix')
    .description('apply the remedy for one workload with your own access, and take it back if it does not help')
    .argument('<workload...>', 'as kubectl names it, such as deploy/cart')
    .option('-n, --namespace <name>', "the namespace (default: the context's)")
    .option('-y, --yes', 'do not ask')
    .option(
      '--max-memory <amount>',
      'the largest memory limit to try, as in 4Gi (default: eight times the present one)',
    )
    .option('--settle <duration>', 'how long pods must stay Ready to count as cured', '30s')
    .option('--timeout <duration>', 'how long to wait for a verdict', '15m')
    .option(
      '--state <dir>',
      'where the incident and its evidence are kept (default: a new folder in ~/.local/state/podmedic)',
    )
    .action(async (workload: string[], options: FixFlags) => {
      process.exitCode = await (await import('../fix/fix.ts')).fixWorkload(workload, options);
    });
  addExamples(addOutputOption(addClusterOptions(command), ['text', 'patch']), [
    ['fix deploy/cart -n shop', 'See the diagnosis and the change, confirm it, and wait for the verdict'],
    ['fix deploy/cart -n shop -o patch', 'Only print the fix, for kubectl patch or for Git'],
  ]).addHelpText('after', '\nExit status: 0 cured, 1 not cured, 2 could not do the job.');
}

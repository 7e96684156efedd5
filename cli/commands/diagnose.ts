import { type Command, Option } from 'commander';
import type { DiagnoseOptions } from '../diagnose/flags.ts';
import { addClusterOptions, addExamples, addOutputOption } from '../options.ts';

export function register(parent: Command): void {
  const command = parent
    .command('diagnose')
    .summary('say why pods and Jobs are stuck')
    .description(
      'Says why pods and Jobs are stuck, in a live cluster or in saved objects or "kubectl describe" text. It changes nothing.',
    )
    .argument('[source...]', 'files, folders or - to read in place of a cluster; or a workload, such as deploy/cart')
    .option('-n, --namespace <name>', "the namespace (default: the context's, or all of saved input)")
    .addOption(new Option('-A, --all-namespaces', 'look in every namespace').conflicts('namespace'))
    .option('-l, --selector <labels>', 'only pods and Jobs with these labels, such as app=cart')
    .option('--eager', 'explain whatever is not well right now, however young')
    .option('--now <time>', 'the present, such as 2026-06-01T12:00:00Z (default for saved input: its newest time)');
  addOutputOption(addClusterOptions(command), ['text', 'json', 'markdown']);
  addExamples(command, [
    ['diagnose', 'Explain what is stuck in the current namespace'],
    ['diagnose deploy/cart -n shop', 'Explain one workload'],
    ['diagnose --eager', 'See why what you deployed ten seconds ago is not Ready'],
    ['diagnose -A -o markdown', 'Write up the whole cluster for a ticket'],
    ['diagnose ./dump', 'Read what "kubectl cluster-info dump --output-directory ./dump" saved'],
  ]).action(async (sources: string[], options: DiagnoseOptions) => {
    process.exitCode = await (await import('../diagnose/diagnose.ts')).diagnose(sources, options);
  });
}

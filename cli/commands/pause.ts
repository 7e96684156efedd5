import { type Command, Option } from 'commander';
import { addExamples, addOutputOption, addStateOptions, several } from '../options.ts';
import type { PauseOptions } from '../pause/pause.ts';
import type { ScopeOptions } from '../pause/scopes.ts';

const addScopeOptions = (command: Command): Command =>
  command
    .argument('[workload...]', 'only these workloads, as deploy/cart, in the namespace of -n')
    .option('--cluster <names>', 'only these clusters (default: all)', several)
    .option('-n, --namespace <names>', 'only these namespaces (default: all)', several)
    .addOption(new Option('-A, --all-namespaces', 'all namespaces, which is the default').conflicts('namespace'));

const withWorkloads = <T extends ScopeOptions>(options: T, workload: string[]): T =>
  workload.length > 0 ? { ...options, workload } : options;

export function register(parent: Command): void {
  const pause = addScopeOptions(parent.command('pause'))
    .description('stop all actions; diagnosis, evidence and notices go on')
    .option('--for <duration>', 'end by itself after this long (default: at "podmedic resume")')
    .option('--reason <text>', 'tell the next person why')
    .addOption(new Option('--list', 'only list the pauses in force').conflicts(['for', 'reason']))
    .action(async (workloads: string[], options: PauseOptions) => {
      await (await import('../pause/pause.ts')).pause(withWorkloads(options, workloads));
    });
  addExamples(addStateOptions(addOutputOption(pause, ['text', 'json'])), [
    ['pause', 'Stop every action now'],
    ['pause --for 2h --cluster prod -n shop --reason "database migration"', 'Stand back from one namespace'],
    ['pause deploy/cart -n shop --for 1h', 'Stand back from one workload'],
    ['pause --list', 'See what is paused, and by whom'],
  ]);

  const resume = addScopeOptions(parent.command('resume'))
    .description('end pauses')
    .action(async (workloads: string[], options: ScopeOptions) => {
      process.exitCode = await (await import('../pause/resume.ts')).resume(withWorkloads(options, workloads));
    });
  addExamples(addStateOptions(resume), [
    ['resume', 'End every pause'],
    ['resume -n shop', 'End the pauses of one namespace, and leave the others'],
  ]);
}

import { type Command, Option } from 'commander';
import { addClusterOptions, addExamples, addOutputOption, addStateOptions } from '../options.ts';
import type { TestFlags } from '../policies/test-flags.ts';

export function register(policies: Command): void {
  const command = policies
    .command('test')
    .description('show what a policy file would do, and which guard would hold each action back; changes nothing')
    .argument('<file>', 'the policy file')
    .argument('[path...]', 'saved objects, as for diagnose (default: the live cluster)')
    .option('-n, --namespace <name>', 'only this namespace (default: all)')
    .addOption(new Option('-A, --all-namespaces', 'all namespaces, which is the default').conflicts('namespace'))
    .option('--now <time>', 'the present, for saved objects (default: the newest time in them)')
    .option('--cluster-name <name>', 'the name that match.clusters is tested against (default: the context)')
    .addOption(new Option('--history', 'replay the recorded incidents, beside what was really done').conflicts('now'))
    .action(async (file: string, paths: string[], options: TestFlags) => {
      await (await import('../policies/test.ts')).testPolicies(file, paths, options);
    });
  addExamples(addOutputOption(addStateOptions(addClusterOptions(command)), ['text', 'json']), [
    ['policies test policies.yaml', 'Against the cluster as it is now'],
    ['policies test policies.yaml dump/', 'Against a kubectl cluster-info dump'],
    ['policies test policies.yaml --history', 'Against past incidents'],
  ]);
}

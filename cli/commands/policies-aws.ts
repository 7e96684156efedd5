// The `policies` commands that talk to a deployment.
import type { Command } from 'commander';
import { addAwsOptions, addExamples, type AwsFlags } from '../options.ts';

export function register(policies: Command): void {
  const push = policies
    .command('push')
    .description('Validate a policy file and put it in force in AWS')
    .argument('<file>', 'the policy file')
    .option('--force', 'overwrite changes that were made since you last pulled or pushed')
    .action(async (file: string, options: AwsFlags & { force?: boolean }) => {
      await (await import('../policies/push.ts')).push(file, options);
    });
  addExamples(addAwsOptions(push), [
    ['policies push policies.yaml', 'Put the file in force, within a minute'],
    ['policies push --force policies.yaml', 'From a pipeline, where the file in git always wins'],
  ]);

  const pull = policies
    .command('pull')
    .description('Fetch the policies that are stored in AWS')
    .argument('[file]', 'where to save them (default: print them)')
    .option('--force', 'overwrite the file even if it has edits that were not pushed')
    .action(async (file: string | undefined, options: AwsFlags & { force?: boolean }) => {
      await (await import('../policies/pull.ts')).pull(file, options);
    });
  addExamples(addAwsOptions(pull), [
    ['policies pull policies.yaml', 'Fetch them, to edit and push'],
    ['policies pull --region eu-west-1', 'Print those of another region'],
  ]);

  const diff = policies
    .command('diff')
    .description('Show what pushing a policy file would change; exit 1 if anything would')
    .argument('<file>', 'the policy file')
    .action(async (file: string, options: AwsFlags) => {
      await (await import('../policies/diff.ts')).diff(file, options);
    });
  addExamples(addAwsOptions(diff), [['policies diff policies.yaml', 'Compare the file with what AWS holds']]);
}

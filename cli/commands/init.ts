import { type Command, Option } from 'commander';
import type { InitOptions } from '../init/init.ts';
import { addAwsOptions, addExamples } from '../options.ts';

export function register(parent: Command): void {
  const command = parent
    .command('init')
    .description("write a deploy config and starter policies from the account's EKS clusters")
    .argument('[clusters...]', 'the clusters to take (default: all in the region)')
    .option('--dir <dir>', 'where to write the files', '.')
    .addOption(
      new Option('--install <how>', 'with gitops, podmedic gets no admin right in a cluster')
        .choices(['deploy', 'gitops'])
        .default('deploy'),
    )
    .option('--force', 'overwrite a config and policies that are already there');
  addAwsOptions(command).action(async (clusters: string[], options: InitOptions) => {
    const { init } = await import('../init/init.ts');
    await init(clusters, options);
  });
  addExamples(command, [
    ['init --region eu-west-1', 'Start with every cluster in a region, in dry-run'],
    ['init staging prod --profile platform --dir ops/podmedic', 'Start with two clusters'],
  ]);
}

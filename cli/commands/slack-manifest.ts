import { type Command, Option } from 'commander';
import { addAwsOptions, addExamples, type AwsFlags } from '../options.ts';

export function register(parent: Command): void {
  const command = parent
    .command('slack-manifest')
    .description("print the manifest of a Slack app with podmedic's buttons")
    .addOption(
      new Option(
        '--aws',
        'for the deployment in AWS, with its request URL (default: for "podmedic run", with Socket Mode)',
      ),
    )
    .action(async (options: AwsFlags & { aws?: boolean }) => {
      await (await import('../manifests/slack-app.ts')).printSlackManifest(options);
    });
  addExamples(addAwsOptions(command), [
    ['slack-manifest', 'For "podmedic run"; paste it at api.slack.com/apps, under "From a manifest"'],
    ['slack-manifest --aws', 'The same, once a deploy with slackButtons has made the address'],
  ]);
}

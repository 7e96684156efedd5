import { type Command, Option } from 'commander';
import type { DoctorOptions } from '../doctor/doctor.ts';
import { addAwsOptions, addExamples, addOutputOption } from '../options.ts';

export function register(parent: Command): void {
  const command = parent
    .command('doctor')
    .description('check each link of a deployment in AWS, before or after a deploy, and give the fixes')
    .argument('[clusters...]', 'the clusters to check (default: all)')
    .option('--config <file>', 'the deploy config (default: podmedic.config.yaml, if it is here)')
    .addOption(
      new Option('--drill', 'break two workloads in a scratch namespace, and follow them to their notices').conflicts(
        'destinations',
      ),
    )
    .option('-y, --yes', 'with --drill: do not ask first')
    .option('--patience <duration>', 'with --drill: how long to wait for each link', '3m')
    .option('--destinations <file>', 'check only this file of "podmedic run", with no AWS')
    .option('--slack-manifest <file>', "check the Slack app's manifest, as saved from its settings");
  addOutputOption(addAwsOptions(command), ['text', 'json']).action(
    async (clusters: string[], options: DoctorOptions) => {
      const { doctor } = await import('../doctor/doctor.ts');
      process.exitCode = await doctor(clusters, options, process.env);
    },
  );
  addExamples(command, [
    ['doctor', 'Check the config that is here, and what is deployed of it'],
    ['doctor prod --region eu-west-1', 'Check one cluster of a deployment, with no config at hand'],
    ['doctor staging --drill', 'Prove the whole path, from a pod in trouble to a notice'],
    ['doctor -o json', 'For a script; the exit status is 1 if a check fails'],
  ]);
}

import { type Command, InvalidArgumentError, Option } from 'commander';
import { REQUESTS_PER_SECOND } from '../../shared/model/request-limit.ts';
import { addClusterOptions, addExamples, DEFAULT_STATE_DIR } from '../options.ts';
import type { RunOptions } from '../run/run.ts';

function port(value: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) <= 65535) return Number(value);
  throw new InvalidArgumentError('Give a port number, such as 9090.');
}

function requestCap(value: string): number {
  const { least, usual, most } = REQUESTS_PER_SECOND;
  if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}, such as ${usual}.`);
}

export function register(parent: Command): void {
  const command = parent
    .command('run')
    .description('watch every namespace and apply policies, with no AWS')
    .option('--policies <file>', 'the policy file, reloaded when it changes (default: the built-in policies)')
    .option('--destinations <file>', 'where notices go, their links, and who may press buttons in Slack')
    .option('--enforce', "set the file's top-level mode to enforce")
    .option('--dry-run', 'change nothing in the cluster, whatever the policies or --enforce say')
    .option('--state <dir>', 'where incidents and evidence are kept', DEFAULT_STATE_DIR)
    .option('--retention <duration>', 'how long resolved incidents and evidence are kept', '90d')
    .option(
      '--cluster-name <name>',
      'the name in notices and match.clusters (default: $PODMEDIC_CLUSTER, or the context)',
    )
    .option(
      '--max-requests-per-second <number>',
      'the most that it asks of the API server, beside its watches',
      requestCap,
      REQUESTS_PER_SECOND.usual,
    )
    .option('--metrics-port <port>', 'serve /metrics, /healthz and /readyz', port)
    .option('--metrics-by-namespace', "label the metrics of incidents and actions with the workload's namespace")
    .addOption(
      new Option('--log-format <format>', 'the format of the log on stderr').choices(['text', 'json']).default('text'),
    )
    .action(async (options: RunOptions) => {
      await (await import('../run/run.ts')).run(options);
    });
  addExamples(addClusterOptions(command), [
    ['run', 'See what the built-in policies would do; nothing is changed'],
    ['run --policies policies.yaml --enforce --state /var/lib/podmedic', 'Act on your own policies'],
  ]);
}

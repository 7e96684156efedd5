// Flags that several commands share. This is loaded on every start, so it imports nothing heavy.
import { type Command, Option } from 'commander';

/** Where `run` keeps its state without `--state`. */
export const DEFAULT_STATE_DIR = '.podmedic';

export interface ClusterFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface AwsFlags {
  readonly region?: string;
  readonly profile?: string;
  readonly name?: string;
}

export interface StateOptions extends AwsFlags {
  readonly state?: string;
  readonly aws?: boolean;
}

export const addClusterOptions = (command: Command): Command =>
  command
    .option('--kubeconfig <file>', 'the kubeconfig file (default: $KUBECONFIG, or ~/.kube/config)')
    .option('--context <name>', 'the kubeconfig context (default: the current one)');

export const addAwsOptions = (command: Command): Command =>
  command
    .option('--region <region>', 'the AWS region of the deployment')
    .option('--profile <profile>', 'the AWS profile to use')
    .option('--name <name>', 'the name of the deployment in AWS (default: podmedic)');

export const addStateOptions = (command: Command): Command =>
  addAwsOptions(
    command
      .addOption(
        new Option(
          '--state <dir>',
          `the state folder of "podmedic run" (default: ${DEFAULT_STATE_DIR} if it is here, or else AWS)`,
        ).conflicts(['aws', 'region', 'profile', 'name']),
      )
      .option('--aws', `use the deployment in AWS, even if ${DEFAULT_STATE_DIR} is here`),
  );

/** The first format is the default. */
export const addOutputOption = (command: Command, formats: readonly string[]): Command =>
  command.addOption(new Option('-o, --output <format>', 'the output format').choices(formats).default(formats[0]));

/** A parser for a flag that may be repeated or hold commas. Left alone, `-n a -n b` would silently drop `a`. */
export const several = (value: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  ...value.split(',').map((item) => item.trim()),
];

const programName = (command: Command): string => (command.parent ? programName(command.parent) : command.name());

/** Each example is a command line without the leading `podmedic`, and what it does. */
export const addExamples = (command: Command, examples: readonly (readonly [string, string])[]): Command =>
  command.addHelpText('after', () => {
    const blocks = examples.map(([line, purpose]) => `  # ${purpose}\n  ${programName(command)} ${line}`);
    return `\nExamples:\n${blocks.join('\n\n')}`;
  });

export interface FilterOptions {
  readonly cluster?: string[];
  readonly namespace?: string[];
  readonly workload?: string[];
  readonly cause?: string[];
  readonly policy?: string[];
  readonly status?: string[];
  readonly since?: string;
}

export const addFilterOptions = (command: Command): Command =>
  command
    .option('--cluster <names>', 'only these clusters; each filter takes commas and "*"', several)
    .option('-n, --namespace <names>', 'only these namespaces', several)
    .option('-A, --all-namespaces', 'all namespaces, which is the default')
    .option('--workload <names>', 'only these workloads, as cart or deploy/cart', several)
    .option('--cause <causes>', 'only these causes', several)
    .option('--policy <names>', 'only these policies', several)
    .option('--status <statuses>', 'only open, gave-up or resolved', several)
    .option('--since <duration>', 'leave out what was resolved longer ago than this, as in 24h');

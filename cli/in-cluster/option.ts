// `--in-cluster`, for the commands that work on podmedic's state. This is loaded on every start.
import { type Command, Option } from 'commander';
import { UserError } from '../../shared/model/errors.ts';
import { addClusterOptions, type ClusterFlags } from '../options.ts';

const COMMANDS = ['incidents', 'report', 'pause', 'resume', 'why', 'undo'];

function addTo(command: Command): void {
  const usesCluster = command.options.some(({ long }) => long === '--context');
  if (!usesCluster) addClusterOptions(command);
  const option = new Option(
    '--in-cluster <namespace[/name]>',
    'run this in the pod of a "podmedic run" there, through kubectl',
  );
  command.addOption(option.conflicts(['state', 'aws', 'region', 'profile', 'name'])).hook('preAction', () => {
    const { inCluster, context, kubeconfig } = command.opts<ClusterFlags & { inCluster?: string }>();
    if (inCluster !== undefined) {
      return import('./exec.ts').then(({ runInPod }) =>
        process.exit(runInPod(command, inCluster, { context, kubeconfig })),
      );
    }
    if (!usesCluster && (context ?? kubeconfig) !== undefined) {
      throw new UserError(
        '--context and --kubeconfig only go with --in-cluster here; to pick a cluster of the state, use --cluster',
      );
    }
    return undefined;
  });
}

export function addInClusterOption(program: Command): void {
  for (const command of program.commands.filter((one) => COMMANDS.includes(one.name()))) {
    for (const leaf of command.commands.length > 0 ? command.commands : [command]) addTo(leaf);
  }
}

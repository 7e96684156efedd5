// Runs a command again, in podmedic's own pod. kubectl does the sign-in, and the cluster's RBAC decides who may.
import { spawnSync } from 'node:child_process';
import type { Command } from 'commander';
import { IN_POD } from '../../shared/deploy/in-pod.ts';
import { UserError } from '../../shared/model/errors.ts';
import { quoted } from '../../shared/model/input/wording.ts';
import { oneLine, printable } from '../../shared/redaction/printable.ts';
import { currentUser } from '../flag-values.ts';
import type { ClusterFlags } from '../options.ts';
import { note } from '../output/print.ts';

const STAY_HERE = ['--in-cluster', '--context', '--kubeconfig'];

function wordsOf(command: Command): string[] {
  const path = command.parent?.parent ? [command.parent.name(), command.name()] : [command.name()];
  const flags = command.options.flatMap((option) => {
    const [flag = '', name] = [option.long, option.attributeName()];
    if (STAY_HERE.includes(flag) || command.getOptionValueSource(name) !== 'cli') return [];
    return option.isBoolean() ? flag : [command.getOptionValue(name)].flat().map((value) => `${flag}=${String(value)}`);
  });
  return [...path, ...flags, `--state=${IN_POD.state}`, '--', ...command.args];
}

/** Returns the exit status. */
export function runInPod(command: Command, place: string, { context, kubeconfig }: ClusterFlags): number {
  const [, namespace, name = 'podmedic'] = /^([a-z0-9][a-z0-9-]*)(?:\/([a-z0-9][a-z0-9.-]*))?$/.exec(place) ?? [];
  if (namespace === undefined)
    throw new UserError(`--in-cluster is ${quoted(place)}; give podmedic's namespace, or NAMESPACE/DEPLOYMENT`);
  const config = kubeconfig === undefined ? [] : [`--kubeconfig=${kubeconfig}`];
  const current = spawnSync('kubectl', [...config, 'config', 'current-context'], { encoding: 'utf8' });
  if (current.error) throw new UserError(`--in-cluster needs kubectl on the PATH (${current.error.message})`);

  const chosen = context ?? current.stdout.trim();
  const kubectl = [
    ...config,
    `--context=${chosen}`,
    `--namespace=${namespace}`,
    'exec',
    `deployment/${name}`,
    '--container=podmedic',
    '--',
  ];
  // kubectl's own failures exit with 1, which here means findings. So the way in is tried first.
  const trial = spawnSync('kubectl', [...kubectl, 'true'], { encoding: 'utf8' });
  if (trial.status !== 0) {
    throw new UserError(
      `cannot reach podmedic in ${namespace}/${name} of the context ${quoted(chosen)}: ${oneLine(trial.stderr, 500)}; check --in-cluster and --context`,
    );
  }
  note(printable(`Using podmedic in ${namespace}/${name} of the context ${chosen}.`));
  const inPod = ['env', `PODMEDIC_USER=${currentUser()}`, ...IN_POD.command, ...wordsOf(command)];
  return spawnSync('kubectl', [...kubectl, ...inPod], { stdio: ['ignore', 'inherit', 'inherit'] }).status ?? 2;
}

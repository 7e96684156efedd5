// Each module in commands/ declares its flags and imports its work only when it runs, which keeps start-up short.
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { printable } from '../shared/redaction/printable.ts';
import * as completion from './commands/completion.ts';
import * as diagnose from './commands/diagnose.ts';
import * as doctor from './commands/doctor.ts';
import * as fix from './commands/fix.ts';
import * as incidents from './commands/incidents.ts';
import * as init from './commands/init.ts';
import * as manifests from './commands/manifests.ts';
import * as pause from './commands/pause.ts';
import * as policiesAws from './commands/policies-aws.ts';
import * as policiesTest from './commands/policies-test.ts';
import * as policiesValidate from './commands/policies-validate.ts';
import * as report from './commands/report.ts';
import * as run from './commands/run.ts';
import * as slackManifest from './commands/slack-manifest.ts';
import * as undo from './commands/undo.ts';
import * as why from './commands/why.ts';
import { addInClusterOption } from './in-cluster/option.ts';
import { addExamples } from './options.ts';

export function buildProgram(name = 'podmedic'): Command {
  const program = new Command(name)
    .description('Finds stuck pods and Jobs, says why, and treats them.')
    .version(manifest.version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show the flags and examples')
    .enablePositionalOptions()
    .showHelpAfterError('Add --help for the flags and examples.')
    .configureOutput({
      outputError: (text, write) => {
        write(printable(text));
      },
    })
    .exitOverride();

  program.commandsGroup('Look:');
  diagnose.register(program);
  why.register(program);
  incidents.register(program);
  report.register(program);

  program.commandsGroup('Treat:');
  fix.register(program);
  run.register(program);
  const policies = program.command('policies').description('check, try out and publish policies');
  policiesValidate.register(policies);
  policiesTest.register(policies);
  policiesAws.register(policies);
  pause.register(program);
  undo.register(program);

  program.commandsGroup('Set up:');
  init.register(program);
  manifests.register(program);
  slackManifest.register(program);
  doctor.register(program);
  completion.register(program);
  addInClusterOption(program);
  program.helpCommand('help [command]', 'show the help for a command');

  return addExamples(program, [
    ['diagnose -A', 'Say why each stuck pod in the cluster is stuck'],
    ['run', 'Watch the cluster, and say what the built-in policies would do'],
    ['incidents list --status open,gave-up', 'See what needs a person'],
    ['pause --for 2h', 'Stop all actions for two hours'],
  ]).addHelpText('after', '\nExit status: 0 fine, 1 findings, 2 could not do the job.');
}

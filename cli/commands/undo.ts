import type { Command } from 'commander';
import { addClusterOptions, addExamples, addOutputOption, addStateOptions } from '../options.ts';
import type { UndoFlags } from '../undo/undo.ts';

export function register(parent: Command): void {
  const command = parent
    .command('undo')
    .description('take back a change, such as a rollback, a fix or a quarantine, with your own access to the cluster')
    .argument('[id]', 'the incident')
    .option('--list', 'show every change that is still in force')
    .action(async (id: string | undefined, options: UndoFlags) => {
      await (await import('../undo/undo.ts')).undoCommand(id, options);
    });
  addExamples(addOutputOption(addStateOptions(addClusterOptions(command)), ['text', 'json']), [
    ['undo --list', 'See what podmedic has changed'],
    ['undo 20260301-4f9c21ab', "Take back an incident's changes; podmedic will not redo them"],
  ]);
}

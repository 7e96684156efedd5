import type { Command } from 'commander';
import type { IncidentListFlags } from '../incidents/list.ts';
import type { ShowOptions } from '../incidents/show.ts';
import { addExamples, addFilterOptions, addOutputOption, addStateOptions, type StateOptions } from '../options.ts';

const ID = 'the id from "incidents list", or at least four characters of it';

const ANSWERS = [
  ['approve', 'approved', 'let the step that awaits approval go ahead, if the guards still allow it'],
  ['reject', 'rejected', 'say no to the step that awaits approval, for the rest of the incident'],
] as const;

export function register(parent: Command): void {
  const incidents = parent
    .command('incidents')
    .description('see what was stuck and what was done; answer, quiet or retry an incident');

  const list = incidents
    .command('list')
    .alias('ls')
    .description('list incidents, the newest first')
    .option('--limit <count>', 'only so many, or "all" (default: 100, and all with -o json)')
    .action(async (options: IncidentListFlags) => {
      await (await import('../incidents/list.ts')).listIncidents(options);
    });
  addExamples(addStateOptions(addOutputOption(addFilterOptions(list), ['text', 'wide', 'json'])), [
    ['incidents list --status open,gave-up', 'See what needs a person'],
    ['incidents list -n "shop-*" --since 12h -o wide', 'See what happened overnight'],
    ['incidents list --state /var/lib/podmedic -o json', 'Read the history of a "podmedic run" with a program'],
  ]);

  const show = incidents
    .command('show')
    .alias('describe')
    .description("show an incident's cause, timeline and evidence")
    .argument('<id>', ID)
    .option('--full', 'print all the saved evidence, with whole logs and the objects')
    .action(async (id: string, options: ShowOptions) => {
      await (await import('../incidents/show.ts')).showIncident(id, options);
    });
  addExamples(addStateOptions(addOutputOption(show, ['text', 'json', 'markdown'])), [
    ['incidents show 3f9c', 'Read what happened, with the events and logs of a pod that is gone'],
    ['incidents show 3f9c -o json > incident.json', 'Keep it all for a review'],
    ['incidents show 3f9c -o markdown > post-mortem.md', 'Start a post-mortem'],
  ]);

  const ack = incidents
    .command('ack')
    .description("quiet an incident's notices for a while; its actions go on")
    .argument('<id>', ID)
    .option('--for <duration>', 'how long; 0s ends the quiet', '4h')
    .option('--note <text>', 'tell the next person what you know')
    .action(async (id: string, options: StateOptions & { for: string; note?: string }) => {
      await (await import('../incidents/controls.ts')).ack(id, options);
    });
  addExamples(addStateOptions(ack), [['incidents ack 3f9c --for 8h', 'Hear no more of it until the morning']]);

  for (const [verb, decision, purpose] of ANSWERS) {
    const command = incidents
      .command(verb)
      .description(purpose)
      .argument('<id>', ID)
      .option('--request <id>', 'only if it still asks what that notice showed')
      .action(async (id: string, options: StateOptions & { request?: string }) => {
        await (await import('../incidents/controls.ts')).answer(id, decision, options);
      });
    addExamples(addStateOptions(command), [
      [`incidents ${verb} 3f9c`, 'Answer the step that "incidents show 3f9c" says is waiting'],
    ]);
  }

  const retry = incidents
    .command('retry')
    .description('give an incident its attempts back, so that its ladder starts again')
    .argument('<id>', ID)
    .action(async (id: string, options: StateOptions) => {
      await (await import('../incidents/controls.ts')).retry(id, options);
    });
  addExamples(addStateOptions(retry), [['incidents retry 3f9c', 'Try again, now that the database is back']]);
}

import { readdirSync, readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { describe, expect, it, vi } from 'vitest';
import { withKubectlHabits } from '../../cli/arguments.ts';
import { candidates } from '../../cli/completion/candidates.ts';
import { buildProgram } from '../../cli/program.ts';

const leaves = (command: Command, path: string[] = []): [string, Command][] =>
  command.commands.length === 0
    ? [[path.join(' '), command]]
    : command.commands.flatMap((child) => (child.name().startsWith('_') ? [] : leaves(child, [...path, child.name()])));

function helpOf(command: Command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

/** Parses a shell line's first command, with every action replaced. Returns the command that would have run. */
function parsed(line: string) {
  const words = [...line.replace(/ +[|>#&].*/, '').matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    (m) => m[1] ?? m[2] ?? m[0],
  );
  const program = buildProgram();
  const ran = vi.fn();
  for (const [name, command] of leaves(program)) command.action(() => ran(name));
  program.parse(withKubectlHabits(words), { from: 'user' });
  return ran.mock.calls[0]?.[0];
}

describe('the commands', () => {
  it('are all registered', () => {
    const program = readFileSync('cli/program.ts', 'utf8');
    expect(readdirSync('cli/commands').filter((name) => !program.includes(`./commands/${name}`))).toEqual([]);
  });

  it.each([['', buildProgram()] as [string, Command], ...leaves(buildProgram())])(
    '"%s" has examples that parse',
    (_, command) => {
      const examples = [...helpOf(command).matchAll(/^ +(?:\$ |.*\| |[A-Z_]+=\S+ )?podmedic (.*?)(?: {2}.*)?$/gm)];
      expect(examples).not.toEqual([]);
      for (const [, line] of examples) expect(parsed(line!)).toBeDefined();
    },
  );

  it('are all in docs/cli.md', () => {
    const page = readFileSync('docs/cli.md', 'utf8');
    expect(leaves(buildProgram()).flatMap(([name]) => (page.includes(`\`${name}`) ? [] : name))).toEqual([]);
  });
});

it.each([
  ['-n shop incidents list', 'incidents list -n shop'],
  ['--context=prod -A diagnose -o=json', 'diagnose -o json --context=prod -A'],
  ['--state dir undo -- -n=x', 'undo --state dir -- -n=x'],
  ['--version', '--version'],
  ['-n', '-n'],
])('takes %j as kubectl would', (typed, expected) => {
  expect(withKubectlHabits(typed.split(' ')).join(' ')).toBe(expected);
});

it.each([
  ['inc', ['incidents']],
  ['_', []],
  ['incidents ', ['list', 'show', 'ack', 'approve', 'reject', 'retry', 'help']],
  ['incidents ls --sta', ['--status', '--state']],
  ['incidents list -o ', ['text', 'wide', 'json']],
  ['incidents list --output=j', ['--output=json']],
  ['incidents list --status open,g', ['open,gave-up']],
  ['incidents list --cause image-not', ['image-not-found']],
  ['pause --reason resume --f', ['--for']],
  ['pause --state ', []],
  ['policies validate ', []],
  ['completion z', ['zsh']],
])('completes %j', (typed, expected) => {
  expect(candidates(buildProgram(), typed.split(' '))).toEqual(expected);
});

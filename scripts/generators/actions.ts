// All that follows from the table of actions, so that a new action is named in one place.
import { existsSync, readFileSync } from 'node:fs';
import { type ActionName, ACTIONS, TRAITS } from '../../shared/model/action-traits.ts';

const HEADER = '// Made by "npm run generate" from shared/model/action-traits.ts.';

const exportOf = (name: string): string => name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

const behaviours = (): string => `${HEADER}
import type { ActionName } from '../model/action-traits.ts';
import type { Behaviour } from './action.ts';
${ACTIONS.map((name) => `import { ${exportOf(name)} } from './${name}.ts';`).join('\n')}

export const BEHAVIOURS: Readonly<Record<ActionName, Behaviour>> = {
${ACTIONS.map((name) => (name.includes('-') ? `  '${name}': ${exportOf(name)},` : `  ${name},`)).join('\n')}
};
`;

/** The construct's types cannot import ours, which need zod. */
const publicType = (): string => `${HEADER}

/** What a policy can do. */
export type ActionName =
${ACTIONS.map((name) => `  | '${name}'`).join('\n')};
`;

/** The page with new rows in the table that has this heading. */
function withRows(page: string, heading: string, rows: readonly string[][]): string {
  const lines = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8').split('\n');
  const firstRow = lines.indexOf(heading) + 2;
  if (firstRow < 2) throw new Error(`${page} has no table with the heading ${heading}`);
  lines.splice(firstRow, lines.indexOf('', firstRow) - firstRow, ...rows.map((cells) => `| ${cells.join(' | ')} |`));
  return lines.join('\n');
}

async function summaryRow(name: ActionName): Promise<string[]> {
  const file = new URL(`../../shared/actions/${name}.ts`, import.meta.url);
  const module = (existsSync(file) ? await import(file.href) : {}) as Record<string, { undo?: unknown } | undefined>;
  const behaviour = module[exportOf(name)];
  if (!behaviour) throw new Error(`shared/actions/${name}.ts must export a Behaviour named ${exportOf(name)}`);
  return [`\`${name}\``, TRAITS[name].summary, behaviour.undo ? 'yes' : 'no'];
}

function rightsRow(name: ActionName): string[] {
  const { rights } = TRAITS[name];
  const byVerb = [...new Set(rights.map(({ verb }) => verb))].map((verb) => {
    const resources = rights.filter((right) => right.verb === verb).map(({ resource }) => `\`${resource}\``);
    return `${verb} ${resources.join(', ')}`;
  });
  return [`\`${name}\``, byVerb.join('; ') || 'Nothing'];
}

export const files = async (): Promise<Record<string, string>> => ({
  'shared/actions/behaviours.ts': behaviours(),
  'infra/action-name.ts': publicType(),
  'docs/actions.md': withRows(
    'docs/actions.md',
    '| Action | Does | Can be undone |',
    await Promise.all(ACTIONS.map(summaryRow)),
  ),
  'docs/permissions.md': withRows('docs/permissions.md', '| Action | Adds |', ACTIONS.map(rightsRow)),
});

import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { files } from '../../../scripts/generators/actions.ts';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { Rig } from '../../support/engine-rig.ts';
import { crashing, scale, withoutTrait } from '../guards/cases.ts';

it.each(Object.entries(await files()))('%s is current; "npm run generate" rewrites it', (path, content) => {
  expect(readFileSync(path, 'utf8')).toBe(content);
});

it.each(['engine', 'guards'])('names no action in shared/%s', (folder) => {
  // "notify" is also an outcome of `why`, and a key of a policy.
  const names = ACTIONS.filter((name) => name !== 'notify');
  const naming = readdirSync(`shared/${folder}`, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .filter((file) => {
      const source = readFileSync(`shared/${folder}/${file}`, 'utf8');
      return names.some((name) => source.includes(`'${name}'`) || source.includes(`actions/${name}.ts`));
    });
  expect(naming).toEqual([]);
});

const TRAITS = ['kind', 'reach', 'isRevertedByGitOps', 'restoresRevision', 'rights', 'options'];

it.each([...TRAITS, 'interrupts', 'destroys', 'judge', 'undo'])('holds an action that has no "%s"', async (trait) => {
  const rig = new Rig([{ name: 'test', when: { restarts: 3 }, then: scale }]);
  await crashing()(rig.cluster, rig);
  withoutTrait('scale-to-zero', trait)();
  await rig.run('150s', 15_000);
  expect(rig.writes()).toEqual([]);
  expect((await rig.incident()).held?.reason).toContain(`does not declare its "${trait}"`);
});

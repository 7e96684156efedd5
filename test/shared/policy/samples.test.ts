// Every policy that the project shows to people must work, in podmedic and in their editor.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { files } from '../../../scripts/generators/policies-schema.ts';
import { BUILT_IN_POLICIES_YAML } from '../../../shared/policy/built-in.ts';
import { policyWarnings } from '../../../shared/policy/lint.ts';
import { effectiveMode } from '../../../shared/policy/mode.ts';
import { parsePolicies } from '../../../shared/policy/parse.ts';
import { codeBlocks } from '../../support/code-blocks.ts';

const read = (path: string) => readFileSync(path, 'utf8');
const inFolder = (folder: string) => (existsSync(folder) ? readdirSync(folder).map((name) => `${folder}/${name}`) : []);

const SCHEMA_PATH = 'schemas/policies.schema.json';
const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read(SCHEMA_PATH)));

/** A sample in the docs may be a whole file, a list of policies, or some keys of one. Other YAML is not ours. */
function asPolicyFile(sample: string): string | undefined {
  if (!/\b(then|when|windows):/.test(sample) || /^apiVersion:/m.test(sample)) return undefined;
  const data = parse(sample);
  if (data.version !== undefined) return sample;
  const policies = Array.isArray(data)
    ? data
    : (data.policies ?? [{ name: 'sample', then: { action: 'notify' }, ...data }]);
  return stringify({ version: 1, ...(data.policies && data), policies });
}

const examples = inFolder('examples/policies').map((path) => [path, read(path)]);
const inDocs = [...readdirSync('.'), ...inFolder('docs')]
  .filter((path) => path.endsWith('.md'))
  .flatMap((path) =>
    codeBlocks(path, 'ya?ml').flatMap((sample, index) => {
      const text = asPolicyFile(sample);
      return text === undefined ? [] : [[`${path}, sample ${index + 1}`, text]];
    }),
  );

it.each([['the built-in policies', BUILT_IN_POLICIES_YAML], ...examples, ...inDocs])(
  '%s: valid, with no warning',
  (name, text) => {
    expect(policyWarnings(parsePolicies(text!, name!))).toEqual([]);
    fitsSchema(parse(text!));
    expect(fitsSchema.errors).toBeNull();
  },
);

it('finds the samples', () => {
  expect(examples.length).toBeGreaterThanOrEqual(4);
  expect(inDocs.length).toBeGreaterThanOrEqual(3);
});

it.each(examples)('%s does nothing until its mode is changed', (name, text) => {
  const set = parsePolicies(text, name);
  expect(set.policies.filter((policy) => effectiveMode(set, policy) === 'enforce')).toEqual([]);
});

describe('the JSON Schema', () => {
  it('is current: run "npm run generate"', () => {
    expect(read(SCHEMA_PATH)).toBe(files()[SCHEMA_PATH]);
  });

  it.each([
    [{ when: { restarts: '5', for: '1h30m', causes: 'evicted' }, match: { labels: { v: 2 } } }, true],
    [{ then: [{ action: 'delete-pod', force: 'true', attempts: 'unlimited' }] }, true],
    [{ when: { for: 5 } }, false],
    [{ when: { for: '5' } }, false],
    [{ when: { restrats: 5 } }, false],
    [{ when: { causes: ['nonsense'] } }, false],
    [{ match: { namespaces: [] } }, false],
    [{ then: { action: 'rollback', allow: 'paused' } }, false],
  ])('takes %j: %s', (policy, expected) => {
    expect(fitsSchema({ version: 1, policies: [{ name: 'a', then: { action: 'notify' }, ...policy }] })).toBe(expected);
  });
});

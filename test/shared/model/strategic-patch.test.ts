import fc from 'fast-check';
import { expect, it } from 'vitest';
import { applyPatch, inverseOf, isApplied } from '../../../shared/model/kubernetes/strategic-patch.ts';

const some = (fields: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });
const listBy = (key: string, item: fc.Arbitrary<any>) =>
  fc.uniqueArray(item, { selector: (one) => one[key], minLength: 1, maxLength: 3 });
const name = fc.constantFrom('a', 'b', 'c');
const container = some(
  {
    name,
    stdin: fc.boolean(),
    resources: some({ limits: some({ memory: fc.constantFrom('1Gi', '64Mi'), cpu: name }, 'memory') }, 'limits'),
    startupProbe: some(
      { failureThreshold: fc.nat(3), exec: some({ command: fc.array(name) }, 'command') },
      'failureThreshold',
    ),
    volumeMounts: listBy('mountPath', some({ name, mountPath: name }, 'name', 'mountPath')),
  },
  'name',
);
const spec = some({ containers: listBy('name', container) }, 'containers');

/** The API server drops what is empty. */
const tidy = (value: unknown) =>
  JSON.parse(JSON.stringify(value), (key, part) =>
    key !== 'command' && typeof part === 'object' && Object.keys(part).length === 0 ? undefined : part,
  );

it('a patch is applied once it has been, and its inverse gives back what was there', () => {
  fc.assert(
    fc.property(spec, spec, (object, patch) => {
      const [patched, inverse] = [applyPatch(object, patch), inverseOf(patch, object)];
      expect([isApplied(patch, patched), isApplied(inverse, object)]).toEqual([true, true]);
      expect(tidy(applyPatch(patched, inverse))).toEqual(tidy(object));
    }),
    { seed: 15, numRuns: 300 },
  );
});

it('an inverse leaves a limit that somebody has added beside ours', () => {
  const patch = { resources: { limits: { memory: '1Gi' } } };
  expect(applyPatch({ resources: { limits: { memory: '1Gi', cpu: '1' } } }, inverseOf(patch, {}))).toEqual({
    resources: { limits: { cpu: '1' } },
  });
});

it('a quantity counts as applied in any spelling', () =>
  expect(isApplied({ memory: '1024Mi' }, { memory: '1Gi' })).toBe(true));

import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sharingWith } from '../../../../shared/adapters/kubernetes/http/sharing.ts';
import { realisticPod } from '../../../support/kubernetes/pods.ts';

it('keeps one copy of what two replicas have in common', () => {
  const [first, second] = [realisticPod('a'), realisticPod('b')];
  const shared = sharingWith(first, second);
  expect(shared.spec).toBe(first.spec);
  expect([first.metadata.name, shared.metadata.name]).toEqual(['a', 'b']);
});

it('changes neither value, nor the order of its keys', () => {
  const key = fc.constantFrom('a', 'b', '0', '__proto__', 'length');
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, '', null),
      fc.array(tie('json'), { maxLength: 2 }),
      fc.dictionary(key, tie('json')),
    ),
  }));
  const text = json.map((value) => JSON.stringify(value));
  fc.assert(
    fc.property(text, text, (first, second) => {
      const earlier = JSON.parse(first);
      expect([sharingWith(earlier, JSON.parse(second)), earlier].map((value) => JSON.stringify(value))).toEqual([
        second,
        first,
      ]);
    }),
    { seed: 18, numRuns: 1000 },
  );
});

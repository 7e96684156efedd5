import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SYMPTOMS } from '../../../shared/model/diagnosis.ts';
import { findPolicy } from '../../../shared/policy/find-policy.ts';
import { actionsUsed, lintPolicies, policyWarnings } from '../../../shared/policy/lint.ts';
import { onePolicy, policySet } from '../../support/policies.ts';

const warnings = (...policies: object[]) => policyWarnings(policySet(policies));

describe('a policy that can never match', () => {
  it.each([
    ['after a catch-all', {}, { match: { namespaces: 'a' } }],
    ['after one with other thresholds', { when: { restarts: 9 } }, { when: { restarts: 2 } }],
    ['after one in dry-run', { mode: 'dry-run' }, { mode: 'enforce' }],
    ['after a wider pattern', { match: { namespaces: 'shop-*' } }, { match: { namespaces: ['shop-eu-*', 'shop-us'] } }],
    [
      'after one that excepts something else',
      { match: { exceptNamespaces: 'kube-*' } },
      { match: { namespaces: 'shop-*' } },
    ],
    ['after one with fewer labels', { match: { labels: { a: '*' } } }, { match: { labels: { a: 'x', b: 'y' } } }],
    ['after one that excepts other causes', { when: { exceptCauses: 'evicted' } }, { when: { causes: 'node-lost' } }],
  ])('%s', (_, first, second) => {
    expect(warnings(first, second)).toEqual([
      'policy "p2" can never match, because the earlier "p1" always wins; move it up, or narrow the earlier one',
    ]);
  });

  it('after several that cover it between them', () => {
    const causes = (...names: string[]) => ({ when: { causes: names } });
    expect(
      warnings(causes('evicted'), causes('disk-full'), causes('node-lost'), causes('evicted', 'node-lost')),
    ).toEqual([expect.stringContaining('the earlier "p1" or "p3" always wins')]);
  });

  it('is told that exit codes do not pick the policy', () => {
    expect(warnings({ when: { exitCodes: 137 } }, {})).toEqual([expect.stringContaining('not which one owns a pod')]);
  });

  it.each([
    ['after a narrower one', { match: { namespaces: 'shop-eu' } }, { match: { namespaces: 'shop-*' } }],
    ['after one that excepts some of it', { match: { exceptNamespaces: '*-eu' } }, { match: { namespaces: 'shop-*' } }],
    ['after one that is off', { mode: 'off' }, {}],
    ['when it is off itself', {}, { mode: 'off' }],
    ['after another symptom', { when: { symptom: 'failed' } }, { when: { causes: 'disk-full' } }],
  ])('is not reported %s', (_, first, second) => {
    expect(warnings(first, second)).toEqual([]);
  });

  it('is never one that some pod would get', () => {
    const some = <T>(...items: T[]) => fc.subarray(items, { minLength: 1 });
    const patterns = some('*', 'a*', '*b', 'ab', 'a*b', 'ba');
    const policy = fc.record({
      match: fc.record(
        { namespaces: patterns, exceptNamespaces: patterns, kinds: some('Job', 'Pod') },
        { requiredKeys: [] },
      ),
      when: fc.record(
        { symptom: some('failed', 'crash-loop'), exceptCauses: some('evicted', 'unknown') },
        { requiredKeys: [] },
      ),
    });
    const base = { set: policySet([]), policy: onePolicy({}) };
    let reported = 0;
    fc.assert(
      fc.property(fc.array(policy, { minLength: 2, maxLength: 3 }), (typed) => {
        const set = { ...base.set, policies: typed.map((fields) => ({ ...base.policy, ...fields })) };
        const owners = ['a', 'b', 'ab', 'ba', 'acb', 'c'].flatMap((namespace) =>
          [['Pod'], ['Pod', 'Job'], ['Job']].flatMap((kinds) =>
            SYMPTOMS.flatMap((symptom) =>
              (['evicted', 'unknown', 'app-error'] as const).map(
                (cause) =>
                  findPolicy(set, { cluster: 'c', namespace, kinds, name: 'n', labels: {} }, [{ symptom, cause }])
                    ?.policy,
              ),
            ),
          ),
        );
        for (const { index } of lintPolicies(set)) {
          reported++;
          expect(owners.includes(set.policies[index!])).toBe(false);
        }
      }),
      { seed: 7, numRuns: 200 },
    );
    expect(reported).toBeGreaterThan(10);
  });
});

it.each([
  [[], 'there are no policies'],
  [[{ when: { symptom: 'image-pull', restarts: 3 } }], 'with image-pull nothing restarts'],
  [[{ match: { kinds: 'Job' }, then: { action: 'rollback' } }], 'matches only Job, where rollback does not apply'],
  [[{ limits: { actionsPerHour: 0 } }], 'its actionsPerHour is 0'],
])('warns of %j', (policies, expected) => {
  expect(warnings(...policies)).toEqual([expect.stringContaining(expected)]);
});

it('lists the actions of the policies that are not off', () => {
  const ladder = { then: [{ action: 'scale-to-zero' }, { action: 'delete-pod' }] };
  expect(actionsUsed(policySet([ladder, { mode: 'off', then: { action: 'rollback' } }]))).toEqual([
    'delete-pod',
    'scale-to-zero',
  ]);
});

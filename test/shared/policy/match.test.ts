import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CAUSES, OPT_IN_CAUSES } from '../../../shared/model/diagnosis.ts';
import { fitsCauses, SPLIT_FROM } from '../../../shared/policy/causes.ts';
import { findPolicy, fitsMatch } from '../../../shared/policy/find-policy.ts';
import { effectiveMode, withFlags } from '../../../shared/policy/mode.ts';
import { fitsPattern } from '../../../shared/policy/pattern.ts';
import { onePolicy, policySet } from '../../support/policies.ts';

const target = {
  cluster: 'prod',
  namespace: 'shop-eu',
  kinds: ['Pod', 'Job', 'CronJob'],
  name: 'nightly.report',
  labels: { tier: 'web', empty: '' },
};
const crash = { symptom: 'crash-loop', cause: 'app-error' } as const;
const pull = { symptom: 'image-pull', cause: 'image-not-found' } as const;

describe('match', () => {
  it.each([
    [{}, true],
    [{ namespaces: ['other', 'shop-*'] }, true],
    [{ namespaces: 'shop' }, false],
    [{ namespaces: 'shop-*', exceptNamespaces: '*-eu' }, false],
    [{ namespaces: 'shop-*', clusters: 'dev' }, false],
    [{ clusters: 'pro*' }, true],
    [{ kinds: 'Pod' }, true],
    [{ kinds: 'job' }, true],
    [{ kinds: 'CronJob' }, true],
    [{ kinds: 'Deployment' }, false],
    [{ names: 'nightly.*' }, true],
    [{ names: 'nightly.repor.' }, false],
    [{ labels: { tier: ['api', 'w*'] } }, true],
    [{ labels: { tier: 'web', team: 'a' } }, false],
    [{ labels: { empty: '*' } }, true],
    [{ labels: { absent: '*' } }, false],
    [{ labels: { constructor: '*' } }, false],
  ])('%j fits: %s', (match, expected) => {
    expect(fitsMatch(onePolicy({ match }).match, target)).toBe(expected);
  });

  it('treats "*" as a regular expression would ".*"', () => {
    const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
    fc.assert(
      fc.property(text('a', 'b', '*'), text('a', 'b'), (pattern, name) => {
        expect(fitsPattern(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name));
      }),
      { seed: 5, numRuns: 2000 },
    );
  });
});

describe('the owning policy', () => {
  const owner = (policies: object[], top = {}) => findPolicy(policySet(policies, top), target, [crash])?.policy.name;

  it.each([
    ['another namespace', { match: { namespaces: 'other' } }],
    ['another symptom', { when: { symptom: 'image-pull' } }],
    ['another cause', { when: { causes: 'out-of-memory' } }],
    ['the cause excepted', { when: { exceptCauses: 'app-error' } }],
    ['mode off', { mode: 'off' }],
  ])('is not one with %s', (_, first) => {
    expect(owner([first, {}])).toBe('p2');
  });

  it.each([
    ['is not due', { when: { restarts: 1000 } }],
    ['is in dry-run', { mode: 'dry-run' }],
    ['is about another container', { when: { containers: 'other' } }],
    ['is about another exit code', { when: { exitCodes: 99 } }],
  ])('is the first that fits, even if it %s', (_, first) => {
    expect(owner([first, { mode: 'enforce' }])).toBe('p1');
  });

  it('is none when the file is off', () => {
    expect(owner([{ mode: 'enforce' }], { mode: 'off' })).toBeUndefined();
  });

  it('comes with only the diagnoses that it is about', () => {
    const set = policySet([{ when: { symptom: 'image-pull' } }, {}]);
    expect(findPolicy(set, target, [crash, pull])).toEqual({ policy: set.policies[0], diagnoses: [pull] });
  });
});

describe('a cause that was split from another', () => {
  const lineage = { 'stale-mount': 'app-error', 'app-error': 'unknown' } as const;

  it.each([
    [{ causes: ['app-error'] }, 'stale-mount', true],
    [{ causes: ['unknown'] }, 'stale-mount', true],
    [{ exceptCauses: ['app-error'] }, 'stale-mount', false],
    [{ causes: ['stale-mount'] }, 'app-error', false],
    [{ causes: ['app-error'], exceptCauses: ['stale-mount'] }, 'stale-mount', false],
    [{ causes: ['stale-mount'], exceptCauses: ['app-error'] }, 'stale-mount', true],
  ] as const)('%j lets %s in: %s', (when, cause, expected) => {
    expect(fitsCauses(when, cause, lineage)).toBe(expected);
  });

  it('names its origin, as every cause after the first 34 must, unless a policy has to opt into it', () => {
    const unsplit = CAUSES.filter((cause) => SPLIT_FROM[cause] === undefined);
    expect(unsplit.filter((cause) => !OPT_IN_CAUSES.includes(cause as any))).toHaveLength(34);
  });
});

describe('modes', () => {
  it.each([
    [undefined, undefined, {}, 'dry-run'],
    [undefined, undefined, { enforce: true }, 'enforce'],
    ['dry-run', 'enforce', {}, 'enforce'],
    ['enforce', 'dry-run', {}, 'dry-run'],
    ['dry-run', 'dry-run', { enforce: true }, 'dry-run'],
    ['enforce', 'enforce', { dryRun: true }, 'dry-run'],
    [undefined, undefined, { enforce: true, dryRun: true }, 'dry-run'],
    ['off', 'enforce', {}, 'off'],
    ['off', 'enforce', { enforce: true }, 'off'],
    ['enforce', 'off', { dryRun: true }, 'off'],
  ])('file %s, policy %s, flags %j: %s', (fileMode, mode, flags, expected) => {
    const { set, cap } = withFlags(policySet([{ mode }], { mode: fileMode }), flags);
    expect(effectiveMode(set, set.policies[0]!, cap)).toBe(expected);
  });
});

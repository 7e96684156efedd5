import { expect, it } from 'vitest';
import { builtInPolicies } from '../../../shared/policy/built-in.ts';
import { actionsUsed, policyWarnings } from '../../../shared/policy/lint.ts';
import { onePolicy, policySet, problemsOf } from '../../support/policies.ts';

it.each([
  ['4Gi', 2 ** 32],
  ['4GiB', 2 ** 32],
  ['4 gi', 2 ** 32],
  ['1.5Gi', 1.5 * 2 ** 30],
  ['500M', 5e8],
  ['2 GB', 2e9],
  [2 ** 30, 2 ** 30],
])('maxMemory takes %s', (maxMemory, bytes) => {
  expect(onePolicy({ then: { action: 'resize-pod', maxMemory } }).then[0]).toMatchObject({
    maxMemory: bytes,
    fixes: ['memory'],
  });
});

it.each([
  [{ action: 'apply-fix' }, 'name the ones that apply-fix may apply'],
  [{ action: 'apply-fix', fixes: 'memory' }, 'as in maxMemory: 4Gi'],
  [{ action: 'rerun-job', fixes: 'memory' }, 'as in maxMemory: 4Gi'],
  [{ action: 'resize-pod' }, 'as in maxMemory: 4Gi'],
  [{ action: 'resize-pod', maxMemory: 512 }, 'with its unit'],
  [{ action: 'resize-pod', maxMemory: '512m' }, 'with its unit'],
  [{ action: 'apply-fix', fixes: 'startup' }, 'startup-time'],
  [{ action: 'delete-pod', maxMemory: '1Gi' }, 'not delete-pod; remove it'],
  [{ action: 'delete-pod', waitUntil: '5m' }, 'write "cleared"'],
  [{ action: 'quarantine-node', lasts: '30d' }, 'from 1s to 7d'],
])('the step %j is refused in one line', (then, words) => {
  expect(problemsOf(() => policySet([{ then }]))).toEqual([expect.stringContaining(words)]);
});

it('a policy with rerun-job is told that it must ask for failed Jobs', () => {
  expect(policyWarnings(policySet([{ then: { action: 'rerun-job' } }]))).toEqual([
    expect.stringContaining('symptom: job-failed'),
  ]);
});

it('no built-in policy runs work again, or changes a template or a node', () => {
  expect(actionsUsed(builtInPolicies())).toEqual(['notify', 'delete-pod', 'fail-job']);
});

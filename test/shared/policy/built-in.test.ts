import { describe, expect, it } from 'vitest';
import { CATALOGUE } from '../../../shared/diagnosis/catalogue.ts';
import { CAUSES, SYMPTOMS } from '../../../shared/model/diagnosis.ts';
import { formatDuration } from '../../../shared/model/time.ts';
import { builtInPolicies } from '../../../shared/policy/built-in.ts';
import { findPolicy } from '../../../shared/policy/find-policy.ts';
import { policyWarnings } from '../../../shared/policy/lint.ts';
import { effectiveMode } from '../../../shared/policy/mode.ts';

const set = builtInPolicies();

function treatment(kind: string, symptom: any, cause: any) {
  const target = { cluster: 'c', namespace: 'n', kinds: ['Pod', kind], name: 'x', labels: {} };
  const { when, then } = findPolicy(set, target, [{ symptom, cause }])!.policy;
  const steps = then.map(({ action, force }) => `${force ? 'force ' : ''}${action}`);
  return `${steps} at ${when.restarts ?? formatDuration(when.for!)}`;
}

describe('the built-in policies', () => {
  it.each([
    ['Deployment', 'crash-loop', 'app-error', 'force delete-pod at 5'],
    ['Deployment', 'crash-loop', 'unknown', 'force delete-pod at 5'],
    ['Deployment', 'crash-loop', 'exits-cleanly', 'notify at 10m'],
    ['Deployment', 'crash-loop', 'memory-limit-too-small', 'notify at 10m'],
    ['Deployment', 'crash-loop', 'wrong-architecture', 'notify at 10m'],
    ['Deployment', 'crash-loop', 'command-not-found', 'notify at 10m'],
    ['Deployment', 'crash-loop', 'permission-denied', 'notify at 10m'],
    ['Deployment', 'image-pull', 'image-not-found', 'notify at 10m'],
    ['Deployment', 'not-starting', 'unschedulable', 'notify at 10m'],
    ['Job', 'image-pull', 'image-not-found', 'fail-job at 5m'],
    ['Job', 'not-starting', 'config-missing', 'fail-job at 5m'],
    ['Job', 'image-pull', 'image-rate-limited', 'fail-job at 30m'],
    ['Job', 'not-starting', 'unschedulable', 'fail-job at 30m'],
    ['Job', 'job-stalled', 'job-cannot-create-pods', 'fail-job at 30m'],
    ['Job', 'crash-loop', 'out-of-memory', 'fail-job at 3'],
    ['Job', 'not-starting', 'unknown', 'notify at 10m'],
    ['Job', 'failed', 'disk-full', 'notify at 10m'],
    ['Job', 'job-stalled', 'job-sidecar-running', 'notify at 10m'],
  ])('%s, %s, %s: %s', (kind, symptom, cause, expected) => {
    expect(treatment(kind, symptom, cause)).toBe(expected);
  });

  it('never restart a pod for a cause that a new pod cannot cure', () => {
    const ofCrashes = CAUSES.slice(0, CAUSES.indexOf('image-not-found'));
    const incurable = ofCrashes.filter((cause) => CATALOGUE[cause].newPodHelps === 'no');
    expect(incurable).toContain('out-of-memory');
    expect(incurable.filter((cause) => treatment('Deployment', 'crash-loop', cause).includes('delete'))).toEqual([]);
  });

  it('own all trouble, and never delete the pod of a Job', () => {
    const all = SYMPTOMS.flatMap((symptom) => CAUSES.map((cause) => treatment('Job', symptom, cause)));
    expect(all.filter((text) => text.includes('delete'))).toEqual([]);
  });

  it('are in dry-run, and draw no warning', () => {
    expect(new Set(set.policies.map((policy) => effectiveMode(set, policy)))).toEqual(new Set(['dry-run']));
    expect(policyWarnings(set)).toEqual([]);
  });
});

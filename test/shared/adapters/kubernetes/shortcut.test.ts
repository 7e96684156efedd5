import fc from 'fast-check';
import { expect, it } from 'vitest';
import { membersOf } from '../../../../shared/adapters/kubernetes/http/json-scan.ts';
import { asObject, parseObject } from '../../../../shared/adapters/kubernetes/http/parse-object.ts';
import { isPlainlyHealthy } from '../../../../shared/adapters/kubernetes/watch/shortcut.ts';
import { signsIn } from '../../../../shared/diagnosis/watched-kinds.ts';
import { DAY, iso, MINUTE } from '../../../../shared/model/time.ts';
import { crashingStatus, healthyStatus, realisticJob, realisticPod } from '../../../support/kubernetes/pods.ts';
import { LONG_FORM } from '../../../support/long-form.ts';

const NOW = Date.now();
const raw = (object: object) => membersOf(JSON.stringify(object));

/** Mostly the first value, so that most objects are a step or two from healthy, where a shortcut would go wrong. */
const usually = (usual: unknown, ...others: unknown[]) =>
  fc.oneof(
    { weight: 14, arbitrary: fc.constant(usual) },
    { weight: 4, arbitrary: fc.constantFrom(...others) },
    { weight: 1, arbitrary: fc.constantFrom(undefined, null, 7, 'x', [], {}) },
  );
const time = fc.constantFrom(
  ...[-5000, 5000, 59_000, 61_000, 11 * MINUTE, 40 * MINUTE, DAY, 2 * DAY].map((ago) => iso(NOW - ago)),
  'never',
);
const terminated = fc.record({ exitCode: fc.constantFrom(0, 1, 137), startedAt: time, finishedAt: time });
const container = (name: string) =>
  fc.record({
    name: usually(name, 'other'),
    ready: usually(true, false, 'true'),
    restartCount: fc.constantFrom(0, 0, 1, 9, '0', undefined),
    state: fc.oneof(
      { weight: 6, arbitrary: fc.record({ running: fc.record({ startedAt: time }) }) },
      { weight: 1, arbitrary: fc.record({ terminated }) },
      {
        weight: 1,
        arbitrary: fc
          .constantFrom('CrashLoopBackOff', 'ErrImagePull', 'CreateContainerError')
          .map((reason) => ({ waiting: { reason } })),
      },
    ),
    lastState: fc.record({ terminated }, { requiredKeys: [] }),
  });
const condition = (type: unknown, ...others: string[]) =>
  fc.record({
    type: usually(type, ...others),
    status: usually('True', 'False', 'Unknown'),
    reason: fc.constant('TerminationByKubelet'),
    message: fc.constantFrom(undefined, undefined, '{"type":"Ready","status":"True"}', ',"phase":"Running"'),
    lastTransitionTime: time,
  });

const pod = fc.record({
  metadata: fc.record({
    name: fc.constant('web'),
    deletionTimestamp: usually(undefined, iso(NOW - 5000), iso(NOW + 5000)),
  }),
  spec: fc.record({
    restartPolicy: usually('Always', 'Never', 'OnFailure'),
    containers: fc.constant([{ name: 'app' }]),
    initContainers: fc.tuple(fc.record({ name: fc.constant('init'), restartPolicy: usually(undefined, 'Always') })),
  }),
  status: fc.record({
    phase: fc.constantFrom('Running', 'Running', 'Running', 'Succeeded', 'Failed', 'Pending', 'Unknown'),
    reason: usually(undefined, 'Evicted', 'Terminated', 'NodeLost'),
    conditions: fc.array(condition('Ready', 'DisruptionTarget', 'PodScheduled'), { minLength: 1, maxLength: 2 }),
    containerStatuses: fc.array(container('app'), { maxLength: 2 }),
    initContainerStatuses: fc.array(container('init'), { maxLength: 1 }),
  }),
});
const job = fc.record({
  metadata: fc.constant({ name: 'export' }),
  status: fc.record({
    active: usually(0, 1),
    conditions: fc.array(condition('Complete', 'Failed', 'Suspended'), { maxLength: 2 }),
  }),
});

const controller = fc.record({
  metadata: fc.constant({ name: 'web' }),
  status: fc.record({
    replicas: usually(1, 0),
    conditions: fc.array(
      fc.record({
        type: usually('Progressing', 'ReplicaFailure'),
        status: usually('True', 'False'),
        reason: usually('NewReplicaSetAvailable', 'ProgressDeadlineExceeded', 'FailedCreate'),
      }),
      { maxLength: 2 },
    ),
  }),
});

it.each([
  ['Pod', pod],
  ['Job', job],
  ['Deployment', controller],
  ['ReplicaSet', controller],
] as const)('passes over no %s in which the full parse finds trouble, now or later', (kind, objects) => {
  const numRuns = LONG_FORM ? 300_000 : 4000;
  let passedOver = 0;
  fc.assert(
    fc.property(objects as fc.Arbitrary<object>, fc.constantFrom(0, 0, 2), (object, indent) => {
      if (!isPlainlyHealthy(kind, membersOf(JSON.stringify(object, null, indent)), NOW)) return;
      passedOver++;
      const parsed = asObject(kind, JSON.parse(JSON.stringify(object)))!;
      for (const later of [0, 10_000, 11 * MINUTE, DAY]) expect(signsIn(kind, parsed, NOW + later)).toEqual([]);
    }),
    { seed: 11, numRuns },
  );
  expect(passedOver / numRuns).toBeGreaterThan(0.1);
});

it('passes over what most clusters are made of', () => {
  const restartedLongAgo = healthyStatus();
  Object.assign(restartedLongAgo.containerStatuses[0], {
    restartCount: 3,
    lastState: { terminated: { finishedAt: iso(NOW - DAY) } },
  });
  for (const status of [healthyStatus(), restartedLongAgo, { phase: 'Succeeded' }]) {
    expect(isPlainlyHealthy('Pod', raw(realisticPod('web', status)), NOW)).toBe(true);
    expect(isPlainlyHealthy('Pod', membersOf(JSON.stringify(realisticPod('web', status), null, 2)), NOW)).toBe(true);
  }
  const done = realisticJob('export', { conditions: [{ type: 'Complete', status: 'True' }] });
  expect(isPlainlyHealthy('Job', raw(done), NOW)).toBe(true);
});

it('is not fooled by a healthy status in an annotation, or by an escaped key', () => {
  const annotations = { trap: `"},"status":${JSON.stringify(healthyStatus())}` };
  expect(isPlainlyHealthy('Pod', raw(realisticPod('web', crashingStatus(), { annotations })), NOW)).toBe(false);
  const deleted = JSON.stringify(realisticPod('web', healthyStatus(), { deletionTimestamp: iso(NOW) }));
  expect(isPlainlyHealthy('Pod', membersOf(deleted.replace('deletionT', 'deletion\\u0054')), NOW)).toBe(false);
});

it('parses the rest as a whole object would be, less managedFields', () => {
  const crashing = realisticPod('web', crashingStatus());
  const managed = { ...crashing, metadata: { ...crashing.metadata, managedFields: [{ manager: 'kubelet' }] } };
  expect(parseObject('Pod', raw(managed))).toEqual(asObject('Pod', crashing));
});

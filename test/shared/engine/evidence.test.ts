import { describe, expect, it } from 'vitest';
import { evidenceSchema } from '../../../shared/model/evidence.ts';
import { surplusEvidence } from '../../../shared/model/kept-evidence.ts';
import { restartPolicy } from '../../support/builders.ts';
import { Rig } from '../../support/engine-rig.ts';
import { OPENED, recordedAttempt, recordedIncident } from '../../support/history.ts';
import { stickingCronJob } from '../../support/sticking-cronjob.ts';

const PASSWORD = 'hunter2-correct-horse';

function leaky(policy = restartPolicy()) {
  const rig = new Rig([policy]);
  const containers = [
    { name: 'app', image: 'crash', env: [{ name: 'DB_PASSWORD', value: PASSWORD }], args: [`--password=${PASSWORD}`] },
  ];
  const applied = JSON.stringify({ spec: { template: { spec: { containers } } } });
  const metadata = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': applied } };
  rig.cluster.workload('Deployment', 'web', 'crash', { pod: { containers }, metadata });
  rig.cluster.logOf = () => `logging in with ${PASSWORD}\nKeyError: 'customer-4711'\n`;
  return rig;
}

it('holds the objects and both logs, and no secret', async () => {
  const rig = leaky();
  await rig.run('1m');
  const saved = evidenceSchema.parse(await rig.evidence.load((await rig.incident()).attempts[0]!.evidence!));
  expect(saved.objects.map(({ kind }) => kind)).toEqual(['Pod', 'ReplicaSet', 'Deployment', 'Namespace']);
  expect(saved.logs).toMatchObject([
    { current: expect.stringContaining('KeyError'), previous: expect.stringContaining('KeyError') },
  ]);
  expect(JSON.stringify([saved, await rig.incidents(), await rig.notices(), rig.logged])).not.toContain(PASSWORD);
});

it.each([
  ['notices', true, true],
  ['evidence-only', true, false],
  ['none', false, false],
])('lets log lines travel as far as `logs: %s`', async (logs, inEvidence, inNotices) => {
  const rig = leaky(restartPolicy({}, { logs }));
  await rig.run('1m');
  const quotesLog = (value: unknown) => JSON.stringify(value).includes('customer-4711');
  expect(quotesLog([...rig.evidence.saved.values()])).toBe(inEvidence);
  expect(quotesLog([await rig.notices(), await rig.incidents()])).toBe(inNotices);
  expect(quotesLog([rig.logged, rig.cluster.events])).toBe(false);
});

it.each([
  ['Unhealthy', 'Liveness probe failed: cannot load customer-4712'],
  ['Unhealthy', 'Liveness probe failed: Get "http://10.0.0.1/": malformed HTTP response "customer-4712"'],
  ['ProbeWarning', 'Readiness probe warning: customer-4712'],
  ['FailedPostStartHook', 'Exec lifecycle hook ([warm]) failed - error: exited with 1, message: "customer-4712"'],
  ['FailedPreStopHook', 'Exec lifecycle hook ([drain]) failed - error: exited with 1, message: "customer-4712"'],
])('with `logs: none` keeps that there was an Event %s, but not what it quotes: %s', async (reason, message) => {
  const rig = leaky(restartPolicy({}, { logs: 'none' }));
  const { cluster } = rig;
  cluster.logOf = () => '';
  rig.idle('1m');
  const [pod] = cluster.podsOf('web');
  const state = { waiting: { reason: 'PostStartHookError', message: 'customer-4712' } };
  const [status] = pod.status.containerStatuses;
  const lastState = { terminated: { ...status.lastState.terminated, exitCode: 137 } };
  cluster.edit(pod, { status: { containerStatuses: [{ ...status, state, lastState }] } });
  cluster.add({
    kind: 'Event',
    metadata: { name: 'e' },
    involvedObject: pod.metadata,
    type: 'Warning',
    reason,
    message,
  });
  await rig.handle(rig.hints());
  const saved = [...rig.evidence.saved.values()];
  expect(saved[0]!.events).toMatchObject([{ reason }]);
  expect(JSON.stringify([saved, await rig.incidents(), await rig.notices()])).not.toContain('customer-4712');
});

it('deletes nothing while evidence cannot be saved, says why, and goes on once it can', async () => {
  const rig = leaky();
  rig.evidence.failure = new Error('no space left on device');
  await rig.run('5m');
  expect([...rig.cluster.writes, ...(await rig.table.list('budget'))]).toEqual([]);
  expect(await rig.incident()).toMatchObject({ held: { code: 'evidence-failed' }, attempts: [] });
  expect(rig.logged).toContainEqual(
    expect.objectContaining({ level: 'error', message: expect.stringContaining('no space left') }),
  );
  expect(await rig.told()).toEqual(['opened']);

  rig.evidence.failure = undefined;
  await rig.run('5m');
  expect(rig.writes()).toHaveLength(1);
});

it('notes logs that cannot be read, and acts all the same', async () => {
  const rig = leaky();
  rig.cluster.logOf = () => {
    throw new Error('the kubelet timed out');
  };
  await rig.run('1m');
  expect(rig.writes()).toHaveLength(1);
  expect([...rig.evidence.saved.values()][0]!.notes.join()).toContain('the kubelet timed out');
});

describe('an incident that keeps saving evidence', () => {
  it('keeps the first and the latest, names nothing else, and outlasts a store that will not discard', async () => {
    const { rig, runOnce } = stickingCronJob();
    for (let run = 0; run < 3; run++) await runOnce();
    const [first, second] = (await rig.incident()).evidence;
    for (let run = 3; run < 35; run++) await runOnce();

    const { evidence, attempts } = await rig.incident();
    const listed = evidence.map(({ key }) => key);
    const named = attempts.filter((attempt) => attempt.evidence !== undefined);
    expect([attempts.length, listed.length, listed[0]]).toEqual([35, 30, first.key]);
    expect([...rig.evidence.saved.keys()]).toEqual(listed);
    expect(await rig.evidence.load(second.key)).toBeUndefined();
    expect(named).toEqual([attempts[0], ...attempts.slice(-29)]);
    for (const attempt of named) {
      const { objects } = await rig.evidence.load(attempt.evidence);
      expect(objects.map(({ metadata }) => metadata.uid)).toContain(attempt.target.uid);
    }

    rig.evidence.discard = () => Promise.reject(new Error('slow down'));
    await runOnce();
    expect((await rig.incident()).attempts).toHaveLength(36);
    expect(rig.logged).toContainEqual(
      expect.objectContaining({ level: 'warn', message: expect.stringContaining('slow down') }),
    );
  });

  it('keeps that of an attempt under way, and of a change until it is undone', () => {
    const change = { field: 'replicas', from: 3, to: 0 };
    const incident = recordedIncident({
      evidence: Array.from({ length: 34 }, (_, at) => ({ key: `e${at}`, savedAt: OPENED })),
      attempts: [
        recordedAttempt({ evidence: 'e1', change }),
        recordedAttempt({ evidence: 'e2', change, undoneAt: OPENED }),
        recordedAttempt({ evidence: 'e3', state: 'acting' }),
        recordedAttempt({ evidence: 'e4', state: 'verifying' }),
      ],
    });
    expect(surplusEvidence(incident, 1)).toEqual(['e2', 'e5']);
  });
});

// Trouble that shows in no stuck pod, as `podmedic diagnose` finds it in saved objects.
import { describe, expect, it } from 'vitest';
import { chaptersOf, describeVictims } from '../../../cli/diagnose/alike-findings.ts';
import { ownedBy } from '../../support/builders.ts';
import { about, findingsIn, object, survey } from './saved-objects.ts';
import { ago, crashing, ended, event, pod, running } from './pods.ts';

const HOUR = 3600;
const QUOTA =
  'pods "web-x" is forbidden: exceeded quota: team, requested: requests.cpu=1, used: requests.cpu=4, limited: requests.cpu=4';
const refusal = (since = 300, message = QUOTA) => ({
  ...{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message },
  lastTransitionTime: ago(since),
});
const STALLED = { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded', lastUpdateTime: ago(60) };
const deployment = (spec: object, status: object, name = 'web') => object('Deployment', name, { spec, status });
const causesIn = async (...objects: any[]) => (await findingsIn(...objects)).map(({ cause }) => cause);

describe('no-pods', () => {
  it('is found in a file with only a Deployment', async () => {
    expect(await findingsIn(deployment({ replicas: 2 }, { conditions: [refusal(), STALLED] }))).toMatchObject([
      {
        ...{ kind: 'Deployment', name: 'web', symptom: 'no-pods', cause: 'cannot-create-pods', subcause: 'quota' },
        ...{ impact: 'down', ready: 0, wanted: 2 },
        culprit: { kind: 'ResourceQuota', namespace: 'shop', name: 'team', field: 'requests.cpu' },
      },
    ]);
  });

  it.each([
    ['zero replicas', { replicas: 0 }, { conditions: [refusal()] }],
    ['a young refusal', {}, { conditions: [refusal(100)] }],
    ['all its pods', {}, { replicas: 1, updatedReplicas: 1, conditions: [refusal()] }],
    ['a paused rollout', { paused: true }, { replicas: 1, conditions: [refusal(), STALLED] }],
  ])('is nothing with %s', async (_, spec, status) => expect(await causesIn(deployment(spec, status))).toEqual([]));

  it.each([
    ['StatefulSet', { replicas: 0 }, { replicas: 1, readyReplicas: 1 }],
    ['DaemonSet', { desiredNumberScheduled: 1 }, { desiredNumberScheduled: 0 }],
  ])('is told of a %s by its Events, while it lacks the pod', async (kind, lacking, whole) => {
    const causes = (status: object, at: number) => {
      const set = object(kind, 'db', { spec: {}, status });
      return causesIn(set, about(set, event('FailedCreate', QUOTA, { at, first: at + 300 })));
    };
    expect(await causes(lacking, 20)).toEqual(['cannot-create-pods']);
    expect(await causes(lacking, 50 * 60)).toEqual([]);
    expect(await causes(whole, 20)).toEqual([]);
  });

  it.each([
    ['error looking up service account shop/web: serviceaccount "web" not found', 'service-account', 'web'],
    ['failed quota: team: must specify limits.cpu for: app', 'quota', 'team'],
    ['maximum memory usage per Container is 1Gi, but limit is 2Gi', 'limit-range', 'web'],
    ['violates PodSecurity "restricted:latest": runAsNonRoot != true (pod must set it)', 'pod-security', 'web'],
    ['admission webhook "gate.example.com" denied the request: exceeded quota: x', 'webhook', 'gate.example.com'],
    ['failed calling webhook "gate.example.com": connection refused', 'webhook', 'gate.example.com'],
    ['no PriorityClass with name urgent was found', 'invalid-template', 'urgent'],
    ['Pod "web-x" is invalid: spec.containers[0].image: Required value', 'invalid-template', 'web'],
  ])('reads "%s"', async (message, subcause, name) => {
    const findings = await findingsIn(deployment({}, { conditions: [refusal(300, message)] }));
    expect(findings).toMatchObject([{ subcause, culprit: { name } }]);
  });

  it('names a shared culprit first, and counts its victims', async () => {
    const refused = ['a', 'b', 'c'].map((name) => deployment({}, { conditions: [refusal()] }, name));
    const { findings, rootWorkloads } = await survey(refused);
    const chapters = chaptersOf(findings, rootWorkloads);
    expect(chapters.map((chapter) => [chapter.root, describeVictims(chapter), chapter.groups.length])).toEqual([
      ['ResourceQuota/team in shop', '3 workloads are stuck on it, 3 down', 3],
    ]);
  });
});

describe('a rollout past its deadline', () => {
  const web = deployment({}, { replicas: 1, conditions: [STALLED] });

  it('is reported only where nothing else explains it', async () => {
    const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web-1', uid: 'rs', controller: true };
    const metadata = { labels: { 'pod-template-hash': '1' }, ownerReferences: [owner] };
    expect(await causesIn(web)).toEqual(['rollout-stalled']);
    expect(await causesIn(web, crashing(ended(137, { reason: 'OOMKilled' }), {}, { metadata }))).toEqual([
      'out-of-memory',
    ]);
  });
});

describe('the runs of a CronJob', () => {
  const cronJob = (spec: object = {}, status: object = {}) =>
    object('CronJob', 'sync', {
      spec: { schedule: '0 * * * *', ...spec },
      status: { lastScheduleTime: ago(0), ...status },
    });
  const run = (name: string, age: number, status: object) =>
    object('Job', name, {
      metadata: { creationTimestamp: ago(age), ownerReferences: ownedBy(cronJob()) },
      status: { startTime: ago(age), ...status },
    });
  const ending = (type: string, at: number, reason?: string) => ({
    conditions: [{ type, status: 'True', reason, lastTransitionTime: ago(at) }],
  });
  const succeeded = (age: number, took = 60) =>
    run(`good-${age}`, age, { ...ending('Complete', age - took), completionTime: ago(age - took) });
  const failed = (age: number) => run('bad', age, ending('Failed', age - 60, 'DeadlineExceeded'));
  const going = (age: number) => run('going', age, { active: 1, ready: 1 });
  const blocked = (age: number) =>
    cronJob({ concurrencyPolicy: 'Forbid' }, { lastScheduleTime: ago(age), active: [{}] });

  it.each([
    ['a failure', [cronJob(), succeeded(2 * HOUR), failed(HOUR)], ['deadline-exceeded']],
    ['a failure that a success has followed', [cronJob(), failed(2 * HOUR), succeeded(HOUR)], []],
    ['a failure whose successor is gone', [cronJob({}, { lastSuccessfulTime: ago(60) }), failed(HOUR)], []],
    ['a failure two days ago', [cronJob(), failed(48 * HOUR)], []],
    ['a run five times as long as the others', [cronJob(), succeeded(2 * HOUR), going(660)], ['job-hung']],
    ['a run under ten minutes', [cronJob(), succeeded(2 * HOUR), going(540)], []],
    ['a run four times as long', [cronJob(), succeeded(2 * HOUR, 600), going(2400)], []],
    ['a first run', [cronJob(), going(HOUR)], []],
    ['a run that has blocked two', [blocked(3 * HOUR), going(3 * HOUR)], ['job-hung']],
    ['a run that blocks as they all do', [blocked(3 * HOUR), going(3 * HOUR), succeeded(9 * HOUR, 4 * HOUR)], []],
    ['two missed runs', [cronJob({}, { lastScheduleTime: ago(3 * HOUR) })], ['schedule-missed']],
    ['one missed run', [cronJob({}, { lastScheduleTime: ago(2 * HOUR) })], []],
    ['a suspension', [cronJob({ suspend: true }, { lastScheduleTime: ago(9 * HOUR) })], []],
    ['a schedule that cannot be read', [cronJob({ schedule: 'soon' }, { lastScheduleTime: ago(9 * HOUR) })], []],
  ])('with %s', async (_, objects, causes) => expect(await causesIn(...objects)).toEqual(causes));

  it.each([
    ['5/15 * * * *', undefined, true],
    ['@every 1h', undefined, true],
    ['@hourly', undefined, true],
    ['0 10,11 ? * *', undefined, true],
    ['0 10,11 * * *', 'America/New_York', false],
    ['CRON_TZ=Europe/Berlin 0 12,13 * * *', undefined, true],
    ['0 * * * SAT,SUN', undefined, false],
  ])('reads the schedule %s in %s', async (schedule, timeZone, isMissed) => {
    const causes = await causesIn(cronJob({ schedule, timeZone }, { lastScheduleTime: ago(3 * HOUR) }));
    expect(causes).toEqual(isMissed ? ['schedule-missed'] : []);
  });
});

describe('a pod', () => {
  it('that ran once with no Job is reported only for an OOM kill', async () => {
    const ranOnce = (exit: object) =>
      pod({ containers: [{ state: exit }], spec: { restartPolicy: 'Never' }, status: { phase: 'Failed' } });
    expect(await findingsIn(ranOnce(ended(137, { reason: 'OOMKilled' })))).toMatchObject([
      { symptom: 'job-failed', cause: 'out-of-memory', impact: 'batch' },
    ]);
    expect(await findingsIn(ranOnce(ended(1)))).toEqual([]);
  });

  it('has a hung init container after thirty minutes, unless it is batch work', async () => {
    const starting = (age: number, spec = {}) => pod({ init: [{}], containers: [{ state: {} }], age, spec });
    expect(await causesIn(starting(31 * 60))).toEqual(['init-hung']);
    expect(await causesIn(starting(29 * 60))).toEqual([]);
    expect(await causesIn(starting(31 * 60, { restartPolicy: 'Never' }))).toEqual([]);
  });

  it('crashes again and again only if status proves three in six hours', async () => {
    const lastState = ended(137, { at: 900, ran: HOUR, reason: 'OOMKilled' });
    const restarted = (age: number) =>
      pod({ age, containers: [{ state: running(900), lastState, ready: true, restartCount: 3 }] });
    expect(await findingsIn(restarted(5 * HOUR))).toMatchObject([{ symptom: 'recurring-crash', impact: 'none' }]);
    expect(await findingsIn(restarted(900 * HOUR))).toEqual([]);
  });
});

// Trouble that shows in no stuck pod.
import { GATE, startGate, STOPPED_AT_GATE } from '../../support/cluster/admission.ts';
import { call, eventually } from '../../support/cluster/api.ts';
import { conditionOf, CRASH, deployment, job, running, SERVE, statefulSet } from '../../support/cluster/manifests.ts';
import { podmedic } from '../../support/cluster/podmedic.ts';
import { ownedBy } from '../../support/builders.ts';
import type { Scenario } from './scenario.ts';

const NOTIFY = { action: 'notify' };
const NO_ACCOUNT = running(SERVE, {}, { serviceAccountName: 'absent' });
const REFUSALS = [
  ['quota', 'scratch', running(SERVE, { resources: { requests: { 'ephemeral-storage': '1Gi' } } })],
  ['pod-security', undefined, running(SERVE, {}, { hostPID: true })],
  ['service-account', 'absent', NO_ACCOUNT],
  ['webhook', GATE, running(SERVE, {}, STOPPED_AT_GATE)],
] as const;

const cronJob = (name: string, schedule: string, script: string, spec: object = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name },
  spec: { schedule, jobTemplate: { spec: job(name, running(script)).spec }, ...spec },
});
const runOf = (owner: any, name: string, script: string) =>
  job(name, running(script), { backoffLimit: 0 }, { ownerReferences: ownedBy(owner) });
const LEAP_DAY = '0 0 29 2 *';

export const WHOLE_WORKLOAD: Scenario[] = [
  {
    name: 'finds each kind of refusal, in a new workload and in a rollout, which it rolls back',
    namespace: 'refused',
    policies: [
      { match: { names: ['rolling-*'] }, when: { symptom: 'no-pods', for: '5s' }, then: { action: 'rollback' } },
      { when: { symptom: 'no-pods', for: '5s' }, then: NOTIFY },
    ],
    async run({ ns, expect, incident, why, seenHealthy }) {
      const stopGate = await startGate();
      const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
      await call('PATCH', `/api/v1/namespaces/${ns.name}`, { metadata: { labels } });
      const hard = { 'requests.ephemeral-storage': '1Mi' };
      await ns.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'scratch' }, spec: { hard } });
      await eventually(async () => expect((await ns.get('ResourceQuota', 'scratch')).status.used).toBeDefined());
      await ns.create(...REFUSALS.map(([subcause]) => deployment(`rolling-${subcause}`, running(SERVE))));
      const serving = await ns.readyPods(4);
      await seenHealthy(4);

      await ns.create(statefulSet('db', NO_ACCOUNT));
      for (const [subcause, , spec] of REFUSALS) {
        await ns.create(deployment(`new-${subcause}`, spec));
        await ns.rollOut('Deployment', `rolling-${subcause}`, spec);
      }
      for (const [subcause, culprit] of REFUSALS) {
        const found = { symptom: 'no-pods', cause: 'cannot-create-pods', subcause };
        const name = `new-${subcause}`;
        await incident(`Deployment/${name}`, { ...found, impact: 'down', culprit: { name: culprit ?? name } });
        const change = { revision: 2, lastGood: 1 };
        await incident(`Deployment/rolling-${subcause}`, { ...found, impact: 'none', change, status: 'resolved' });
      }
      await incident('StatefulSet/db', { subcause: 'service-account', impact: 'down' });
      expect((await why('deploy/new-quota')).verdicts).toMatchObject([{ cause: 'cannot-create-pods' }]);
      expect(ns.changes().sort()).toEqual(REFUSALS.map(([subcause]) => `patch deployments/rolling-${subcause}`).sort());
      const uids = (pods: any[]) => pods.map(({ metadata }) => metadata.uid);
      expect(uids(await ns.readyPods(4))).toEqual(uids(serving));
      stopGate();
    },
  },
  {
    name: 'saves the log of a Job that is past its backoffLimit, and an older catch-all leaves it alone',
    namespace: 'failed-job',
    policies: [
      { when: { causes: ['app-error', 'unknown'], for: '1h' }, then: { action: 'fail-job' } },
      { then: NOTIFY },
    ],
    async run({ ns, expect, incident, cli }) {
      await ns.create(job('migrate', running(CRASH), { backoffLimit: 1 }));
      const found = { symptom: 'job-failed', cause: 'app-error', impact: 'batch', policy: 'failed-job-2' };
      const { id } = await incident('Job/migrate', found);
      await ns.delete('Job', 'migrate', { propagationPolicy: 'Foreground' });
      await eventually(async () => expect(await ns.pods()).toEqual([]));
      expect((await cli('incidents', 'show', id, '--full')).stdout).toContain('no stock for order 42');
      expect(ns.changes()).toEqual([]);
    },
  },
  {
    name: 'ends a hung Job, which frees its CronJob',
    namespace: 'hung-job',
    policies: [
      { match: { names: ['alone'] }, when: { symptom: 'overdue', for: '20s' }, then: { action: 'fail-job' } },
      { when: { causes: ['job-hung'] }, then: { action: 'fail-job' } },
    ],
    async run({ ns, expect, incident, sweep }) {
      await ns.create(
        job('alone', running(SERVE)),
        cronJob('sync', '@every 30s', SERVE, { concurrencyPolicy: 'Forbid' }),
      );
      await ns.readyPods(1, 'sync');
      await sweep();
      await ns.patch('CronJob', 'sync', { spec: { jobTemplate: { spec: job('sync', running('true')).spec } } });

      await incident('Job/alone', { cause: 'job-hung', resolution: 'contained' });
      await incident('CronJob/sync', { cause: 'job-hung', summary: expect.stringContaining('starts no other run') });
      await eventually(async () => {
        const runs = (await ns.list('Job')).filter(({ metadata }) => metadata.name !== 'alone');
        expect(
          runs.slice(0, 2).map((run) => (conditionOf(run, 'Failed') ?? conditionOf(run, 'Complete'))?.type),
        ).toEqual(['Failed', 'Complete']);
      });
      expect((await ns.pods('alone')).map(({ status }) => status.phase)).toEqual(['Failed']);
    },
  },
  {
    name: 'reports nothing for workloads that only look stuck',
    namespace: 'look-alikes',
    policies: [{ when: { symptom: ['no-pods', 'overdue', 'job-failed', 'recurring-crash'] }, then: NOTIFY }],
    async run({ ns, expect, incident, incidents, sweep, aWhile }) {
      const [first, nightly] = await ns.create(
        cronJob('first', LEAP_DAY, SERVE),
        cronJob('nightly', LEAP_DAY, 'true'),
        cronJob('suspended', '@every 5s', 'true', { suspend: true }),
        deployment('off', NO_ACCOUNT, { replicas: 0 }),
        deployment('late-account', running(SERVE, {}, { serviceAccountName: 'late' })),
        deployment('rolls', running(SERVE)),
        deployment('paused', running(SERVE)),
      );
      await eventually(async () =>
        expect(conditionOf(await ns.get('Deployment', 'late-account'), 'ReplicaFailure')).toBeDefined(),
      );
      await ns.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'late' } });
      await ns.readyPods(3);
      await ns.patch('Deployment', 'paused', { spec: { paused: true, template: { spec: NO_ACCOUNT } } });
      await ns.rollOut('Deployment', 'rolls', running(`sleep 1; ${SERVE}`));
      await ns.create(runOf(first, 'first-1', SERVE), runOf(nightly, 'nightly-1', CRASH));

      await incident('CronJob/nightly', { symptom: 'job-failed', status: 'open' });
      await ns.create(runOf(nightly, 'nightly-2', 'true'));
      await incident('CronJob/nightly', { status: 'resolved' });
      await ns.readyPods(1, 'rolls');
      await sweep();
      await aWhile();
      expect((await incidents()).map(({ workload }) => workload)).toEqual(['CronJob/nightly']);
      const later = new Date(Date.now() + 20 * 60_000).toISOString();
      expect(await podmedic(['diagnose', '-n', ns.name, '--now', later])).toMatchObject({ code: 0, stdout: '' });
    },
  },
];

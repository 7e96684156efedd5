import { create, eventually } from '../../support/cluster/api.ts';
import { auditedRequests } from '../../support/cluster/audit.ts';
import {
  conditionOf,
  everyMinute,
  evidenceOn,
  IMAGE,
  job,
  pod,
  pulling,
  running,
  SERVE,
} from '../../support/cluster/manifests.ts';
import { describedEvidence, failedJob } from './jobs.ts';
import type { Scenario } from './scenario.ts';

const CANNOT_PULL = { causes: ['image-not-found'], for: '5s' };

const WORKFLOWS = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'workflows.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Workflow', plural: 'workflows' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

function withSidecar(work: string) {
  const spec = running(work);
  return { ...spec, containers: [...spec.containers, { name: 'proxy', image: IMAGE, command: ['sh', '-c', SERVE] }] };
}

export const BATCH: Scenario[] = [
  {
    name: 'fails and keeps a bare pod, and one whose owner it may not read',
    namespace: 'batch-pods',
    policies: [{ when: CANNOT_PULL, then: { action: 'fail-pod' } }],
    async run(stage) {
      const { ns, expect, incident, aWhile } = stage;
      await create(WORKFLOWS);
      const kind = { apiVersion: 'example.com/v1', kind: 'Workflow' };
      const [{ metadata }] = await eventually(() => ns.create({ ...kind, metadata: { name: 'etl' } }));
      const ownerReferences = [{ ...kind, name: 'etl', uid: metadata.uid, controller: true }];
      const spec = pulling(undefined, { restartPolicy: 'Never' });
      await ns.create(pod('bare', spec), pod('etl-step', spec, { ownerReferences }));

      for (const [workload, name] of [
        ['Pod/bare', 'bare'],
        ['Workflow/etl', 'etl-step'],
      ]) {
        const { id } = await incident(workload, { status: 'resolved', resolution: 'contained' });
        const kept = await ns.get('Pod', name);
        expect(kept.status.phase).toBe('Failed');
        expect(evidenceOn(kept)).toContain(id);
        expect(await describedEvidence(stage, `pod/${name}`)).toContain('app:missing');
      }
      await aWhile();
      expect(ns.changes().sort()).toEqual(['patch pods/bare', 'patch pods/etl-step']);
      expect(await stage.incidents()).toMatchObject([{ status: 'resolved' }, { status: 'resolved' }]);
      const ownerReads = auditedRequests().filter(({ resource }) => resource === 'workflows');
      expect(new Set(ownerReads.map(({ status }) => status))).toEqual(new Set([403]));
    },
  },
  {
    name: 'fails a Job whose pod a full quota does not let it keep',
    namespace: 'full-quota',
    policies: [{ when: CANNOT_PULL, then: { action: 'fail-job' } }],
    async run({ ns, expect, incident }) {
      const spec = { scopes: ['Terminating'], hard: { pods: '0' } };
      await ns.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'short-lived' }, spec });
      await eventually(async () => expect((await ns.get('ResourceQuota', 'short-lived')).status.used).toBeDefined());
      await ns.create(job('report', pulling()));
      const { attempts } = await incident('Job/report', { status: 'resolved', resolution: 'contained' });
      expect(attempts).toMatchObject([{ description: expect.stringContaining('quota') }]);
      await eventually(async () => expect(conditionOf(await ns.get('Job', 'report'), 'Failed')).toBeDefined());
    },
  },
  {
    name: 'fails each run of a CronJob that always sticks, in one incident',
    namespace: 'cron',
    policies: [{ match: { kinds: ['Job'] }, when: CANNOT_PULL, then: { action: 'fail-job' } }],
    async run({ ns, expect, incident, incidents }) {
      await ns.create(everyMinute('report', pulling()));
      await incident('CronJob/report', { attempts: [{ action: 'fail-job' }, { action: 'fail-job' }] });
      await eventually(async () => {
        const firstTwo = (await ns.list('Job')).slice(0, 2);
        expect(firstTwo.filter((run) => conditionOf(run, 'Failed') && evidenceOn(run))).toHaveLength(2);
      });
      expect(await incidents()).toMatchObject([{ workload: 'CronJob/report', reopenings: 0 }]);
      expect(ns.changes().filter((change) => !/^patch (jobs|pods)\//.test(change))).toEqual([]);
    },
  },
  {
    name: 'suspends a CronJob, and leaves it running once `undo` has resumed it',
    namespace: 'cron-suspended',
    policies: [{ when: CANNOT_PULL, then: { action: 'suspend-cronjob' } }],
    async run({ ns, expect, incident, cli, aWhile }) {
      await ns.create(everyMinute('report', pulling()));
      const { id } = await incident('CronJob/report', { attempts: [{ action: 'suspend-cronjob', state: 'helped' }] });
      const suspended = await ns.get('CronJob', 'report');
      expect(suspended.spec.suspend).toBe(true);
      expect(JSON.stringify(suspended.metadata.annotations)).toContain(id);

      expect(await cli('undo', id)).toMatchObject({ code: 0 });
      await incident('CronJob/report', { held: { code: 'undone' } });
      await aWhile();
      expect((await ns.get('CronJob', 'report')).spec.suspend).toBe(false);
      expect(ns.changes()).toEqual(['patch cronjobs/report']);
    },
  },
  {
    name: "fails a Job after its own podmedic/for, whether the policy's is longer or shorter",
    namespace: 'own-patience',
    policies: [
      { match: { names: ['eager-*'] }, when: { ...CANNOT_PULL, for: '1s' }, then: { action: 'fail-job' } },
      { when: { ...CANNOT_PULL, for: '1h' }, then: { action: 'fail-job' } },
    ],
    async run(stage) {
      const { ns, expect, why } = stage;
      const annotated = (name: string) => job(name, pulling(), {}, { annotations: { 'podmedic/for': '20s' } });
      await ns.create(annotated('eager-policy'), annotated('patient-policy'), job('unannotated', pulling()));

      for (const name of ['eager-policy', 'patient-policy']) {
        const created = Date.parse((await failedJob(stage, name)).metadata.creationTimestamp);
        expect(ns.writes().find((write) => write.name.startsWith(name)).at - created).toBeGreaterThanOrEqual(20_000);
      }
      expect((await why('job/unannotated')).verdicts).toMatchObject([{ outcome: 'not-due' }]);
      expect(ns.changes().filter((change) => change.includes('unannotated'))).toEqual([]);
    },
  },
  {
    name: 'fails a Job that its sidecar holds open only if its work failed',
    namespace: 'sidecars',
    policies: [{ when: { causes: ['job-sidecar-running'], for: '5s' }, then: { action: 'fail-job' } }],
    async run(stage) {
      const { ns, expect, incident, aWhile } = stage;
      await ns.create(job('failed', withSidecar('exit 1')), job('succeeded', withSidecar('true')));
      await failedJob(stage, 'failed');
      await incident('Job/succeeded', { status: 'open', held: { code: 'work-succeeded' } });
      await aWhile();
      expect(await ns.pods('succeeded')).toMatchObject([{ status: { phase: 'Running' } }]);
      expect(ns.changes().filter((change) => change.includes('succeeded'))).toEqual([]);
    },
  },
];

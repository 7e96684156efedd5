// Something is wrong in each of these pods, a policy says to act, and their work is going well.
import { call, eventually, kubectl } from '../../support/cluster/api.ts';
import {
  conditionOf,
  CRASH,
  deployment,
  fetchFrom,
  IMAGE,
  job,
  MISSING_IMAGE,
  pod,
  pulling,
  running,
  SERVE,
  statefulSet,
} from '../../support/cluster/manifests.ts';
import { curedByANewPod } from './faults.ts';
import { CRASH_LOOP, FORCE_DELETE, type Scenario, SETTLE_MS } from './scenario.ts';

const FAIL_JOB = { action: 'fail-job' };
const container = (name: string, script: string, more = {}) => ({
  name,
  image: IMAGE,
  command: ['sh', '-c', script],
  ...more,
});

export const WORKING_JOBS: Scenario[] = [
  {
    name: 'lets Jobs and tasks finish beside a sidecar that crashes or has no image',
    namespace: 'bad-sidecars',
    policies: [
      { match: { names: ['task'] }, when: { symptom: 'image-pull', for: '5s' }, then: { action: 'fail-pod' } },
      { when: CRASH_LOOP, then: FAIL_JOB },
    ],
    async run({ ns, expect, incident, aWhile }) {
      const work = container('work', SERVE);
      const native = container('logs', `sleep 3; ${CRASH}`, { restartPolicy: 'Always' });
      const beside = (sidecar: object, restartPolicy: string) =>
        running('', {}, { containers: [work, sidecar], restartPolicy });
      await ns.create(
        job('native', running(SERVE, {}, { initContainers: [native] })),
        job('plain', beside(container('logs', CRASH), 'OnFailure'), { backoffLimit: 100 }),
        pod('task', beside(container('logs', SERVE, { image: MISSING_IMAGE }), 'Never')),
      );
      for (const workload of ['Job/native', 'Job/plain', 'Pod/task'])
        await incident(workload, { held: { code: 'still-working' } });
      await aWhile();
      expect(ns.changes()).toEqual([]);
    },
  },
  {
    name: 'lets a Job finish the retry that is succeeding',
    namespace: 'retrying',
    policies: [{ when: CRASH_LOOP, then: FAIL_JOB }],
    async run({ ns, expect, incident }) {
      let [tries, mayFinish] = [0, false];
      const { port } = await ns.serve(({ url }, response) =>
        response.end(String(url === '/start' ? ++tries > 2 : mayFinish)),
      );
      const script = `$(${fetchFrom(port, 'start')}) || exit 1; until $(${fetchFrom(port, 'end')}); do sleep 1; done`;
      await ns.create(job('migrate', running(script, {}, { restartPolicy: 'OnFailure' }), { backoffLimit: 20 }));
      await incident('Job/migrate', {
        timeline: expect.arrayContaining([expect.objectContaining({ code: 'still-working' })]),
      });
      mayFinish = true;
      await eventually(async () => expect(conditionOf(await ns.get('Job', 'migrate'), 'Complete')).toBeDefined());
      expect(ns.changes()).toEqual([]);
    },
  },
  {
    name: "leaves Jobs that wait behind a scheduling gate, or in another scheduler's queue",
    namespace: 'queued',
    policies: [{ when: { for: '1s' }, then: FAIL_JOB }],
    async run({ ns, expect, incident, aWhile }) {
      await ns.create(
        job('gated', running(SERVE, {}, { schedulingGates: [{ name: 'example.com/approval' }] })),
        job('queued', running(SERVE, {}, { schedulerName: 'volcano' })),
      );
      const queued = await eventually(async () => (await ns.pods('queued'))[0].metadata.name);
      const conditions = [
        { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: 'pod group is not ready' },
      ];
      await ns.patch('Pod', `${queued}/status`, { status: { conditions } });
      await incident('Job/queued', { held: { code: 'waits-on-purpose' } });
      await aWhile();
      expect(ns.changes()).toEqual([]);
    },
  },
];

export const WORKING_SERVICES: Scenario[] = [
  {
    name: 'replaces the members of a quorum one at a time, and none that its budget cannot spare',
    namespace: 'quorum',
    policies: [{ when: CRASH_LOOP, then: { ...FORCE_DELETE, canary: false } }],
    async run({ ns, expect, incident }) {
      const { containers } = await curedByANewPod(ns, 3);
      const member = running('', {}, { containers: [container('db', SERVE), { ...containers[0], name: 'exporter' }] });
      const spec = { minAvailable: 3, selector: { matchLabels: { app: 'db' } } };
      await ns.create({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'db' }, spec });
      await ns.create(statefulSet('db', member, { replicas: 3, podManagementPolicy: 'Parallel' }));
      await incident('StatefulSet/db', { held: { code: 'disruption-budget' } });
      expect(ns.changes()).toEqual([]);

      await call('PATCH', `/apis/policy/v1/namespaces/${ns.name}/poddisruptionbudgets/db`, {
        spec: { minAvailable: 2 },
      });
      await incident('StatefulSet/db', { status: 'resolved', resolution: 'recovered' });
      expect(ns.changes().sort()).toEqual(['delete pods/db-0', 'delete pods/db-1', 'delete pods/db-2']);
      const [first, second, third] = ns.writes().map(({ at }) => at);
      expect(Math.min(second - first, third - second)).toBeGreaterThanOrEqual(SETTLE_MS);
    },
  },
  {
    name: 'scales away neither a standby nor a consumer whose sidecar has no image',
    namespace: 'standby',
    policies: [{ when: { for: '5s' }, then: { action: 'scale-to-zero', allow: ['storm'] } }],
    async run({ ns, expect, incident, aWhile }) {
      const readinessProbe = { tcpSocket: { port: 8200 }, periodSeconds: 5 };
      const containers = [container('consumer', SERVE), container('logs', SERVE, { image: MISSING_IMAGE })];
      // Until its container has started, which takes long on a busy node, a pod has no work to protect.
      const notYet = { annotations: { 'podmedic/for': '1h' } };
      await ns.create(
        deployment('standby', running(SERVE, { readinessProbe }), {}, notYet),
        deployment('consumer', running('', {}, { containers }), {}, notYet),
      );
      for (const name of ['standby', 'consumer']) {
        await eventually(async () =>
          expect((await ns.pods(name))[0].status.containerStatuses[0].state.running).toBeDefined(),
        );
        await ns.patch('Deployment', name, { metadata: { annotations: { 'podmedic/for': null } } });
        await incident(`Deployment/${name}`, { held: { code: 'still-working' } });
      }
      await aWhile();
      expect(ns.changes()).toEqual([]);
    },
  },
  {
    name: 'leaves a pod under kubectl debug until the session ends',
    namespace: 'debugged',
    policies: [{ when: { symptom: 'image-pull', for: '5s' }, then: FORCE_DELETE }],
    async run({ ns, expect, incident, aWhile }) {
      let isOver = false;
      const { port } = await ns.serve((_, response) => response.end(String(isOver)));
      await ns.create(deployment('web', pulling(), {}, { annotations: { 'podmedic/for': '1h' } }));
      const name = await eventually(async () => (await ns.pods())[0].metadata.name);
      const session = ['sh', '-c', `until $(${fetchFrom(port)}); do sleep 2; done`];
      await kubectl(['debug', '-n', ns.name, name, '--image', IMAGE, '--profile', 'general', '--', ...session]);
      await ns.patch('Deployment', 'web', { metadata: { annotations: { 'podmedic/for': null } } });
      await incident('Deployment/web', { held: { code: 'being-debugged' } });
      await aWhile();
      expect(ns.changes()).toEqual([]);

      isOver = true;
      await eventually(() => expect(ns.changes()).toContain(`delete pods/${name}`));
    },
  },
];

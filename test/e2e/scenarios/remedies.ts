// The remedy that fits, checked on the workload, and taken back if it did not help.
import { call, eventually, kubectl } from '../../support/cluster/api.ts';
import {
  conditionOf,
  deployment,
  everyMinute,
  job,
  running,
  SERVE,
  statefulSet,
} from '../../support/cluster/manifests.ts';
import { isSecondQuarantined, ON_SECOND, PREFERS_SECOND, spoil } from '../../support/cluster/second-node.ts';
import {
  ARGO_CD,
  batchNeedsMemory,
  callsDatabase,
  memoryLimitOf,
  needsMemory,
  needsMemorySoon,
  probedOnWrongPort,
  refusedByDatabase,
  startsSlowly,
  waitsOnStdin,
  writesToTmp,
} from './ailments.ts';
import { databaseService } from './faults.ts';
import type { Scenario } from './scenario.ts';

const KNOWN_FIX = { remedy: 'fix', for: '3s' };
const MORE_MEMORY = { fixes: ['memory'], maxMemory: '64Mi', attempts: 3 };
const RERUN = { when: { symptom: 'job-failed' }, then: { action: 'rerun-job', ...MORE_MEMORY } };
const helpedOnce = (action: string) => ({ attempts: [{ action, state: 'helped' }] });

/** One short scenario for each action, for both `podmedic run` and the functions. They need the second node. */
export const EACH_REMEDY: Scenario[] = [
  {
    name: 'raises a memory limit, and puts it back where maxMemory is not enough',
    namespace: 'more-memory',
    policies: [{ when: KNOWN_FIX, then: { action: 'apply-fix', ...MORE_MEMORY } }],
    async run({ ns, expect, incident, json }) {
      const [, greedy] = await ns.create(
        deployment('web', needsMemory()),
        deployment('greedy', needsMemory(200)),
        deployment('neighbour', running(SERVE)),
      );
      const { id } = await incident('Deployment/web', { resolution: 'recovered', ...helpedOnce('apply-fix') });
      expect(memoryLimitOf((await ns.readyPods(1, 'web'))[0])).toBe('64Mi');
      await incident('Deployment/greedy', { status: 'gave-up' });
      expect((await ns.get('Deployment', 'greedy')).spec.template).toEqual(greedy.spec.template);
      expect(ns.changes().sort()).toEqual(['greedy', 'greedy', 'web'].map((name) => `patch deployments/${name}`));
      const listed = (await json('undo', '--list')).changes.filter(({ namespace }) => namespace === ns.name);
      expect(listed).toMatchObject([{ incident: id, checked: true, notInSource: { name: 'memory' } }]);
    },
  },
  {
    name: 'resizes a pod under Argo CD, and its replacement, and leaves the template alone',
    namespace: 'resized',
    policies: [
      {
        when: KNOWN_FIX,
        then: [
          { action: 'apply-fix', ...MORE_MEMORY },
          { action: 'resize-pod', maxMemory: '256Mi', attempts: 3 },
        ],
      },
    ],
    async run({ ns, expect, incident }) {
      const [{ spec }] = await ns.create(deployment('web', needsMemorySoon(), {}, ARGO_CD));
      await incident('Deployment/web', {
        attempts: expect.arrayContaining([expect.objectContaining({ state: 'helped' })]),
      });
      const [first] = await ns.readyPods(1);
      await ns.delete('Pod', first.metadata.name);
      expect((await ns.readyPods(1))[0].metadata.uid).not.toBe(first.metadata.uid);
      expect((await ns.get('Deployment', 'web')).spec.template).toEqual(spec.template);
      expect(ns.changes().filter((change) => !change.endsWith('/resize'))).toEqual([]);
    },
  },
  {
    name: 'reruns a Job with more memory, and keeps the one that failed',
    namespace: 'rerun',
    policies: [RERUN],
    async run({ ns, expect, incident }) {
      const tolerations = [{ key: 'batch', operator: 'Exists' }];
      await ns.create(job('report', { ...batchNeedsMemory(), tolerations }, { backoffLimit: 0 }));
      await incident('Job/report', { resolution: 'recovered', ...helpedOnce('rerun-job') });
      const [failed, rerun, ...more] = await ns.list('Job');
      expect([conditionOf(failed, 'Failed'), conditionOf(rerun, 'Complete'), more]).toEqual([
        expect.anything(),
        expect.anything(),
        [],
      ]);
      expect([memoryLimitOf(rerun), rerun.spec.template.spec.tolerations]).toEqual(['64Mi', tolerations]);
    },
  },
  {
    name: 'deletes no pod while its database is down, and one as soon as it is back',
    namespace: 'cleared',
    policies: [{ when: { remedy: 'wait', for: '3s' }, then: { action: 'delete-pod', waitUntil: 'cleared' } }],
    async run({ ns, expect, incident, aWhile }) {
      const { port, start } = await databaseService(ns);
      // A pod that has once failed never tries again, which stands for a long back-off.
      const triesOnce = `[ -e /data/tried ] && { ${refusedByDatabase(port)}; sleep 9999; }; touch /data/tried`;
      await ns.create(deployment('web', callsDatabase(port, triesOnce)));
      await incident('Deployment/web', {
        held: { code: 'not-cleared', reason: expect.stringContaining('Service/cleared/db') },
      });
      await aWhile();
      expect(ns.changes()).toEqual([]);
      await start();
      await incident('Deployment/web', { resolution: 'recovered', ...helpedOnce('delete-pod') });
    },
  },
  {
    name: 'quarantines a node whose network is broken, moves its stuck pods and no other, and gives it back on undo',
    namespace: 'bad-node',
    policies: [{ when: { remedy: 'other-node', for: '5s' }, then: { action: 'quarantine-node' } }],
    async run({ ns, expect, incident, cli, json }) {
      await ns.create(deployment('old', running(SERVE, {}, ON_SECOND)), deployment('witness', running(SERVE)));
      await ns.readyPods(2);
      await spoil('cni', 'on');
      await ns.create(...['cart', 'search'].map((name) => deployment(name, running(SERVE, {}, PREFERS_SECOND))));
      for (const name of ['cart', 'search']) await incident(`Deployment/${name}`, { resolution: 'recovered' });
      const placed = (await ns.readyPods(4)).map(({ metadata, spec }) => `${metadata.labels.app} ${spec.nodeName}`);
      expect(placed).toEqual(['cart localhost', 'old second', 'search localhost', 'witness localhost']);
      expect([await isSecondQuarantined(), ns.changes().length]).toEqual([true, 2]);

      await spoil('cni', 'off');
      const change = (await json('undo', '--list')).changes.find(({ workload }) => workload === 'Node/second');
      await eventually(async () => expect(await cli('undo', change.incident)).toMatchObject({ code: 0 }));
      expect((await call('GET', '/api/v1/nodes/second')).spec.taints).toMatchObject([{ key: 'testbed/second' }]);
    },
  },
];

export const MORE_REMEDIES: Scenario[] = [
  {
    name: 'makes each of the other fixes, also to a StatefulSet, and undo leaves no trace of them',
    namespace: 'other-fixes',
    policies: [
      {
        when: KNOWN_FIX,
        then: { action: 'apply-fix', fixes: ['startup-time', 'probe-port', 'writable-dir', 'stdin'], allow: ['storm'] },
      },
    ],
    async run({ ns, expect, incident, cli }) {
      const made = await ns.create(
        deployment('slow', startsSlowly()),
        deployment('port', probedOnWrongPort()),
        statefulSet('tmp', writesToTmp()),
        deployment('stdin', waitsOnStdin()),
      );
      for (const { kind, metadata, spec } of made) {
        const { id } = await incident(`${kind}/${metadata.name}`, {
          resolution: 'recovered',
          ...helpedOnce('apply-fix'),
        });
        await ns.readyPods(1, metadata.name);
        expect(await cli('undo', id)).toMatchObject({ code: 0 });
        expect((await ns.get(kind, metadata.name)).spec.template).toEqual(spec.template);
        await ns.delete(kind, metadata.name);
      }
    },
  },
  {
    name: "counts a rerun among a Forbid CronJob's active runs, until it has succeeded",
    namespace: 'rerun-forbid',
    policies: [RERUN],
    async run({ ns, expect, incident }) {
      const { spec } = job('report', batchNeedsMemory(), { backoffLimit: 0 });
      const cronJob = everyMinute('report', {});
      await ns.create({
        ...cronJob,
        spec: { schedule: '0 0 29 2 *', concurrencyPolicy: 'Forbid', jobTemplate: { spec } },
      });
      await kubectl(['create', 'job', '-n', ns.name, 'report-1', '--from', 'cronjob/report']);
      await incident('CronJob/report', { resolution: 'recovered', ...helpedOnce('rerun-job') });
      const rerun = (await ns.list('Job')).find(({ metadata }) => metadata.name !== 'report-1').metadata.name;
      expect(ns.changes()).toEqual([
        `create jobs/${rerun}`,
        'patch jobs/report-1',
        'patch cronjobs/report/status',
        `patch jobs/${rerun}`,
      ]);
      await eventually(async () =>
        expect((await ns.get('CronJob', 'report')).status).toEqual({ lastSuccessfulTime: expect.any(String) }),
      );
    },
  },
  {
    name: 'stands back from a size that a LimitRange does not allow',
    namespace: 'no-room',
    policies: [{ when: KNOWN_FIX, then: { action: 'apply-fix', ...MORE_MEMORY } }],
    async run({ ns, expect, incident }) {
      const limits = [{ type: 'Container', max: { memory: '48Mi' } }];
      await ns.create({ apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'small' }, spec: { limits } });
      await ns.create(deployment('web', needsMemory()));
      await incident('Deployment/web', {
        held: { code: 'no-room', reason: expect.stringContaining('LimitRange/small') },
      });
      expect(ns.changes()).toEqual([]);
    },
  },
];

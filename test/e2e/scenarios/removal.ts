import { create, eventually } from '../../support/cluster/api.ts';
import { CRASH, deployment, job, pod, running, SERVE, statefulSet } from '../../support/cluster/manifests.ts';
import { curedByANewPod } from './faults.ts';
import { CRASH_LOOP, FORCE_DELETE, type Scenario } from './scenario.ts';
import { NAMED, TERMINATING } from './terminating.ts';

/** A Node with no kubelet behind it. */
const LOST_NODE = {
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name: 'lost' },
  spec: { unschedulable: true, taints: [{ key: 'example.com/lost', effect: 'NoSchedule' }] },
  status: { conditions: [{ type: 'Ready', status: 'Unknown', lastTransitionTime: '2020-01-01T00:00:00Z' }] },
};

function keepFinalizersIn(namespace: string) {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'keep-finalizers' } };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['pods'] }],
  };
  const validations = [{ expression: 'has(object.metadata.finalizers)', message: 'backups first' }];
  return Promise.all([
    create({ ...common, kind: 'ValidatingAdmissionPolicy', spec: { matchConstraints, validations } }),
    create({
      ...{ ...common, kind: 'ValidatingAdmissionPolicyBinding' },
      spec: { policyName: 'keep-finalizers', validationActions: ['Deny'] },
    }),
  ]);
}

export const REMOVAL: Scenario[] = [
  {
    name: 'force-deletes a pod that only a new pod cures, at N restarts and not before',
    namespace: 'cured',
    policies: [{ when: { ...CRASH_LOOP, restarts: 3 }, then: FORCE_DELETE }],
    async run({ ns, expect, incident, cli, json }) {
      const spec = await curedByANewPod(ns, 1);
      spec.containers[0]['env'].push({ name: 'DB_PASSWORD', value: 'correct-horse-battery' });
      await ns.create(deployment('web', spec), deployment('bystander', running(SERVE)));
      const { id, attempts } = await incident('Deployment/web', { status: 'resolved', resolution: 'recovered' });
      await ns.readyPods(2);

      const [{ target }] = attempts;
      expect(ns.writes()).toMatchObject([
        { what: `delete pods/${target.name}`, body: { gracePeriodSeconds: 0, preconditions: { uid: target.uid } } },
      ]);
      // One more if the machine was too busy for podmedic to act between two restarts.
      expect(ns.writes()[0].response.status.containerStatuses[0].restartCount).toBeOneOf([3, 4]);

      expect((await json('incidents', 'list', '-n', ns.name)).incidents).toMatchObject([
        { id, namespace: ns.name, workload: 'Deployment/web', cause: 'app-error', status: 'resolved' },
      ]);
      expect((await cli('incidents', 'show', id)).stdout).toContain('no stock for order 42');
      const saved = JSON.stringify(await json('incidents', 'show', id));
      expect(saved).toContain('DB_PASSWORD');
      expect(saved).not.toContain('correct-horse-battery');
    },
  },
  {
    name: 'evicts a pod, unless a disruption budget forbids it',
    namespace: 'evicted',
    policies: [{ when: CRASH_LOOP, then: { action: 'evict-pod' } }],
    async run({ ns, expect, incident }) {
      // More than there are, so that the moments in which a crashing pod is Ready do not satisfy it.
      const spec = { minAvailable: 2, selector: { matchLabels: { app: 'guarded' } } };
      await ns.create({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'guarded' }, spec });
      await ns.create(deployment('web', await curedByANewPod(ns, 1)), deployment('guarded', running(CRASH)));

      const { attempts } = await incident('Deployment/web', { status: 'resolved', resolution: 'recovered' });
      await incident('Deployment/guarded', { status: 'open', held: { code: 'disruption-budget' }, failures: [] });
      const accepted = ns.writes().filter(({ status }) => status !== 429);
      expect(accepted).toMatchObject([{ what: `create pods/${attempts[0].target.name}/eviction` }]);
    },
  },
  {
    name: "gives a StatefulSet's pod an ordinary delete in place of force",
    namespace: 'stateful',
    policies: [{ when: CRASH_LOOP, then: FORCE_DELETE }],
    async run({ ns, expect, incident }) {
      await ns.create(statefulSet('db', await curedByANewPod(ns, 1)));
      const { attempts } = await incident('StatefulSet/db', { status: 'resolved', resolution: 'recovered' });
      expect(attempts).toMatchObject([{ description: expect.stringContaining('stateful'), state: 'helped' }]);
      expect(ns.changes()).toEqual(['delete pods/db-0']);
      expect(ns.writes()[0].body.gracePeriodSeconds).toBeUndefined();
    },
  },
  {
    name: 'lets a Job retry a pod on a lost node, but frees no StatefulSet while the Node exists',
    namespace: 'lost-node',
    policies: [
      {
        when: { symptom: 'terminating', causes: ['node-lost'], for: '10s' },
        then: { ...FORCE_DELETE, allow: ['storm'] },
      },
    ],
    async run({ ns, expect, incident, aWhile }) {
      await create(LOST_NODE);
      const spec = running(SERVE, {}, { nodeName: 'lost' });
      // This Job starts no other pod while one is terminating.
      const podFailurePolicy = { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] };
      await ns.create(statefulSet('db', spec), job('report', spec, { podFailurePolicy, backoffLimit: 0 }));
      await eventually(async () => expect(await ns.pods()).toHaveLength(2));
      // As the control plane does after five minutes.
      const [db, report] = await ns.pods();
      for (const { metadata } of [db, report]) await ns.delete('Pod', metadata.name);

      await eventually(async () => expect(await ns.find('Pod', report.metadata.name)).toBeUndefined());
      await incident('StatefulSet/db', { cause: 'node-lost', held: { code: 'stateful' } });
      await aWhile();
      const { name } = report.metadata;
      expect(ns.changes()).toEqual([`delete pods/${name}`, `patch pods/${name}/status`]);
      await eventually(async () => expect(await ns.pods('report')).toHaveLength(1));
      expect((await ns.get('Job', 'report')).status.failed).toBeUndefined();
      expect((await ns.get('Pod', 'db-0')).metadata.uid).toBe(db.metadata.uid);
    },
  },
  {
    name: 'clears a pod that the kubelet evicted, and not one that simply failed',
    namespace: 'cleared',
    policies: [{ when: { symptom: 'failed', for: '1s' }, then: { action: 'delete-pod' } }],
    async run({ ns, expect, incident, aWhile }) {
      const filling = running(
        `dd if=/dev/zero of=/scratch/file bs=1M count=2; ${SERVE}`,
        { volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }] },
        { volumes: [{ name: 'scratch', emptyDir: { sizeLimit: '1Mi' } }] },
      );
      await ns.create(pod('filling', filling), pod('failed', running(CRASH, {}, { restartPolicy: 'Never' })));
      await incident('Pod/filling', { status: 'resolved', cause: 'evicted' });
      await aWhile();
      expect(ns.changes()).toEqual(['delete pods/filling']);
      expect(await ns.pods()).toMatchObject([{ metadata: { name: 'failed' }, status: { phase: 'Failed' } }]);
    },
  },
  {
    name: 'reports admission control that refuses the removal of a finalizer',
    namespace: 'refused',
    policies: [{ when: { ...TERMINATING, for: '10s' }, then: { action: 'remove-finalizers', finalizers: [NAMED] } }],
    async run({ ns, expect, incident }) {
      await keepFinalizersIn(ns.name);
      await ns.create(pod('web', running(SERVE), { finalizers: [NAMED] }));
      await ns.readyPods(1);
      await ns.delete('Pod', 'web');
      await incident('Pod/web', {
        status: 'open',
        held: { code: 'refused', reason: expect.stringContaining('backups first') },
      });
      expect((await ns.get('Pod', 'web')).metadata.finalizers).toEqual([NAMED]);
    },
  },
];

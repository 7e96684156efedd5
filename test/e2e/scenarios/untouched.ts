// Each has a policy that would act if podmedic took the situation for trouble, or forgot a guard.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { call, eventually } from '../../support/cluster/api.ts';
import { CRASH, deployment, IMAGE, isReady, pod, pulling, running, SERVE } from '../../support/cluster/manifests.ts';
import { CRASH_LOOP, FORCE_DELETE, type Scenario, sleepUntil } from './scenario.ts';
import { SLOW_TO_STOP, TERMINATING } from './terminating.ts';

const LATE_IMAGE = '127.0.0.1:5000/app:late';
/** Longer than the kubelet's first two pull back-offs. */
const PATIENCE_S = 70;
/** The kubelet pulls again after 10, 30 and 70 s, and a busy machine may push the image too late for the first two. */
const PULL_PATIENCE_S = 110;

const DELETE_CRASH_LOOPS = [{ when: CRASH_LOOP, then: FORCE_DELETE }];

export const PASSING_TROUBLE: Scenario[] = [
  {
    name: 'leaves alone a pull that fails once and then works',
    namespace: 'late-image',
    policies: [{ when: { symptom: 'image-pull', for: `${PULL_PATIENCE_S}s` }, then: FORCE_DELETE }],
    async run({ ns, expect, incidents, aWhile }) {
      await ns.create(deployment('web', pulling(LATE_IMAGE)));
      const reason = async () => (await ns.pods())[0].status.containerStatuses[0].state.waiting.reason;
      await eventually(async () => expect(await reason()).toMatch(/ErrImagePull|ImagePullBackOff/));
      const failedAt = Date.now();
      await promisify(execFile)('ctr', ['-n', 'k8s.io', 'images', 'push', '--plain-http', LATE_IMAGE, IMAGE]);
      await ns.readyPods(1);

      await sleepUntil(failedAt + PULL_PATIENCE_S * 1000);
      await aWhile();
      expect([ns.changes(), await incidents()]).toEqual([[], []]);
    },
  },
  {
    name: 'leaves alone a rolling update',
    namespace: 'rolling',
    policies: [
      { when: { symptom: 'crash-loop', restarts: 1 }, then: FORCE_DELETE },
      { when: { for: `${PATIENCE_S}s` }, then: FORCE_DELETE },
    ],
    async run({ ns, expect, incidents, why, aWhile }) {
      // Slow enough to fail some probes and to be looked at. The old pods end by SIGKILL, as many real ones do.
      const readinessProbe = { exec: { command: ['test', '-e', '/tmp/up'] }, periodSeconds: 3 };
      const release = (version: number) =>
        running(`sleep 7; echo ${version} >/tmp/up; exec sleep 9999`, { readinessProbe });
      await ns.create(deployment('web', release(1), { replicas: 2 }));
      await ns.readyPods(2);
      await ns.rollOut('Deployment', 'web', release(2));
      const rolledOut = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2 };
      await eventually(async () => expect((await ns.get('Deployment', 'web')).status).toMatchObject(rolledOut));
      await ns.readyPods(2);

      await aWhile();
      expect([ns.changes(), await incidents(), (await why('deploy/web')).verdicts]).toEqual([[], [], []]);
    },
  },
  {
    name: 'leaves alone a pod that is Ready and Terminating inside its grace period',
    namespace: 'draining',
    policies: [{ when: TERMINATING, then: { ...FORCE_DELETE, allow: ['ready-pod', 'bare-pod'] } }],
    async run({ ns, expect, incidents, why, aWhile }) {
      await ns.create(pod('web', SLOW_TO_STOP));
      await ns.readyPods(1);
      await ns.delete('Pod', 'web');
      await aWhile();
      expect(isReady(await ns.get('Pod', 'web'))).toBe(true);
      expect([ns.changes(), await incidents(), (await why('pod/web')).verdicts]).toEqual([[], [], []]);
    },
  },
];

function held(
  what: string,
  namespace: string,
  code: string,
  workload: any,
  prepare?: () => Promise<unknown>,
): Scenario {
  return {
    name: `leaves alone ${what}, and records ${code}`,
    namespace,
    policies: DELETE_CRASH_LOOPS,
    async run({ ns, expect, incident, why, aWhile }) {
      await prepare?.();
      await ns.create(workload);
      await incident(`${workload.kind}/web`, { status: 'open', held: { code }, attempts: [] });
      expect((await why(`${workload.kind}/web`)).verdicts).toMatchObject([{ outcome: 'held', code }]);
      await aWhile();
      expect(ns.changes()).toEqual([]);
    },
  };
}

const IGNORED = { annotations: { 'podmedic/ignore': 'true' } };

export const OFF_LIMITS: Scenario[] = [
  held('a bare pod', 'bare', 'bare-pod', pod('web', running(CRASH))),
  held('an opted-out workload', 'opted-out', 'opted-out', deployment('web', running(CRASH), {}, IGNORED)),
  held('an opted-out namespace', 'all-opted-out', 'opted-out', deployment('web', running(CRASH)), () =>
    call('PATCH', '/api/v1/namespaces/all-opted-out', { metadata: IGNORED }),
  ),
  {
    name: 'acts once podmedic/ignore is taken off a Deployment, though its ReplicaSet keeps a copy',
    namespace: 'opted-in-again',
    policies: [{ when: { symptom: 'image-pull', for: '5s' }, then: FORCE_DELETE }],
    async run({ ns, expect, incident }) {
      await ns.create(deployment('web', pulling(), {}, IGNORED));
      await incident('Deployment/web', { held: { code: 'opted-out' } });
      await ns.patch('Deployment', 'web', { metadata: { annotations: { 'podmedic/ignore': null } } });
      await incident('Deployment/web', { attempts: [{ action: 'delete-pod' }] });
      expect(await ns.list('ReplicaSet')).toMatchObject([{ metadata: IGNORED }]);
    },
  },
  held('kube-system', 'kube-system', 'system-namespace', deployment('web', running(CRASH))),
  {
    name: 'leaves alone a namespace that no policy matches, and records no-policy',
    namespace: 'unmatched',
    policies: [],
    async run({ ns, expect, incidents, json, why, aWhile }) {
      await ns.create(deployment('web', running(CRASH)), deployment('well', running(SERVE)));
      await eventually(async () => {
        await aWhile();
        const { unhandled } = await json('incidents', 'list', '-n', ns.name);
        expect(unhandled).toMatchObject([{ workload: 'Deployment/web', cause: 'app-error', code: 'no-policy' }]);
      });
      expect((await why('deploy/web')).verdicts).toMatchObject([{ outcome: 'no-policy' }]);
      expect([ns.changes(), await incidents()]).toEqual([[], []]);
    },
  },
];

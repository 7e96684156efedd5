// Scenarios that stop, start or hinder `podmedic run`, and so need one each.
import { readFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, it, type TestContext } from 'vitest';
import { eventually, kubectl } from '../../support/cluster/api.ts';
import { auditedWrites } from '../../support/cluster/audit.ts';
import {
  CRASH,
  deployment,
  IMAGE,
  job,
  MISSING_IMAGE,
  pulling,
  restartsOf,
  running,
  SERVE,
  statefulSet,
} from '../../support/cluster/manifests.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { kubeconfigFor, podmedic, Run } from '../../support/cluster/podmedic.ts';
import { ROOT, testBedFolder } from '../../support/cluster/testbed.ts';
import {
  CRASH_LOOP,
  FORCE_DELETE,
  play,
  policyFileOf,
  type Scenario,
  sleepUntil,
  type Stage,
} from '../scenarios/scenario.ts';
import { apiProxy } from './api-proxy.ts';
import { followTutorial } from './tutorial.ts';

/** A pull fails at once, where each restart of a crash loop takes ten seconds. */
const CANNOT_PULL = { symptom: 'image-pull', for: '3s' };

interface Setting extends Pick<Scenario, 'namespace' | 'policies'> {
  mode?: string;
  server?: string;
  rules?: object[];
}

async function withOwnRun(context: TestContext, setting: Setting, script: (run: Run, stage: Stage) => Promise<void>) {
  const { namespace, mode, server, rules } = setting;
  const run = await Run.install(namespace, policyFileOf([setting], mode), server, rules);
  context.onTestFailed(() => console.error(run.logOf(namespace).join('\n')));
  await play({ namespace, run: (stage) => script(run, stage).finally(() => run.stop('SIGKILL')) }, run, context.expect);
}

describe.concurrent('podmedic run', () => {
  it("goes on under the first release's RBAC, and says once what it cannot see", (context) => {
    const rules = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/deploy/run-rules-v1.json'), 'utf8'));
    const policies = [{ when: CANNOT_PULL, then: { action: 'delete-pod' } }];
    return withOwnRun(context, { namespace: 'old-rbac', policies, rules }, async (run, { ns, expect, incident }) => {
      await run.start();
      const spec = running(SERVE, { image: MISSING_IMAGE, envFrom: [{ configMapRef: { name: 'settings' } }] });
      await ns.create(deployment('web', spec), statefulSet('db', spec));
      for (const workload of ['Deployment/web', 'StatefulSet/db']) {
        await incident(workload, { cause: 'image-not-found', attempts: [{ action: 'delete-pod' }] });
      }
      const complaints = run.log
        .split('\n')
        .filter((line) => /^\S+ (?:WARN|ERROR) .*(?:cannot see|Going on)/.test(line));
      expect(complaints.map((line) => /cannot see [a-z, ]+statefulsets|get configmaps/.exec(line)?.[0])).toEqual([
        'cannot see cronjobs, daemonsets, deployments, replicasets, replicationcontrollers, statefulsets',
        'get configmaps',
      ]);
    });
  });

  it('makes `attempts` deletes across its own restarts, gives up, and starts afresh on a new revision', (context) => {
    const policies = [{ when: CRASH_LOOP, then: { ...FORCE_DELETE, attempts: 2 } }];
    return withOwnRun(context, { namespace: 'hopeless', policies }, async (run, stage) => {
      const { ns, expect, incident, incidents, aWhile } = stage;
      await run.start();
      await ns.create(deployment('web', running(CRASH)));
      await incident('Deployment/web', { attempts: [{ state: 'verifying' }] });
      await run.stop('SIGKILL');
      await run.start();
      const { id, attempts } = await incident('Deployment/web', { status: 'gave-up' });
      expect(await run.stop()).toBe(0);
      await run.start();
      await aWhile();
      expect(attempts).toHaveLength(2);
      expect(ns.changes()).toEqual(attempts.map(({ target }) => `delete pods/${target.name}`));

      await ns.patch('Deployment', 'web', { spec: { strategy: { type: 'Recreate', rollingUpdate: null } } });
      await ns.rollOut('Deployment', 'web', running(`echo "release 2"; ${CRASH}`));
      await eventually(() => expect(ns.changes()).toHaveLength(3));
      expect(ns.writes()[2].response.spec.containers[0].command[2]).toContain('release 2');
      await eventually(async () =>
        expect(await incidents()).toMatchObject([
          { id, status: 'gave-up' },
          { status: 'open', attempts: [{ action: 'delete-pod' }] },
        ]),
      );

      // Only a release that runs ends them.
      await ns.rollOut('Deployment', 'web', running(SERVE));
      const superseded = { status: 'resolved', resolution: 'superseded' };
      await eventually(async () => expect(await incidents()).toMatchObject([superseded, superseded]));
    });
  });

  it('writes nothing in dry-run, and climbs the whole ladder under --enforce on the same state', (context) => {
    const policies = [
      { match: { kinds: ['Job'] }, when: CANNOT_PULL, then: { action: 'fail-job' } },
      { when: CANNOT_PULL, then: [{ ...FORCE_DELETE, attempts: 2 }, { action: 'scale-to-zero' }] },
    ];
    return withOwnRun(context, { namespace: 'dry-run', policies, mode: 'dry-run' }, async (run, stage) => {
      const { ns, expect, incident, json, aWhile } = stage;
      await run.start();
      await ns.create(deployment('web', pulling()), job('report', pulling()));
      const { id } = await incident('Deployment/web', { wouldDo: expect.stringContaining('force-delete') });
      await incident('Job/report', { wouldDo: expect.stringContaining('fail Job/report') });
      await aWhile();
      await run.stop();
      // This flag outranks the other.
      await run.start(['--enforce', '--dry-run']);
      await aWhile();
      await run.stop();
      expect(auditedWrites().filter(({ user }) => user === run.user)).toEqual([]);
      expect(run.logOf(ns.name).filter((line) => line.includes('event=would-act'))).toHaveLength(2);

      await run.start(['--enforce']);
      const { attempts } = await incident('Deployment/web', { id, status: 'resolved', resolution: 'contained' });
      expect(attempts.map(({ action }) => action)).toEqual(['delete-pod', 'delete-pod', 'scale-to-zero']);
      expect(ns.writes().filter(({ verb }) => verb === 'delete')).toHaveLength(2);
      expect((await ns.get('Deployment', 'web')).spec.replicas).toBe(0);
      await incident('Job/report', { status: 'resolved', resolution: 'contained' });
      expect((await ns.list('Event')).filter((event) => /podmedic/.test(event.reportingComponent))).not.toEqual([]);
      expect(JSON.stringify(await json('policies', 'test', run.policyFile, '--history'))).toContain(id);
    });
  });

  it('does not touch a pod that took the name of its target between decision and write', async (context) => {
    const ns = new Namespace('same-name');
    let successor: any;
    const proxy = await apiProxy(async ({ method }) => {
      if (method !== 'DELETE' || successor) return;
      await ns.rollOut('StatefulSet', 'db', pulling(IMAGE));
      await eventually(async () => expect((await ns.get('StatefulSet', 'db')).status.observedGeneration).toBe(2));
      await ns.delete('Pod', 'db-0', { gracePeriodSeconds: 0 });
      successor = await eventually(() => ns.get('Pod', 'db-0'));
    });
    context.onTestFinished(proxy.close);
    const { expect } = context;
    const policies = [{ when: CANNOT_PULL, then: { ...FORCE_DELETE, allow: ['stateful'] } }];

    await withOwnRun(
      context,
      { namespace: ns.name, policies, server: proxy.url },
      async (run, { incident, aWhile }) => {
        await run.start();
        await ns.create(statefulSet('db', pulling()));
        await eventually(() => expect(ns.writes()).not.toEqual([]));
        await incident('StatefulSet/db', { status: 'resolved', failures: [] });
        await aWhile();
        expect(ns.writes().filter(({ what, status }) => what !== 'delete pods/db-0' || status !== 409)).toEqual([]);
        expect(await ns.readyPods(1)).toMatchObject([{ metadata: { uid: successor.metadata.uid } }]);
      },
    );
  });

  it('deletes nothing while it cannot save the evidence, and says why', (context) => {
    const policies = [{ when: CANNOT_PULL, then: FORCE_DELETE }];
    return withOwnRun(
      context,
      { namespace: 'no-evidence', policies },
      async (run, { ns, expect, incident, aWhile }) => {
        await run.start();
        // Permissions would not stop root.
        const inTheWay = join(run.state, 'evidence');
        await writeFile(inTheWay, '');
        await ns.create(deployment('web', pulling()));
        await incident('Deployment/web', { status: 'open', held: { code: 'evidence-failed' } });
        await aWhile();
        expect(ns.changes()).toEqual([]);
        expect(run.logOf(ns.name).find((line) => line.includes('evidence could not be saved'))).toContain(inTheWay);

        await rm(inTheWay);
        await incident('Deployment/web', { attempts: [{ action: 'delete-pod', evidence: expect.any(String) }] });
        await eventually(() => expect(ns.writes()).toMatchObject([{ verb: 'delete' }]));
      },
    );
  });

  it('leaves alone a pod with old restarts that is Ready now', (context) => {
    // With the guard lifted, only the meaning of a crash loop protects it.
    const policies = [{ when: CRASH_LOOP, then: { ...FORCE_DELETE, allow: ['ready-pod'] } }];
    return withOwnRun(context, { namespace: 'old-restarts', policies }, async (run, stage) => {
      const { ns, expect, incident, incidents, aWhile } = stage;
      const recovering = running(
        `echo >>/count/starts; if [ $(wc -l </count/starts) -le 2 ]; then ${CRASH}; fi; ${SERVE}`,
        { volumeMounts: [{ name: 'count', mountPath: '/count' }] },
        { volumes: [{ name: 'count', emptyDir: {} }] },
      );
      await ns.create(deployment('recovered', recovering), deployment('crashing', running(CRASH)));
      await eventually(async () => expect((await ns.pods('recovered')).map(restartsOf)).toEqual([2]));
      const [{ status }] = await ns.readyPods(1, 'recovered');
      await sleepUntil(Date.parse(status.containerStatuses[0].lastState.terminated.finishedAt) + 62_000);

      await run.start();
      await incident('Deployment/crashing', { attempts: [{ action: 'delete-pod' }] });
      await aWhile();
      expect(ns.changes()).toEqual([expect.stringMatching(/^delete pods\/crashing-/)]);
      expect(await incidents('Deployment/recovered')).toEqual([]);
    });
  });

  it('does what `policies test` foretold, once the file is edited, and keeps to it after a bad edit', (context) => {
    const namespace = 'edited';
    const policies = [{ when: CANNOT_PULL, then: FORCE_DELETE }];
    return withOwnRun(context, { namespace, policies, mode: 'dry-run' }, async (run, stage) => {
      const { ns, expect, incident, json } = stage;
      await run.start();
      const optedOut = { annotations: { 'podmedic/ignore': 'true' } };
      await ns.create(deployment('web', pulling()), deployment('ignored', pulling(), {}, optedOut));
      await incident('Deployment/web', { wouldDo: expect.any(String) });
      await incident('Deployment/ignored');

      const dump = join(testBedFolder(), 'edited.json');
      await writeFile(
        dump,
        await kubectl(['get', 'pods,replicasets,deployments,events', '-n', namespace, '-o', 'json']),
      );
      for (const source of [
        ['-n', namespace],
        [dump, '--now', new Date().toISOString()],
      ]) {
        expect((await json('policies', 'test', run.policyFile, ...source)).verdicts).toMatchObject([
          { workload: 'Deployment/ignored', outcome: 'held', code: 'opted-out' },
          { workload: 'Deployment/web', outcome: 'act', action: 'delete-pod', cause: 'image-not-found' },
        ]);
      }
      expect(ns.changes()).toEqual([]);

      await run.writePolicies(policyFileOf([{ namespace, policies }]));
      await incident('Deployment/web', { status: 'gave-up' });
      await run.writePolicies(policyFileOf([{ namespace, policies }], 'enforse'));
      await eventually(() => expect(run.log).toContain('enforse'));
      await ns.create(deployment('later', pulling()));
      await incident('Deployment/later', { status: 'gave-up' });
      expect(ns.changes().map((change) => change.split('-')[0])).toEqual(['delete pods/web', 'delete pods/later']);
    });
  });

  it('notes the revisions that are well once a reload adds a rollback policy', (context) => {
    const namespace = 'late-rollback';
    const policies = [{ when: CANNOT_PULL, then: { action: 'notify' } }];
    return withOwnRun(context, { namespace, policies }, async (run, { ns, seenHealthy }) => {
      await ns.create(deployment('web', running(SERVE)));
      await kubectl(['-n', namespace, 'rollout', 'status', 'deployment/web']);
      await run.start();
      await run.writePolicies(
        policyFileOf([{ namespace, policies: [{ when: CANNOT_PULL, then: { action: 'rollback' } }] }]),
      );
      await seenHealthy(1);
    });
  });

  it('does what the tutorial says', followTutorial);

  it('names the verb and resource of a permission that it lacks', async ({ expect }) => {
    const KUBECONFIG = await kubeconfigFor('half-allowed', [
      { apiGroups: [''], resources: ['pods'], verbs: ['list', 'watch'] },
    ]);
    const { code, stderr } = await podmedic(['run', '--state', join(testBedFolder(), 'half-allowed')], { KUBECONFIG });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/list\b.*\bjobs/)]);
    expect(stderr).not.toMatch(/watching|\n\s+at /);
  });

  it('names a cluster that it cannot reach', async ({ expect }) => {
    const KUBECONFIG = await kubeconfigFor('unreachable', [], 'https://127.0.0.1:1');
    const { code, stderr } = await podmedic(['run', '--state', join(testBedFolder(), 'unreachable')], { KUBECONFIG });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/testbed.*127\.0\.0\.1:1/)]);
    expect(stderr).not.toMatch(/watching|\n\s+at /);
  });
});

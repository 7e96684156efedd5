// After podmedic has changed a workload, the team's fix has to apply with the tool that they deploy with.
import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { eventually, kubectl } from '../../support/cluster/api.ts';
import { deployment, everyMinute, IMAGE, pulling, running, SERVE } from '../../support/cluster/manifests.ts';
import { testBedFolder } from '../../support/cluster/testbed.ts';
import { memoryLimitOf, needsMemory } from './ailments.ts';
import { ROLL_BACK_BAD_IMAGES } from './rollback.ts';
import type { Scenario } from './scenario.ts';

type Deploy = (namespace: string, objects: object[]) => Promise<unknown>;

const helm =
  (folder: string): Deploy =>
  async (namespace, objects) => {
    const chart = join(testBedFolder(), namespace);
    await mkdir(join(chart, 'templates'), { recursive: true });
    await writeFile(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
    await writeFile(join(chart, 'templates/all.yaml'), objects.map((it) => JSON.stringify(it)).join('\n---\n'));
    const env = { KUBECONFIG: process.env.KUBECONFIG, HOME: testBedFolder() };
    const program = join(process.env.TESTBED_TOOLS, folder, 'bin/helm');
    await promisify(execFile)(program, ['upgrade', '--install', 'shop', chart, '-n', namespace], { env });
  };

const serverSide: Deploy = (namespace, items) =>
  kubectl(
    ['apply', '--server-side', '--validate=ignore', '-n', namespace, '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );

const TOOLS: [name: string, namespace: string, deploy: Deploy][] = [
  ['Helm 3', 'helm-3', helm('helm3')],
  ['Helm 4', 'helm-4', helm('helm4')],
  ['kubectl apply --server-side', 'server-side', serverSide],
];

function report(podSpec: object) {
  const cronJob = everyMinute('report', podSpec);
  return { ...cronJob, spec: { ...cronJob.spec, schedule: '@yearly', suspend: false } };
}

export const NEXT_DEPLOY: Scenario[] = TOOLS.map(([tool, namespace, deploy]) => ({
  name: `lets ${tool} deploy the fix after a rollback and a suspension`,
  namespace,
  policies: [
    { match: { kinds: ['CronJob'] }, when: ROLL_BACK_BAD_IMAGES.when, then: { action: 'suspend-cronjob' } },
    ROLL_BACK_BAD_IMAGES,
  ],
  async run({ ns, expect, incident }) {
    const withEnv = (name: string, value: string) => running(SERVE, { env: [{ name, value }] });
    await deploy(ns.name, [deployment('web', withEnv('POOL', '1')), report(pulling(IMAGE))]);
    await ns.readyPods(1);
    await deploy(ns.name, [deployment('web', pulling()), report(pulling())]);
    await kubectl(['create', 'job', '-n', ns.name, 'report-1', '--from', 'cronjob/report']);
    const { attempts } = await incident('Deployment/web', { attempts: [{ action: 'rollback', state: 'helped' }] });
    expect(attempts[0].description).toContain('brings back containers[app].env[POOL]');
    await incident('CronJob/report', { attempts: [{ action: 'suspend-cronjob', state: 'helped' }] });

    await ns.delete('Job', 'report-1', { propagationPolicy: 'Background' });
    const fixed = running(`echo fixed; ${SERVE}`);
    await deploy(ns.name, [deployment('web', fixed), report(fixed)]);
    await eventually(async () =>
      expect((await ns.readyPods(1, 'web'))[0].spec.containers).toMatchObject(fixed.containers),
    );
    expect((await ns.get('CronJob', 'report')).spec.suspend).toBe(false);
  },
}));

const clientSide: Deploy = (namespace, items) =>
  kubectl(
    ['apply', '--validate=ignore', '-n', namespace, '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );

export const DEPLOY_AFTER_FIX: Scenario[] = [...TOOLS, ['kubectl apply', 'client-side', clientSide] as const].map(
  ([tool, namespace, deploy]) => ({
    name: `lets ${tool} deploy after a fix, which is then no longer listed`,
    namespace: `fixed-${namespace}`,
    policies: [
      { when: { remedy: 'fix', for: '3s' }, then: { action: 'apply-fix', fixes: ['memory'], maxMemory: '64Mi' } },
    ],
    async run({ ns, expect, incident, json }) {
      const listed = async () =>
        (await json('undo', '--list')).changes.filter((change) => change.namespace === ns.name);
      await deploy(ns.name, [deployment('web', needsMemory())]);
      await incident('Deployment/web', { resolution: 'recovered' });
      expect(await listed()).toHaveLength(1);
      // Helm 3 leaves no trace of a value that was there already, so its team takes another.
      const limit = namespace === 'helm-3' ? '96Mi' : '64Mi';
      await deploy(ns.name, [deployment('web', needsMemory(44, limit))]);
      expect([memoryLimitOf(await ns.get('Deployment', 'web')), await listed()]).toEqual([limit, []]);
    },
  }),
);

// What the API server lets podmedic's group do under `writeNamespaces` and `admissionPolicy`. That it admits what each
// action really writes is shown by test/e2e/run, which plays all its scenarios under the policy.
import { beforeAll, expect, it } from 'vitest';
import { exporterManifests } from '../../../shared/deploy/exporter-manifests.ts';
import { installationOf } from '../../../shared/deploy/names.ts';
import { toYaml } from '../../../shared/deploy/objects.ts';
import { resolveCluster } from '../../../shared/deploy/settings.ts';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { create, eventually, kubectl } from '../../support/cluster/api.ts';
import { deployment, everyMinute, job, pod, running, SERVE } from '../../support/cluster/manifests.ts';

const NAMESPACES = ['listed', 'unlisted', 'kube-extra'];

async function outcome(line: string, patch?: object, group = 'confined') {
  const who = ['--as=thief', `--as-group=podmedic:${group}:remediate`, '--dry-run=server', '-n', 'listed'];
  try {
    await kubectl([...who, ...line.split(' '), ...(patch ? ['-p', JSON.stringify(patch)] : [])]);
    return 'allowed';
  } catch ({ message }) {
    if (/enabled actions|system namespace/.test(message)) return 'denied';
    return / cannot \w+ resource/.test(message) ? 'no right' : message;
  }
}

const inPodSpec = (spec: object) => ({ spec: { template: { spec } } });
const inContainer = (fields: object, spec = {}) => inPodSpec({ containers: [{ name: 'app', ...fields }], ...spec });
const mounting = (source: object) =>
  inContainer({ volumeMounts: [{ name: 'v', mountPath: '/v' }] }, { volumes: [{ name: 'v', ...source }] });

export function confinementTests() {
  beforeAll(async () => {
    for (const namespace of NAMESPACES) {
      await kubectl(['create', 'namespace', namespace]);
      const spec = running(SERVE);
      for (const object of [
        pod('web', spec),
        deployment('web', spec),
        job('web', spec),
        everyMinute('web', spec),
      ] as any[]) {
        await create({ ...object, metadata: { ...object.metadata, namespace, finalizers: ['example.com/keep'] } });
      }
    }
    await create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'web' } });
    // kubectl reads a subresource before it patches it.
    await kubectl('-n listed create role status --verb=get --resource=pods/status'.split(' '));
    await kubectl('-n listed create rolebinding status --role=status --user=thief'.split(' '));
    const actions = ACTIONS.filter((action) => action !== 'rollback');
    for (const [name, choices] of Object.entries({
      confined: { actions },
      'rolls-back': { actions: ['rollback' as const] },
    })) {
      const cluster = resolveCluster(
        { ...choices, writeNamespaces: ['listed', 'kube-extra'], admissionPolicy: true },
        { name, namespace: name },
      );
      const installation = installationOf(cluster, { deployment: name, partition: 'aws', account: '1', region: 'r' });
      await kubectl(['apply', '-f', '-'], toYaml(exporterManifests(installation, Buffer.of(), 'podmedic-manifests')));
      await eventually(
        async () => expect(await outcome('delete pod web -n kube-extra', undefined, name)).toBe('denied'),
        60_000,
      );
    }
  });

  it.for<[string, string, object?]>([
    ['allowed', 'delete pod web'],
    ['no right', 'delete pod web -n unlisted'],
    [
      'allowed',
      'patch pod web',
      { metadata: { annotations: { 'podmedic/evidence': 'x' } }, spec: { activeDeadlineSeconds: 1 } },
    ],
    ['denied', 'patch pod web', { spec: { containers: [{ name: 'app', image: 'evil' }] } }],
    ['denied', 'patch pod web', { metadata: { labels: { app: 'payments' } } }],
    ['denied', 'patch pod web', { metadata: { annotations: { 'sidecar.istio.io/proxyImage': 'evil' } } }],
    ['denied', 'patch pod web', { metadata: { finalizers: null } }],
    ['denied', 'patch pod web --subresource=status', { status: { phase: 'Running', podIP: '192.0.2.1' } }],
    ['allowed', 'patch deploy web', inContainer({ resources: { limits: { memory: '1Gi' } }, stdin: true })],
    ['allowed', 'patch deploy web', mounting({ emptyDir: {} })],
    ['denied', 'patch deploy web', inContainer({ image: 'evil' })],
    ['denied', 'patch deploy web', inContainer({ command: ['evil'] })],
    ['denied', 'patch deploy web', inContainer({ env: [{ name: 'LD_PRELOAD', value: 'evil' }] })],
    ['denied', 'patch deploy web', inContainer({ livenessProbe: { exec: { command: ['evil'] } } })],
    ['denied', 'patch deploy web', inContainer({ name: 'another', image: 'evil' })],
    ['denied', 'patch deploy web', inPodSpec({ serviceAccountName: 'admin' })],
    ['denied', 'patch deploy web', mounting({ hostPath: { path: '/' } })],
    ['denied', 'patch deploy web', mounting({ secret: { secretName: 'keys' } })],
    ['denied', 'patch deploy web', { spec: { replicas: 100 } }],
    ['allowed', 'patch cronjob web', { spec: { suspend: true } }],
    ['allowed', 'patch cronjob web', { spec: { jobTemplate: inContainer({ stdin: true }) } }],
    ['denied', 'patch cronjob web', { spec: { jobTemplate: inContainer({ image: 'evil' }) } }],
    ['denied', 'patch job web', { spec: { parallelism: 100 } }],
    ['denied', 'create job another --image=evil'],
    ['allowed', 'taint node web podmedic/quarantine:NoSchedule'],
    ['denied', 'taint node web podmedic/quarantine:NoExecute'],
    ['denied', 'patch node web', { spec: { unschedulable: true } }],
  ])('is %s: %s %j', async ([expected, line, patch], { expect }) => {
    expect(await outcome(line, patch)).toBe(expected);
  });

  it('can change an image once rollback is enabled, as the docs say', async ({ expect }) => {
    expect(await outcome('patch deploy web', inContainer({ image: 'evil' }), 'rolls-back')).toBe('allowed');
    expect(await outcome('patch deploy web', { spec: { replicas: 100 } }, 'rolls-back')).toBe('denied');
  });
}

// `podmedic run` as a pod on the real kubelet: from `manifests --run`, and from the Helm chart.
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, it } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { files } from '../../../scripts/generators/chart.ts';
import { runRules } from '../../../shared/deploy/rbac.ts';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { create, eventually } from '../../support/cluster/api.ts';
import { deployment } from '../../support/cluster/manifests.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { HOST } from '../../support/cluster/testbed.ts';
import { TOOLS } from '../../support/moto.ts';
import { needsMemory } from '../scenarios/ailments.ts';
import { importCliImage } from './cli-image.ts';
import { crashLoopIn, deletePolicy, kubectl, podmedic, ROOT, run, scratch } from './support.ts';

const IMAGE = { repository: 'localhost/podmedic', tag: '1' };
beforeAll(() => importCliImage('localhost/podmedic:1'));

/** The test bed has no provisioner, and the kubelet applies no fsGroup to a host path. */
function volumeFor(namespace: string) {
  const path = scratch();
  chmodSync(path, 0o777);
  const spec = {
    capacity: { storage: '2Gi' },
    accessModes: ['ReadWriteOnce'],
    hostPath: { path },
    claimRef: { namespace, name: 'podmedic' },
  };
  return create({ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: namespace }, spec });
}

async function operate(namespace: string, line: string) {
  const { status, stdout, stderr } = await podmedic([...line.split(' '), '--in-cluster', namespace], {
    env: { SUDO_USER: 'ada' },
  });
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

const incidentsOf = async (namespace: string, about: string) =>
  JSON.parse(await operate(namespace, `incidents list -n ${about} -o json`)).incidents;

function helm(version: string, line: string, values: object = {}) {
  const folder = scratch();
  writeFileSync(join(folder, 'values.yaml'), stringify({ image: IMAGE, ...values }));
  const chart = line.startsWith('uninstall') ? [] : [join(ROOT, 'chart'), '-f', 'values.yaml'];
  return run(join(TOOLS, version, 'bin/helm'), [...line.split(' '), ...chart], { cwd: folder, env: { HOME: folder } });
}

const rendered = async (values: object) =>
  parseAllDocuments((await helm('helm3', 'template podmedic --kube-version 1.30.0', values)).stdout).map((one) =>
    one.toJS(),
  );

describe.concurrent('in a pod', () => {
  it('from `manifests --run` it treats a crash loop with its own service account, and keeps its history', async ({
    expect,
  }) => {
    const line = 'manifests edge --run --image localhost/podmedic:1 -n plain --policies policies.yaml --enforce';
    const { stdout } = await podmedic(line.split(' '), { cwd: scratch({ 'policies.yaml': deletePolicy('treated') }) });
    await volumeFor('plain');
    await kubectl('apply -f -', stdout);
    const { firstPod, pods } = await crashLoopIn('treated');
    const rolledOut = () => kubectl('-n plain rollout status deployment/podmedic --timeout=150s');
    await rolledOut();
    await expect.poll(pods, { timeout: 120_000, interval: 1000 }).not.toContain(firstPod);

    await kubectl('-n plain rollout restart deployment/podmedic');
    await rolledOut();
    expect(await incidentsOf('plain', 'treated')).toMatchObject([{ cluster: 'edge', workload: 'Deployment/web' }]);
  });

  it('from the chart it starts with no right to write, is upgraded, cures on an approval, and is uninstalled', async ({
    expect,
  }) => {
    const [ns, notices] = [new Namespace('shop'), [] as string[]];
    await ns.open();
    const { port } = await ns.serve((request, response) =>
      request.on('data', (body) => notices.push(String(body))).on('end', () => response.writeHead(202).end()),
    );
    await kubectl('create namespace ops');
    await kubectl('label namespace ops pod-security.kubernetes.io/enforce=restricted');
    await kubectl(`-n ops create secret generic teams --from-literal=TEAMS_URL=http://${HOST}:${port}/`);
    await volumeFor('ops');
    const then = { action: 'apply-fix', fixes: ['memory'], maxMemory: '64Mi', approval: 'required' };
    const values = {
      policies: {
        version: 1,
        limits: { settle: '5s' },
        policies: [{ name: 'fix', match: { namespaces: ['shop'] }, when: { remedy: 'fix', for: '3s' }, then }],
      },
      destinations: [{ name: 'team', type: 'teams', env: 'TEAMS_URL' }],
      existingSecrets: ['teams'],
    };
    const may = (what: string) =>
      kubectl(`auth can-i ${what} --as system:serviceaccount:ops:podmedic`).catch(() => 'no');

    expect(await helm('helm4', 'install podmedic -n ops --wait', values)).toMatchObject({ status: 0, stderr: '' });
    await ns.create(deployment('web', needsMemory()));
    await eventually(() => expect(notices.join()).toMatch(/would patch/i));
    expect([await may('delete pods -n shop'), await may('create events -n shop'), ns.writes()]).toEqual([
      'no',
      'no',
      [],
    ]);

    await operate('ops', 'pause deploy/other -n shop --reason=--state=/tmp');
    const enforcing = {
      ...values,
      enforce: true,
      actions: ['apply-fix'],
      writeNamespaces: ['shop'],
      admissionPolicy: true,
    };
    expect(await helm('helm4', 'upgrade podmedic -n ops --wait', enforcing)).toMatchObject({ status: 0, stderr: '' });
    expect([await may('patch deployments -n shop'), await may('patch deployments -n default')]).toEqual(['yes', 'no']);
    const command = await eventually(
      () => /podmedic (incidents approve --in-cluster ops [^"]*)/.exec(notices.join())[1],
    );
    expect(JSON.parse(await operate('ops', 'pause --list -o json')).pauses).toMatchObject([
      { by: 'ada', reason: '--state=/tmp' },
    ]);
    expect(await podmedic(command.split(' '), {})).toMatchObject({ status: 0 });
    await eventually(async () =>
      expect(await incidentsOf('ops', 'shop')).toMatchObject([
        { resolution: 'recovered', attempts: [{ state: 'helped' }] },
      ]),
    );
    await expect(
      kubectl('-n shop set image deploy/web app=evil --as system:serviceaccount:ops:podmedic'),
    ).rejects.toThrow('enabled actions');

    expect((await helm('helm4', 'uninstall podmedic -n ops --wait')).status).toBe(0);
    const kinds = 'deploy,cm,sa,pvc,clusterroles,clusterrolebindings,rolebindings,validatingadmissionpolicies';
    expect(await kubectl(`get ${kinds} -A -l podmedic/release -o name`)).toBe('persistentvolumeclaim/podmedic');
    expect(await podmedic(['pause', '--in-cluster', 'ops'], {})).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('cannot reach podmedic'),
    });
  });
});

describe('the chart', () => {
  it('has what the code says now (npm run generate)', ({ expect }) => {
    for (const [path, content] of Object.entries(files()))
      expect(readFileSync(join(ROOT, path), 'utf8'), path).toBe(content);
  });

  it.for([[[]], [['delete-pod', 'quarantine-node']], [ACTIONS.slice(1)]] as const)(
    'grants for %j what the table of actions does',
    async ([actions], { expect }) => {
      const grants = (rules: any[]) =>
        new Set(
          rules.flatMap(({ apiGroups, resources, verbs }) =>
            resources.flatMap((resource) => verbs.map((verb) => `${verb} ${apiGroups}/${resource}`)),
          ),
        );
      const objects = await rendered({ enforce: true, actions, policies: 'version: 1\npolicies: []' });
      expect(grants(objects.flatMap(({ rules = [] }) => rules))).toEqual(grants(runRules(ACTIONS, actions)));
    },
  );

  it('adds monitoring on request', async ({ expect }) => {
    const objects = await rendered({
      monitoring: { serviceMonitor: true, alertRules: true, dashboard: true, labels: { release: 'prom' } },
    });
    const picked = objects.filter(({ metadata }) => metadata.labels.release === 'prom');
    expect(picked.map(({ kind }) => kind).sort()).toEqual(['ConfigMap', 'PrometheusRule', 'Service', 'ServiceMonitor']);
    expect(JSON.stringify(picked)).toContain('{{ $labels.destination }}');
  });

  it.for<[object, string]>([
    [{ image: {} }, 'set image.repository'],
    [{ enforced: true }, 'enforced'],
    [{ enforce: 'sure' }, 'enforce'],
    [{ enforce: true, actions: ['fail-job'] }, 'a policy enforces delete-pod'],
  ])('refuses %j', async ([values, problem], { expect }) => {
    const result = await helm('helm3', 'template podmedic --kube-version 1.30.0', values);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(problem) });
  });
});

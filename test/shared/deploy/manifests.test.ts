import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { exporterManifests } from '../../../shared/deploy/exporter-manifests.ts';
import { EXPORTER_NODE_FLAGS } from '../../../shared/deploy/exporter-runtime.ts';
import { exporterRoleName, installationOf } from '../../../shared/deploy/names.ts';
import { toYaml } from '../../../shared/deploy/objects.ts';
import { type PolicyRule, remediateRules, sweepRules } from '../../../shared/deploy/rbac.ts';
import { runManifests } from '../../../shared/deploy/run-manifests.ts';
import { type ClusterChoices, resolveCluster } from '../../../shared/deploy/settings.ts';
import { ACTIONS } from '../../../shared/model/action-traits.ts';
import { parsePolicies } from '../../../shared/policy/parse.ts';

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url));

const grantsOf = (rules: readonly PolicyRule[]) =>
  rules
    .flatMap(({ resources, verbs }) => resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource}`)))
    .sort();
const writesOf = (rules: readonly PolicyRule[]) => grantsOf(rules).filter((grant) => !/^(get|list|watch) /.test(grant));

const place = { deployment: 'podmedic', partition: 'aws', account: '123456789012', region: 'eu-west-1' };
const manifestsOf = (options: ClusterChoices = {}, bundle: Uint8Array = Buffer.from('code')): any[] =>
  exporterManifests(
    installationOf(resolveCluster({}, { name: 'dev', ...options }), place),
    bundle,
    'podmedic-manifests',
  );
const ofKind = (manifests: any[], kind: string) => manifests.find((manifest) => manifest.kind === kind);

describe('RBAC', () => {
  const scalable = ['deployments', 'replicasets', 'replicationcontrollers', 'statefulsets'];

  it.each([
    ['notify', []],
    ['delete-pod', ['delete pods', 'patch pods/status']],
    ['evict-pod', ['create pods/eviction']],
    ['fail-pod', ['patch pods', 'patch pods/status']],
    ['fail-job', ['patch jobs', 'patch pods', 'patch pods/status']],
    ['remove-finalizers', ['patch pods']],
    ['suspend-cronjob', ['patch cronjobs']],
    ['scale-to-zero', scalable.flatMap((kind) => [`patch ${kind}/scale`, `patch ${kind}/status`])],
    ['rollback', ['delete pods', 'patch daemonsets', 'patch deployments', 'patch statefulsets']],
  ] as const)('grants %s these writes and no others', (action, writes) => {
    expect(writesOf(remediateRules({ maxMode: 'enforce', actions: [action] }))).toEqual(
      ['create events', ...writes].sort(),
    );
  });

  it.each(['dry-run', 'off'] as const)('grants no write at all with maxMode: %s, whatever the actions', (maxMode) => {
    const roles = manifestsOf({ maxMode, actions: [...ACTIONS] }).filter(({ kind }) => kind === 'ClusterRole');
    expect(roles.map(({ rules }) => writesOf(rules))).toEqual([[], [], []]);
  });

  it('lists the revisions of a StatefulSet or DaemonSet to say what changed, and gets one only to roll back', () => {
    const reads = (actions) =>
      grantsOf(remediateRules({ maxMode: 'enforce', actions })).filter((grant) =>
        grant.endsWith('controllerrevisions'),
      );
    expect(reads(['rollback'])).toEqual(['get controllerrevisions', 'list controllerrevisions']);
    expect(reads(ACTIONS.filter((action) => action !== 'rollback'))).toEqual(['list controllerrevisions']);
  });

  it('lets a dry run read what the real one would', () => {
    const reads = (maxMode) =>
      grantsOf(remediateRules({ maxMode, actions: ACTIONS })).filter((grant) => /^(get|list) /.test(grant));
    expect(reads('dry-run')).toEqual(reads('enforce'));
  });

  it('never grants Secrets, exec, a proxy, a wildcard or a list of ConfigMaps, and docs/permissions.md names all that it does', () => {
    const rules = remediateRules({ maxMode: 'enforce', actions: ACTIONS });
    expect(JSON.stringify(rules)).not.toMatch(/secrets|exec|attach|proxy|portforward|\*/);
    expect(grantsOf(rules).filter((grant) => grant.endsWith('configmaps'))).toEqual(['get configmaps']);
    const page = read('docs/permissions.md').toString();
    const parts = rules.flatMap(({ resources }) => resources).flatMap((resource) => resource.split('/'));
    expect(parts.filter((part) => !new RegExp(`[\`/]${part}[\`/]`).test(page))).toEqual([]);
  });

  it('lets the sweep only list, and the exporter only list and watch', () => {
    const watched = 'cronjobs daemonsets deployments jobs pods replicasets replicationcontrollers statefulsets';
    const may = (verb: string) => watched.split(' ').map((resource) => `${verb} ${resource}`);
    expect(grantsOf(sweepRules())).toEqual(may('list'));
    expect(grantsOf(ofKind(manifestsOf(), 'ClusterRole').rules)).toEqual([...may('list'), ...may('watch')]);
  });
});

describe("the exporter's manifests", () => {
  it('make a new pod for new code or a new identity, and for no change of RBAC', () => {
    const podOf = (...args: Parameters<typeof manifestsOf>) => ofKind(manifestsOf(...args), 'Deployment').spec.template;
    expect(podOf({}, Buffer.from('newer'))).not.toEqual(podOf());
    expect(podOf({ identity: 'pod-identity' })).not.toEqual(podOf());
    expect(podOf({ maxMode: 'dry-run', actions: [] })).toEqual(podOf());
  });

  it('name the role on the service account for IRSA only', () => {
    const annotationsOf = (identity) => ofKind(manifestsOf({ identity }), 'ServiceAccount').metadata.annotations;
    expect(annotationsOf('irsa')).toEqual({
      'eks.amazonaws.com/role-arn': 'arn:aws:iam::123456789012:role/podmedic-exporter-dev-262d8128-eu-west-1',
    });
    expect(annotationsOf('pod-identity')).toBeUndefined();
  });

  it('give each identity a service account of its own, which the pod and its RBAC name', () => {
    const accounts = (['irsa', 'pod-identity'] as const).map((identity) => {
      const manifests = manifestsOf({ identity });
      const { name } = ofKind(manifests, 'ServiceAccount').metadata;
      expect(ofKind(manifests, 'Deployment').spec.template.spec.serviceAccountName).toBe(name);
      expect(ofKind(manifests, 'ClusterRoleBinding').subjects).toMatchObject([{ name }]);
      return name;
    });
    expect(accounts).toEqual(['podmedic-exporter', 'podmedic-exporter-pod-identity']);
  });

  it('keep meshes out, and pass on the pod settings', () => {
    const exporter = {
      image: 'mirror/node:24',
      imagePullSecrets: ['pull'],
      nodeSelector: { pool: 'a' },
      env: { X: '1' },
    };
    const { metadata, spec } = ofKind(manifestsOf({ exporter }), 'Deployment').spec.template;
    expect(metadata).toMatchObject({
      labels: { 'sidecar.istio.io/inject': 'false' },
      annotations: { 'linkerd.io/inject': 'disabled' },
    });
    expect(spec).toMatchObject({
      imagePullSecrets: [{ name: 'pull' }],
      nodeSelector: { pool: 'a', 'kubernetes.io/os': 'linux' },
      initContainers: [{ image: 'mirror/node:24' }],
      containers: [{ image: 'mirror/node:24', env: expect.arrayContaining([{ name: 'X', value: '1' }]) }],
    });
  });

  it('start node with the flags that the benchmark measures, as the Dockerfile does', () => {
    const { command } = ofKind(manifestsOf(), 'Deployment').spec.template.spec.containers[0];
    const entrypoint = JSON.parse(/^ENTRYPOINT (.*exporter.*)$/m.exec(read('Dockerfile').toString())![1]);
    expect([command.slice(1, -1), entrypoint.slice(1, -1)]).toEqual([EXPORTER_NODE_FLAGS, EXPORTER_NODE_FLAGS]);
  });

  it('print as YAML that kubectl reads the same, also where a value looks like a boolean', () => {
    const manifests = manifestsOf({ exporter: { nodeSelector: { spot: 'no', zone: '010' } } });
    const parsed = parseAllDocuments(toYaml(manifests), { version: '1.1' }).map((document) => document.toJS());
    expect(parsed).toEqual(JSON.parse(JSON.stringify(manifests)));
  });
});

describe("an exporter's role name", () => {
  it('fits IAM, and differs for clusters that differ only in case or in their last letter', () => {
    const clusters = ['prod', 'Prod', `${'x'.repeat(99)}a`, `${'x'.repeat(99)}b`];
    const names = clusters.map((cluster) => exporterRoleName('n'.repeat(24), cluster, 'ap-southeast-10').toLowerCase());
    expect(new Set(names).size).toBe(4);
    expect(Math.max(...names.map(({ length }) => length))).toBeLessThanOrEqual(64);
  });
});

describe('the manifests of `run`', () => {
  function render(top: string, enforce: boolean) {
    const text = `version: 1\n${top}\npolicies:
      - {name: a, when: {symptom: crash-loop}, then: {action: delete-pod}}
      - {name: b, mode: dry-run, then: {action: rollback}}`;
    const policies = { text, set: parsePolicies(text, 'p') };
    const manifests = runManifests({
      image: 'podmedic:1',
      namespace: 'podmedic',
      cluster: undefined,
      policies,
      enforce,
    });
    const { args } = ofKind(manifests, 'Deployment').spec.template.spec.containers[0];
    return {
      writes: writesOf(ofKind(manifests, 'ClusterRole').rules),
      flags: args.filter((arg) => /^--[a-z-]+$/.test(arg)),
    };
  }

  it('grant no write to a dry run, and cap it so that an edit of its policies cannot try one', () => {
    expect(render('', false)).toEqual({ writes: [], flags: ['--dry-run'] });
    expect(render('mode: off', true)).toEqual({ writes: [], flags: ['--dry-run'] });
  });

  it('grant the writes of the policies that enforce, and not of those that do not', () => {
    expect(render('', true)).toEqual({
      writes: ['create events', 'delete pods', 'patch pods/status'],
      flags: ['--enforce'],
    });
    expect(render('mode: enforce', false)).toEqual({
      writes: ['create events', 'delete pods', 'patch pods/status'],
      flags: [],
    });
  });
});

// The built installer against the real API server and kubelet. A few lines stand in for the exporter, whose own
// installation is part of test/e2e/aws.
import { beforeAll, describe, it } from 'vitest';
import { exporterManifests } from '../../../shared/deploy/exporter-manifests.ts';
import { installationOf } from '../../../shared/deploy/names.ts';
import { toYaml } from '../../../shared/deploy/objects.ts';
import { type ClusterChoices, resolveCluster } from '../../../shared/deploy/settings.ts';
import { ACCOUNT, REGION } from '../../support/moto.ts';
import { clusterFront, importNodeImage, type Invocation, invoke, kubectl, startEks } from './support.ts';

const IMAGE = 'localhost/node-for-installer:24';
const READY = `import { createServer } from 'node:http';
createServer((_, response) => response.end()).listen(8080);
process.on('SIGTERM', () => process.exit());`;

/** What the installer keeps back for its last call and its answer. */
const RESERVE_SECONDS = 35;

let eks: Awaited<ReturnType<typeof startEks>>;
beforeAll(async () => {
  importNodeImage(IMAGE);
  eks = await startEks();
});

/** Each test has a deployment, a cluster and a namespace of this name. */
async function setUp(name: string, refuse?: () => number | undefined) {
  const endpoint = await clusterFront(refuse);
  eks.clusters.set(name, { endpoint });
  const installation = (options: ClusterChoices = {}) =>
    installationOf(resolveCluster({ namespace: name, exporter: { image: IMAGE } }, { name, ...options }), {
      deployment: name,
      partition: 'aws',
      account: ACCOUNT,
      region: REGION,
    });
  let PhysicalResourceId: string | undefined;
  async function send(event: Invocation, options?: ClusterChoices, code = READY) {
    const environment = { AWS_ENDPOINT_URL_EKS: eks.url, PODMEDIC_INSTALLATION: JSON.stringify(installation(options)) };
    const answer = await invoke('installer', environment, { PhysicalResourceId, ...event }, code);
    PhysicalResourceId = answer.PhysicalResourceId;
    return answer;
  }
  async function objects() {
    const kinds =
      'namespaces,serviceaccounts,configmaps,deployments,clusterroles,clusterrolebindings,rolebindings,validatingadmissionpolicies';
    const { items } = JSON.parse(await kubectl(`get ${kinds} -A -l podmedic/deployment=${name} -o json`));
    return items
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(
        ({ kind, metadata }) =>
          `${kind} ${metadata.namespace ?? '-'} ${metadata.name.replace(/-[0-9a-f]{10}$/, '-CODE')}`,
      );
  }
  return { send, objects, endpoint, installation };
}

const mayDeletePods = (name: string) =>
  kubectl(`auth can-i delete pods -A --as someone --as-group podmedic:${name}:remediate`).catch(() => 'no');

describe.concurrent('the installer', () => {
  it('narrows the writes to some namespaces under an admission policy, and takes all of it away again', async ({
    expect,
  }) => {
    const { send, objects } = await setUp('narrow');
    await send({ RequestType: 'Create' });
    expect(
      await send({ RequestType: 'Update' }, { writeNamespaces: ['default'], admissionPolicy: true }),
    ).toMatchObject({ Status: 'SUCCESS' });
    expect(await mayDeletePods('narrow')).toBe('no');
    expect(await objects()).toEqual(
      expect.arrayContaining([
        'RoleBinding default narrow-remediate-writes',
        'ValidatingAdmissionPolicy - narrow-remediate',
      ]),
    );
    await send({ RequestType: 'Delete' });
    expect(await objects()).toEqual([]);
  });

  it('waits out a new access entry, upgrades, moves and uninstalls, leaving nothing behind at any step', async ({
    expect,
  }) => {
    const lag = [401, 401, 403];
    const { send, objects } = await setUp('life', () => lag.shift());
    const installedIn = (namespace: string) => [
      `Namespace - ${namespace}`,
      `ServiceAccount ${namespace} life-exporter`,
      `ConfigMap ${namespace} life-exporter-CODE`,
      `Deployment ${namespace} life-exporter`,
      ...['ClusterRole', 'ClusterRoleBinding'].flatMap((kind) =>
        ['exporter', 'remediate', 'sweep'].map((it) => `${kind} - life-${it}`),
      ),
    ];

    const created = await send({ RequestType: 'Create' });
    expect(created).toMatchObject({ Status: 'SUCCESS' });
    expect(await objects()).toEqual(installedIn('life'));
    expect(await kubectl('-n life get deploy life-exporter -o jsonpath={.status.readyReplicas}')).toBe('1');
    expect(await kubectl('get namespace life --show-labels')).toContain(
      'pod-security.kubernetes.io/enforce=restricted',
    );
    expect(await mayDeletePods('life')).toBe('yes');

    // Another physical ID would make CloudFormation delete what was just updated.
    const updated = await send({ RequestType: 'Update' }, { maxMode: 'dry-run' }, `${READY}\n// newer`);
    expect(updated).toEqual(created);
    expect(await objects()).toEqual(installedIn('life'));
    expect(await mayDeletePods('life')).toBe('no');

    expect(await send({ RequestType: 'Update' }, { namespace: 'life-moved' })).toEqual(created);
    expect(await objects()).toEqual(installedIn('life-moved'));

    expect(await send({ RequestType: 'Delete' }, { namespace: 'life-moved' })).toEqual(created);
    expect(await objects()).toEqual([]);
    expect(await send({ RequestType: 'Delete' }, { namespace: 'life-moved' })).toEqual(created);
  });

  it('names the cause when the exporter does not come up, and cleans up in the rollback', async ({ expect }) => {
    const { send, objects } = await setUp('no-image');
    const exporter = { image: '127.0.0.1:5000/absent:24' };
    const answer = await send({ RequestType: 'Create', timeoutSeconds: RESERVE_SECONDS + 40 }, { exporter });
    expect(answer.Status).toBe('FAILED');
    expect(answer.Reason).toMatch(
      /exporter \(no-image\/no-image-exporter\) did not come up in the cluster no-image.*image-not-found/,
    );
    expect((await send({ RequestType: 'Delete' })).Status).toBe('SUCCESS');
    expect(await objects()).toEqual([]);
  });

  it("replaces a pod that got no credentials, and in the end quotes the exporter's own reason", async ({ expect }) => {
    const { send } = await setUp('no-role');
    const crash = 'console.error("no role for this pod"); process.exit(2);';
    const answer = await send({ RequestType: 'Create', timeoutSeconds: RESERVE_SECONDS + 50 }, {}, crash);
    expect(answer.Reason).toMatch(/EKS gave it no irsa credentials.*no role for this pod/);
    const made = await kubectl('-n no-role get events --field-selector reason=SuccessfulCreate -o name');
    expect(made.split('\n').length).toBeGreaterThan(1);
    await send({ RequestType: 'Delete' });
  });

  it("says so when the pod is refused, and never relabels or deletes someone else's namespace", async ({ expect }) => {
    const { send } = await setUp('theirs');
    await kubectl('create namespace theirs');
    await kubectl('-n theirs create quota none --hard pods=0');
    const answer = await send({ RequestType: 'Create', timeoutSeconds: RESERVE_SECONDS + 20 });
    expect(answer.Reason).toMatch(/Its pod was refused: .*quota/);
    expect((await send({ RequestType: 'Delete' })).Status).toBe('SUCCESS');
    const { metadata } = JSON.parse(await kubectl('get namespace theirs -o json'));
    expect([metadata.labels, metadata.deletionTimestamp]).toEqual([
      { 'kubernetes.io/metadata.name': 'theirs' },
      undefined,
    ]);
  });

  it("keeps its own namespace if that holds someone's Secret, and what GitOps has taken over", async ({ expect }) => {
    const { send, objects, installation } = await setUp('shared');
    await send({ RequestType: 'Create' });
    await kubectl('-n shared create secret generic registry');
    const adopted = exporterManifests(installation(), Buffer.from(READY), 'podmedic-manifests').filter(
      ({ kind }) => kind === 'ServiceAccount',
    );
    await kubectl('apply -f -', toYaml(adopted));

    expect((await send({ RequestType: 'Delete' })).Status).toBe('SUCCESS');
    expect(await objects()).toEqual(['Namespace - shared', 'ServiceAccount shared shared-exporter']);
  });

  it('fails with the reason if it is never let in, and then needs no cluster for the rollback', async ({ expect }) => {
    const { send } = await setUp('shut', () => 401);
    const answer = await send({ RequestType: 'Create', timeoutSeconds: RESERVE_SECONDS + 10 });
    expect(answer).toMatchObject({
      Status: 'FAILED',
      Reason: expect.stringMatching(/did not let the installer.*access entry/),
    });
    expect((await send({ RequestType: 'Delete' })).Status).toBe('SUCCESS');
  });

  it('cleans up after a Create that CloudFormation cancelled, without ever failing that rollback', async ({
    expect,
  }) => {
    let shut = false;
    const { send, objects } = await setUp('cancelled', () => (shut ? 401 : undefined));
    await send({ RequestType: 'Create' });
    const rollback = { RequestType: 'Delete', PhysicalResourceId: 'podmedic-Installation-1A2B3C' } as const;
    shut = true;
    expect((await send({ ...rollback, timeoutSeconds: RESERVE_SECONDS + 5 })).Status).toBe('SUCCESS');
    shut = false;
    expect((await send(rollback)).Status).toBe('SUCCESS');
    expect(await objects()).toEqual([]);
  });

  it('copes with a cluster that is down, made anew, being deleted or gone', async ({ expect }) => {
    let down = false;
    const { send, objects, endpoint } = await setUp('fate', () => (down ? 503 : undefined));
    const created = await send({ RequestType: 'Create' });
    const installed = await objects();
    const timeoutSeconds = RESERVE_SECONDS + 5;

    down = true;
    expect(await send({ RequestType: 'Update', timeoutSeconds })).toMatchObject({ ...created, Status: 'FAILED' });
    expect(await send({ RequestType: 'Update', timeoutSeconds, StackStatus: 'UPDATE_ROLLBACK_IN_PROGRESS' })).toEqual(
      created,
    );
    expect((await send({ RequestType: 'Delete', timeoutSeconds })).Reason).toMatch(/503.*docs\/upgrading.md/);

    down = false;
    for (const fate of [{ createdAt: 1_800_000_000 }, { status: 'DELETING' }]) {
      eks.clusters.set('fate', { endpoint, ...fate });
      expect(await send({ RequestType: 'Delete' })).toEqual(created);
    }
    eks.clusters.delete('fate');
    expect([await send({ RequestType: 'Update' }), await send({ RequestType: 'Delete' })]).toEqual([created, created]);
    expect(await objects()).toEqual(installed);
  });
});

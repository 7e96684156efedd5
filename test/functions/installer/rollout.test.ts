import { describe, expect, it } from 'vitest';
import { awaitExporter } from '../../../functions/installer/rollout.ts';
import { exporterPodLabels } from '../../../shared/deploy/exporter-manifests.ts';
import { timestamp } from '../../support/builders.ts';
import { FakeCluster } from '../../support/fake-cluster.ts';

const CRASHED = {
  restartCount: 1,
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { exitCode: 2, reason: 'Error' } },
};
const STARTING = { state: { waiting: { reason: 'PodInitializing' } } };

/** The time is up at once, so the installer replaces the crashed pod and has to answer. */
async function reasonAfterReplacement(afterwards: (addPod: any, cluster: FakeCluster) => unknown) {
  const cluster = new FakeCluster();
  cluster.now = Date.now();
  cluster.add({
    kind: 'Node',
    metadata: { name: 'node' },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  });
  const logs = new Map<string, string | undefined>();
  cluster.logOf = (pod) => logs.get(pod.metadata.name);
  function addPod(name: string, status: object, log?: string) {
    logs.set(name, log);
    cluster.add({
      kind: 'Pod',
      metadata: { name, labels: exporterPodLabels('podmedic') },
      spec: { nodeName: 'node', restartPolicy: 'Always', containers: [{ name: 'exporter', image: 'node' }] },
      status: {
        phase: 'Pending',
        startTime: timestamp(cluster.now),
        containerStatuses: [{ name: 'exporter', image: 'node', ready: false, restartCount: 0, ...status }],
      },
    });
  }
  addPod('first', CRASHED, 'no role for this pod\n');
  const deleted: string[] = [];
  const api = {
    reader: cluster,
    async delete(_: unknown, { name, uid }: any) {
      deleted.push(name);
      cluster.objects.delete(uid);
      afterwards(addPod, cluster);
    },
  };
  const installation = { cluster: 'prod', namespace: 'shop', deployment: 'podmedic', identity: 'irsa' };
  const log = { info() {}, warn() {}, error() {} };
  const error = await awaitExporter({ api, installation, deadline: 0, log } as any).catch((it) => it);
  expect(deleted).toEqual(['first']);
  return error.message;
}

describe.concurrent('when time runs out after a pod without credentials was replaced, the installer', () => {
  it.each([
    ['does not exist yet', () => {}],
    ['is still starting', (addPod) => addPod('second', STARTING)],
    ['has logged nothing yet', (addPod) => addPod('second', { state: { running: {} } }, '')],
    ['cannot be read', (_, cluster) => cluster.forbidden.add('Pod')],
  ])("gives the old pod's reason if the new one %s", async (_, afterwards) => {
    expect(await reasonAfterReplacement(afterwards)).toMatch(
      /Pod first .*EKS gave it no irsa credentials.*no role for this pod/,
    );
  });

  it.each([
    ['in its log', CRASHED, 'the bus is gone\n', /Pod second .*the bus is gone/],
    [
      'in its status',
      { state: { waiting: { reason: 'ErrImagePull', message: 'manifest unknown' } } },
      undefined,
      /Pod second .*image-not-found/,
    ],
  ])("gives the new pod's reason if it has one %s", async (_, status, log, expected) => {
    const reason = await reasonAfterReplacement((addPod) => addPod('second', status, log));
    expect(reason).toMatch(expected);
    expect(reason).not.toContain('no role for this pod');
  });
});

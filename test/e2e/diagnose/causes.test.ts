import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { writeFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { call, eventually, kubectl } from '../../support/cluster/api.ts';
import { deployment, pulling } from '../../support/cluster/manifests.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { kubeconfigFor, podmedic } from '../../support/cluster/podmedic.ts';
import { testBedFolder } from '../../support/cluster/testbed.ts';
import { startGate } from '../../support/cluster/admission.ts';
import { LONG_FORM } from '../../support/long-form.ts';
import { addSpareNodes, REFUSED, UNPLACED } from './placement-faults.ts';
import { REAL_PROGRAMS } from './real-programs.ts';
import { RUNNING } from './running-faults.ts';
import { sameAnswerThreeWays } from './three-ways.ts';
import { type Broken, FAILING, fromRegistry, HEALTHY, NO_ADDRESSES, registry, WAITING } from './workloads.ts';

const RUNTIME_CLASSES = '/apis/node.k8s.io/v1/runtimeclasses';

const namespace = new Namespace('diagnose');
// containerd speaks plain HTTP only to loopback.
const server = createServer(registry);
const later = () => ['--now', new Date(Date.now() + 15 * 60_000).toISOString()];
const nameOf = ({ workload }: any) => workload.split('/')[1];

async function diagnose(args: string[], env?: object) {
  const result = await podmedic(['diagnose', '-o', 'json', ...args], env);
  return { ...result, findings: result.code === 2 ? [] : JSON.parse(result.stdout).findings };
}

/** Every cause that each workload was given while the pods went through their states. */
const seen = new Map<string, Set<string>>();
const verdictOf = ({ cause, container }: any) => `${cause} in ${container}`;

async function breakEverything() {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const failing = [...FAILING, ...fromRegistry((server.address() as AddressInfo).port)];
  await call('POST', RUNTIME_CLASSES, NO_ADDRESSES);
  await namespace.open();
  await namespace.create(
    ...HEALTHY,
    deployment('cart', pulling(), { replicas: 2 }),
    ...[...failing, ...WAITING].map(({ object }) => object),
  );
  await namespace.delete('Pod', 'held');

  const look = async (expected: Broken[], args: string[]) => {
    const { findings } = await diagnose(['-n', namespace.name, ...args]);
    const missing = expected.filter((broken) => {
      const { name } = broken.object.metadata;
      const verdicts = seen.get(name) ?? new Set();
      seen.set(name, verdicts);
      for (const finding of findings)
        if (nameOf(finding) === name && finding.cause !== 'unknown') verdicts.add(verdictOf(finding));
      return verdicts.size === 0;
    });
    return missing.map(({ object }) => object.metadata.name);
  };
  // Each test below says what is missing, if this gives up.
  await eventually(async () =>
    expect([...(await look(WAITING, later())), ...(await look(failing, []))]).toEqual([]),
  ).catch(() => undefined);
}

async function cleanUp() {
  server.close().closeAllConnections();
  await namespace.patch('Pod', 'held', { metadata: { finalizers: null } });
  await namespace.close();
  await call('DELETE', `${RUNTIME_CLASSES}/${NO_ADDRESSES.metadata.name}`);
}

describe('on a real kubelet', () => {
  beforeAll(breakEverything, 300_000);
  afterAll(cleanUp);

  it.each([...FAILING, ...fromRegistry(0), ...WAITING])(
    '$object.metadata.name is $cause, and never anything else',
    (broken) => {
      expect([...seen.get(broken.object.metadata.name)]).toEqual([verdictOf(broken)]);
    },
  );

  it('nothing is found in healthy pods, and no secret is printed', async () => {
    await namespace.readyPods(1, 'serves');
    const { findings, stdout, code } = await diagnose(['-A', ...later()]);
    const stuck = findings.filter((finding) => finding.namespace === namespace.name).map(nameOf);
    expect([code, stuck.includes('too-big')]).toEqual([1, true]);
    for (const { metadata } of HEALTHY) expect(stuck).not.toContain(metadata.name);
    expect(stdout).not.toContain('hunter2');
  });

  it('one workload or label can be asked for, and a misspelt name is no all-clear', async () => {
    const here = (...args: string[]) => diagnose(['-n', namespace.name, ...args]);
    await eventually(async () =>
      expect((await here('deploy/cart')).findings.map(({ workload }) => workload)).toEqual([
        'Deployment/cart',
        'Deployment/cart',
      ]),
    );
    expect(await here('-l', 'app=serves')).toMatchObject({ code: 0, findings: [] });
    expect(await here('deploy/kart')).toMatchObject({ code: 2, stderr: expect.stringContaining('no Deployment kart') });
    expect(await diagnose(['-n', 'misspelt'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no namespace misspelt'),
    });
  });

  it('someone who may only list pods gets what status shows, and notes on the rest', async () => {
    const KUBECONFIG = await kubeconfigFor('lists-pods', [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }]);
    await eventually(async () => {
      const { findings, stderr } = await diagnose(['-n', namespace.name, '-l', 'app in (no-env-secret,arm64)'], {
        KUBECONFIG,
      });
      expect(Object.fromEntries(findings.map(({ name, cause }) => [name, cause]))).toEqual({
        'no-env-secret': 'config-missing',
        arm64: 'unknown',
      });
      for (const what of ['jobs', 'Events', 'the log of app']) expect(stderr).toContain(what);
    });
  });

  it.each(['json', 'yaml'])("kubectl's own dump in %s gives the same causes", async (format) => {
    const file = join(testBedFolder(), `diagnose-dump.${format}`);
    await eventually(async () => {
      await writeFile(file, await kubectl(['cluster-info', 'dump', '--namespaces', namespace.name, '-o', format]));
      const causes = Object.fromEntries((await diagnose([file])).findings.map(({ name, cause }) => [name, cause]));
      expect(causes).toMatchObject({
        arm64: 'wrong-architecture',
        'no-image': 'image-not-found',
        'exits-0-on-probe': 'probe-failed',
      });
    });
  });
});

describe('live, from JSON and from kubectl describe', () => {
  beforeAll(startGate);
  beforeAll(addSpareNodes);
  sameAnswerThreeWays('exact', [...UNPLACED, ...REFUSED, ...RUNNING]);
});

describe.each(LONG_FORM ? Object.entries(REAL_PROGRAMS) : [])('real programs: %s', (name, faults) => {
  sameAnswerThreeWays(name, faults);
});

// testbed: --api-only
// The built exporter, with no more rights than it ships with, while the real API server or EventBridge has each fault.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { it, type TestContext } from 'vitest';
import { exporterRules } from '../../../shared/deploy/rbac.ts';
import { WATCHED_KINDS } from '../../../shared/model/hint.ts';
import { call, eventually } from '../../support/cluster/api.ts';
import { kubeconfigFor } from '../../support/cluster/podmedic.ts';
import { ROOT } from '../../support/cluster/testbed.ts';
import { createNamespace, createOwnedPod } from '../../support/kubernetes/bare-objects.ts';
import { startExporter } from '../../support/kubernetes/exporter-process.ts';
import { FakeEventBridge } from '../../support/kubernetes/fake-event-bridge.ts';
import { crashingStatus, healthyStatus } from '../../support/kubernetes/pods.ts';
import { LONG_FORM } from '../../support/long-form.ts';
import { Proxy } from '../faults/proxy.ts';

async function setup(namespace: string, { expect, onTestFinished }: TestContext) {
  const [proxy, bus] = [new Proxy(namespace, () => undefined), await FakeEventBridge.start()];
  onTestFinished(() => {
    proxy.close();
    bus.close();
  });
  await createNamespace(namespace);
  const [breaks, , heals, goes] = await Promise.all([
    ...['breaks', 'well'].map((name) => createOwnedPod(namespace, name, healthyStatus())),
    ...['heals', 'goes', 'stays'].map((name) => createOwnedPod(namespace, name, crashingStatus())),
  ]);
  const KUBECONFIG = await kubeconfigFor(namespace, exporterRules(), await proxy.listen());
  const start = () => startExporter(bus, { KUBECONFIG }, onTestFinished);
  const exporter = start();
  await exporter.watching();
  await eventually(() => expect(bus.reports).toHaveLength(3));

  async function changePods() {
    await call('PATCH', `${breaks.path}/status`, { status: crashingStatus() });
    await call('PATCH', `${heals.path}/status`, { status: healthyStatus() });
    await call('DELETE', goes.path, { gracePeriodSeconds: 0 });
  }
  // A deletion may or may not be seen to begin before it ends.
  const news = () =>
    bus.reports
      .slice(3)
      .map(({ change, name }) => `${change} ${name}`)
      .filter((line) => line !== 'changed goes');
  const expectEachReportedOnce = () =>
    eventually(() =>
      expect(news().sort(), exporter.log()).toEqual(['gone goes', 'recovered heals', 'troubled breaks']),
    );
  return { proxy, bus, exporter, start, changePods, expectEachReportedOnce };
}

it.concurrent.for([429, 500])('misses nothing while the API server answers %i', async (code, context) => {
  const { proxy, changePods, expectEachReportedOnce } = await setup(`answers-${code}`, context);
  proxy.before = () => code;
  proxy.breakWatches('reset');
  await changePods();
  await eventually(() => context.expect(proxy.faults).toBeGreaterThan(6));
  if (LONG_FORM) await sleep(120_000);
  proxy.before = () => undefined;
  await expectEachReportedOnce();
});

it.concurrent('misses nothing when its connections die without a word', async (context) => {
  const { proxy, changePods, expectEachReportedOnce } = await setup('dead', context);
  await eventually(() => context.expect(proxy.openWatches).toBe(WATCHED_KINDS.length));
  proxy.breakWatches('dead');
  await changePods();
  await expectEachReportedOnce();
});

if (LONG_FORM) {
  it.concurrent('keeps quiet watches open, and notices when their bookmarks stop', async (context) => {
    const { proxy, exporter, changePods, expectEachReportedOnce } = await setup('silent', context);
    await eventually(() => context.expect(proxy.openWatches).toBe(WATCHED_KINDS.length));
    const requests: string[] = [];
    proxy.before = ({ path }) => void requests.push(path);
    await createOwnedPod('silent', 'late', healthyStatus());
    await sleep(130_000);
    context.expect(requests).toEqual([]);

    proxy.breakWatches('silence');
    await changePods();
    await expectEachReportedOnce();
    context.expect(exporter.log()).toContain('it sent nothing for');
  });
}

it.concurrent('misses nothing while EventBridge is down', { timeout: 900_000 }, async (context) => {
  const { bus, changePods, expectEachReportedOnce } = await setup('no-bus', context);
  const calls = bus.calls.length;
  bus.fault = 'down';
  await changePods();
  await eventually(() => context.expect(bus.calls.length).toBeGreaterThan(calls + 3));
  if (LONG_FORM) await sleep(300_000);
  bus.fault = undefined;
  await expectEachReportedOnce();
});

it.concurrent('reports all that is in trouble after a SIGKILL that took unsent events with it', async (context) => {
  const { bus, exporter, start, changePods } = await setup('killed', context);
  const calls = bus.calls.length;
  bus.fault = 'down';
  await changePods();
  await eventually(() => context.expect(bus.calls.length).toBeGreaterThan(calls));
  exporter.child.kill('SIGKILL');
  await exporter.exitCode;
  bus.fault = undefined;
  await start().watching();
  // That the others are over is found by the stored wake times of their workloads.
  const names = () => bus.reports.slice(3).map(({ change, name }) => `${change} ${name}`);
  await eventually(() => context.expect(names().sort()).toEqual(['troubled breaks', 'troubled stays']));
});

// Last and alone, since the whole cluster feels it.
it("misses nothing across a restart that takes the watch's version with it", async (context) => {
  const { proxy, exporter, changePods, expectEachReportedOnce } = await setup('restart', context);
  proxy.before = () => 'reset';
  proxy.breakWatches('reset');
  await changePods();
  // A new API server keeps no history from before its start.
  await promisify(execFile)(join(ROOT, 'test/testbed/service'), ['restart', 'kube-apiserver']);
  proxy.before = () => undefined;
  await expectEachReportedOnce();
  context.expect(exporter.log()).toContain('listing again');
});

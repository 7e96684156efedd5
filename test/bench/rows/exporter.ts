import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FakeEventBridge } from '../../support/kubernetes/fake-event-bridge.ts';
import { atMost, type Bench, describeUsage, type Figure, ROOT, type Row, startExporter } from '../context.ts';
import { range } from '../population.ts';
import { Measured, medianOfThree, mediansOf, quantile, type Usage } from '../processes.ts';

async function withExporter<T>(bench: Bench, use: (exporter: Measured, bus: FakeEventBridge) => Promise<T>) {
  const bus = await FakeEventBridge.start();
  const exporter = startExporter(bench, bus);
  try {
    await exporter.until('watching');
    return await use(exporter, bus);
  } finally {
    await exporter.stop();
    bus.close();
  }
}

/** Memory and CPU are read after the first heartbeat, so that they include the AWS SDK at work. */
const exporterSync = (bench: Bench) =>
  withExporter(bench, async (exporter, bus) => {
    const { wall } = exporter.usage();
    await exporter.until('a heartbeat', () => bus.events.length > 0);
    await sleep(300);
    if (!exporter.output.includes(`"objects":${bench.population.size}}`) || bus.reports.length > 0) {
      throw new Error(`the exporter did not see ${bench.population.size} healthy pods:\n${exporter.output}`);
    }
    return { ...exporter.usage(), wall };
  });

async function baseline(bench: Bench) {
  await bench.population.growTo(10_000);
  return (bench.baseline ??= await medianOfThree(() => exporterSync(bench)));
}

async function informer({ node, population }: Bench) {
  const measured = new Measured([node, join(ROOT, 'test/bench/informer.mjs')]);
  try {
    await measured.until(`watching ${population.size} pods`);
    return measured.usage();
  } finally {
    await measured.stop();
  }
}

const script = () => new Measured(['bash', '-c', 'exec kubectl get pods -A > >(grep -c CrashLoopBackOff)']).toEnd();

function descheduler({ scratch }: Bench, binary: string) {
  const plugin = 'RemovePodsHavingTooManyRestarts';
  const profile = {
    name: 'restarts',
    pluginConfig: [{ name: plugin, args: { podRestartThreshold: 5 } }],
    plugins: { deschedule: { enabled: [plugin] } },
  };
  const policy = join(scratch, 'descheduler.json');
  writeFileSync(
    policy,
    JSON.stringify({ apiVersion: 'descheduler/v1alpha2', kind: 'DeschedulerPolicy', profiles: [profile] }),
  );
  // Not in dry-run, where it would keep a second copy of every pod. No pod has restarted, so it evicts none.
  const flags = [
    '--policy-config-file',
    policy,
    '--kubeconfig',
    process.env.KUBECONFIG!,
    '--bind-address',
    '127.0.0.1',
  ];
  return new Measured([binary, ...flags, '--disable-metrics']).toEnd();
}

/** They take turns, so that a spell in which the machine is slow falls on both. */
async function exporterAndDescheduler(bench: Bench): Promise<{ ours: Usage; go?: Usage }> {
  const binary = process.env.DESCHEDULER;
  const goRuns: Usage[] = [];
  const ours = await medianOfThree(async () => {
    if (binary) goRuns.push(await descheduler(bench, binary));
    return exporterSync(bench);
  });
  return { ours, go: binary ? mediansOf(goRuns) : undefined };
}

const syncOf = (pods: string, who: string, usage?: Usage): Figure => ({
  measure: `Sync of ${pods} pods: ${who}`,
  result: usage ? describeUsage(usage) : 'not measured: set DESCHEDULER to its binary',
});

export const sync: Row = async (bench) => {
  await bench.population.growTo(10_000);
  const { ours, go } = await exporterAndDescheduler(bench);
  bench.baseline = ours;
  const theirs = await medianOfThree(() => informer(bench));
  return [
    syncOf('10,000', 'exporter', ours),
    syncOf('10,000', "client-node's informer", theirs),
    syncOf('10,000', '`kubectl get pods` and grep', await medianOfThree(script)),
    syncOf('10,000', 'descheduler', go),
    atMost("Exporter's peak memory", ours.megabytes, 80, ' MB', 1),
    atMost("Exporter's CPU over the informer's", ours.cpu / theirs.cpu, 1 / 3),
    ...(go
      ? [
          atMost("Exporter's peak memory over descheduler's", ours.megabytes / go.megabytes, 0.3),
          atMost("Exporter's CPU over descheduler's", ours.cpu / go.cpu, 1),
        ]
      : []),
  ];
};

async function objectsSeenBy(exporter: Measured) {
  const { port } = JSON.parse(exporter.output.split('\n').find((line) => line.includes('watching'))!);
  const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  return Number(/^podmedic_exporter_objects_seen_total (\d+)/m.exec(metrics)![1]);
}

export const workloads: Row = async (bench) => {
  const { population } = bench;
  await population.growTo(10_000);
  await population.addDeployments(2000);
  const { reports, ...usage } = await medianOfThree(() =>
    withExporter(bench, async (exporter, bus) => {
      await exporter.until('every object', async () => (await objectsSeenBy(exporter)) >= population.size + 6000);
      await exporter.until('a heartbeat', () => bus.events.length > 0);
      const { wall } = exporter.usage();
      await sleep(2000);
      return { ...exporter.usage(), wall, reports: bus.reports.length };
    }),
  );
  return [
    { measure: 'Sync of 10,000 pods, 2,000 Deployments and 4,000 ReplicaSets', result: describeUsage(usage) },
    atMost("Exporter's peak memory with them", usage.megabytes, 70, ' MB', 1),
    atMost('Events for healthy workloads', reports, 0, '', 0),
  ];
};

export const scale: Row = async (bench) => {
  const small = await baseline(bench);
  await bench.population.growTo(100_000);
  const { ours, go } = await exporterAndDescheduler(bench);
  return [
    syncOf('100,000', 'exporter', ours),
    syncOf('100,000', 'descheduler', go),
    atMost("Exporter's peak memory at 100,000", ours.megabytes, 70, ' MB', 1),
    ...(go ? [atMost("Exporter's CPU over descheduler's at 100,000", ours.cpu / go.cpu, 1)] : []),
    atMost('Its peak memory over that at 10,000', ours.megabytes / small.megabytes, 1.15),
    atMost('Its CPU over that at 10,000', ours.cpu / small.cpu, 10),
    // This is mostly the time of etcd, which counts all that is still to come for each page.
    atMost('Its time over that at 10,000', ours.wall / small.wall, 10),
  ];
};

export const churn: Row = async (bench) => {
  const { population, churnMinutes } = bench;
  await population.growTo(10_000);
  return withExporter(bench, async (exporter, bus) => {
    const before = exporter.usage();
    const started = performance.now();
    const memory: number[] = [];
    let changes = 0;
    for (; changes < churnMinutes * 60 * 200; changes += 20) {
      await sleep(Math.max(0, started + changes * 5 - performance.now()));
      const at = changes % 10_000;
      await population.set(range(at, at + 20), Math.floor(changes / 10_000) % 2 ? 'healthy' : 'healthy-moved');
      memory.push(exporter.resident);
    }
    const seconds = (performance.now() - started) / 1000;
    await exporter.until(
      'every change to arrive',
      async () => (await objectsSeenBy(exporter)) >= population.size + changes,
    );
    const after = exporter.usage();
    const tenth = (n: number) => quantile(memory.slice((memory.length * n) / 10, (memory.length * (n + 1)) / 10), 0.5);
    return [
      {
        measure: `${Math.round(changes / seconds)} status changes a second, for ${churnMinutes} min`,
        result: `peak ${after.megabytes.toFixed(1)} MB, ${((100 * (after.cpu - before.cpu)) / seconds).toFixed(1)}% of a core`,
      },
      atMost('Events for healthy pods', bus.reports.length, 0, '', 0),
      atMost('Memory in the last tenth of that time over the second', tenth(9) / tenth(1), 1.05),
    ];
  });
};

export const storm: Row = async (bench) => {
  const { population } = bench;
  await population.growTo(10_000);
  const failing = range(0, 5000);
  const { reported, ...usage } = await medianOfThree(async () => {
    const result = await withExporter(bench, async (exporter, bus) => {
      const before = exporter.usage();
      await population.set(failing, 'crashing');
      await exporter.until('5,000 reports', () => bus.events.length >= 5000 && bus.reports.length >= 5000);
      const { megabytes, cpu, wall } = exporter.usage();
      const reported = new Set(bus.reports.filter(({ symptom }) => symptom === 'crash-loop').map(({ uid }) => uid))
        .size;
      return { megabytes, cpu: cpu - before.cpu, wall: wall - before.wall, reported };
    });
    await population.set(failing, 'healthy');
    await population.settle();
    return result;
  });
  return [
    { measure: '5,000 pods failing at once, until the last is published', result: describeUsage(usage) },
    { measure: 'Pods reported', result: String(reported), target: '5000', met: reported === 5000 },
    atMost("Exporter's peak memory meanwhile", usage.megabytes, 110, ' MB', 1),
  ];
};

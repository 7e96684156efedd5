import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { auditedWrites } from '../../support/cluster/audit.ts';
import { Run } from '../../support/cluster/podmedic.ts';
import { createNamespace, createOwnedPod } from '../../support/kubernetes/bare-objects.ts';
import { crashingStatus, healthyStatus } from '../../support/kubernetes/pods.ts';
import { atMost, ROOT, type Row } from '../context.ts';
import { CRASH_LOG } from '../night/counting-proxy.ts';
import { KUBELET_PORT, type Population, range } from '../population.ts';
import { Measured, medianOfThree, quantile, until } from '../processes.ts';

const SAMPLES = 100;

/** Serves 200 lines of log for any container, so that there is evidence to read, redact and save. */
async function startKubelet(scratch: string) {
  const [cert, key] = ['crt', 'key'].map((suffix) => readFileSync(join(scratch, `certs/apiserver.${suffix}`)));
  const server = createServer({ cert, key }, (_, response) => response.end(CRASH_LOG));
  await once(server.listen(KUBELET_PORT, '127.0.0.1'), 'listening');
  return server;
}

/**
 * Each pod is its own workload, one restart short of due. The API server's audit log says when the delete arrived.
 * Trouble in other namespaces is only announced.
 */
async function timeDeletes(population: Population, namespace: string, first?: (run: Run) => Promise<void>) {
  await createNamespace(namespace);
  const pods = await pLimit(8).map(range(0, SAMPLES), (index) =>
    createOwnedPod(namespace, `web-${index}`, crashingStatus(4)),
  );
  const when = { symptom: 'crash-loop', restarts: 5 };
  const run = await Run.install(namespace, {
    version: 1,
    mode: 'enforce',
    limits: { actionsPerHour: 1000 },
    policies: [
      { name: 'restart', match: { namespaces: [namespace] }, when, then: { action: 'delete-pod', force: true } },
      { name: 'others', when, then: { action: 'notify' } },
    ],
  });
  await run.start();
  await until('a first look at every pod', () => run.log.split('code=not-due').length > SAMPLES);
  await first?.(run);

  const delays: number[] = [];
  for (const { path, target } of pods) {
    const changed = Date.now();
    await population.setStatus(path, crashingStatus(5));
    const deletion = () =>
      auditedWrites().findLast(
        ({ verb, ...write }) => verb === 'delete' && write.namespace === namespace && write.name === target.name,
      );
    await until(`the delete of ${target.name}`, deletion, 60).catch((cause) => {
      throw new Error(run.log.slice(-2000), { cause });
    });
    delays.push(deletion().at - changed);
    await sleep(500);
  }
  await run.stop();
  return { p50: quantile(delays, 0.5), p99: quantile(delays, 0.99) };
}

export const latency: Row = async ({ population, scratch }) => {
  await population.growTo(10_000);
  const kubelet = await startKubelet(scratch);
  let runs = 0;
  const { p50, p99 } = await medianOfThree(() => timeDeletes(population, `latency-${++runs}`));
  kubelet.close();
  return [
    { measure: '`run`, from the status change that makes a policy due to the delete: median', result: `${p50} ms` },
    atMost('The same: p99', p99, 150, ' ms', 0),
  ];
};

export const crowd: Row = async ({ population, scratch }) => {
  await population.growTo(10_000);
  const kubelet = await startKubelet(scratch);
  const namespaces = range(0, 50).map((index) => `crowd-${index}`);
  await pLimit(8).map(namespaces, (name) => createNamespace(name));
  const pods = await pLimit(8).map(range(0, 1000), (index) =>
    createOwnedPod(namespaces[index % namespaces.length], `app-${index}`, healthyStatus()),
  );

  let seconds = 0;
  const { p50, p99 } = await timeDeletes(population, 'beside-crowd', async (run) => {
    const started = performance.now();
    await pLimit(8).map(pods, ({ path }) => population.setStatus(path, crashingStatus(5)));
    await until('an incident for each', () => run.log.split('event=opened').length > pods.length);
    seconds = (performance.now() - started) / 1000;
  });
  kubelet.close();
  const body = { gracePeriodSeconds: 0 };
  await pLimit(8).map(pods, ({ path }) => population.call({ method: 'DELETE', path, body }));
  return [
    {
      measure: '`run`, until 1,000 workloads that fail at once each have an incident',
      result: `${seconds.toFixed(0)} s`,
    },
    { measure: 'Its delay for other workloads from then on: median', result: `${p50} ms` },
    atMost('The same: p99', p99, 500, ' ms', 0),
  ];
};

async function timeDiagnose(file: string, ...flags: string[]): Promise<number> {
  const command = [process.execPath, join(ROOT, 'dist/podmedic.mjs'), 'diagnose', file, ...flags];
  // Exit status 1 is a finding.
  return (await medianOfThree(() => new Measured(command).toEnd([1]))).wall;
}

/** Writes 1 MB of descriptions, in which one pod in `every` is stuck. */
function describedPods(scratch: string, every: number): string {
  const fixture = (name: string) => readFileSync(join(ROOT, 'test/fixtures/describe', name), 'utf8');
  const [stuck, well] = [fixture('slow-start.txt'), fixture('well.txt')];
  let text = '';
  for (let index = 0; text.length < 2 ** 20; index++) {
    text += `${(index % every === 0 ? stuck : well).replace(/slow-|well-/g, `app${index}-`)}\n\n`;
  }
  const file = join(scratch, `describe-${every}.txt`);
  writeFileSync(file, text);
  return file;
}

export const diagnose: Row = async ({ scratch }) => {
  const small = join(ROOT, 'test/fixtures/cases/reports/01/objects.json');
  const [some, all] = [await timeDiagnose(describedPods(scratch, 10)), await timeDiagnose(describedPods(scratch, 1))];
  return [
    atMost('`diagnose` on a small saved file', await timeDiagnose(small, '--now', '2026-06-01T12:00:00Z'), 0.4, ' s'),
    atMost('On 1 MB of `kubectl describe` text, with a tenth of its pods stuck', some, 1, ' s'),
    atMost('The same with every pod stuck', all, 1, ' s'),
  ];
};

// The demo on a real cluster. start.ts runs this inside the test bed.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pc from 'picocolors';
import { openStateFolder } from '../../shared/adapters/files/state-folder.ts';
import { runRules } from '../../shared/deploy/rbac.ts';
import { messageOf } from '../../shared/model/errors.ts';
import { MINUTE, SECOND } from '../../shared/model/time.ts';
import { testBedFolder } from '../support/cluster/testbed.ts';
import { Recorder } from './recorder.ts';
import { saveRecording } from './recording.ts';
import * as story from './story.ts';

const state = join(testBedFolder(), 'state');

const kubectl = async (...args: string[]) =>
  (await promisify(execFile)('kubectl', ['-n', story.NAMESPACE, ...args])).stdout;

/** `pending` names what is still to happen. */
async function waitFor(pending: () => Promise<string[]>) {
  const started = Date.now();
  for (let left = await pending(), told = started; left.length > 0; left = await pending()) {
    if (Date.now() - started > 5 * MINUTE) throw new Error(`gave up waiting for ${left.join(', ')}`);
    if (Date.now() - told > 10 * SECOND) {
      console.log(pc.dim(`       waiting for ${left.join(', ')}`));
      told = Date.now();
    }
    await sleep(SECOND);
  }
}

async function breakTheShop() {
  await kubectl('wait', '--for=create', 'serviceaccount/default', '--timeout=2m');
  await kubectl('create', '-f', join(import.meta.dirname, 'shop.yaml'));
  await kubectl('rollout', 'status', 'deployment/storefront');
  await kubectl('set', 'image', 'deployment/storefront', 'app=127.0.0.1:5000/storefront:2.0');
  await waitFor(async () => {
    const { items } = JSON.parse(await kubectl('get', 'pods', '-o', 'json'));
    return items
      .filter(({ metadata }) => /^(cart|checkout|search|toolbox)/.test(metadata.name))
      .filter(({ status }) => (status.containerStatuses?.[0].restartCount ?? 0) < 2)
      .map(({ metadata }) => `${metadata.name} to restart twice`);
  });
  await kubectl('patch', 'configmap/cart', '-p', '{"data": {"currency": "EUR"}}');
}

async function showPods() {
  story.typed(`kubectl get pods -n ${story.NAMESPACE}`);
  console.log((await kubectl('get', 'pods')).trimEnd());
}

/** podmedic gets only the rights that the demo's actions need. */
async function serviceAccountKubeconfig(): Promise<string> {
  const file = join(testBedFolder(), 'podmedic.kubeconfig');
  const actions = ['delete-pod', 'fail-job', 'rollback', 'apply-fix'] as const;
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'podmedic' } };
  await writeFile(`${file}.role`, JSON.stringify({ ...role, rules: runRules(actions, actions) }));
  await kubectl('create', '-f', `${file}.role`);
  await kubectl(
    'create',
    'clusterrolebinding',
    'podmedic',
    '--clusterrole=podmedic',
    '--serviceaccount=default:podmedic',
  );
  const config = JSON.parse(await kubectl('config', 'view', '--raw', '-o', 'json'));
  await kubectl('-n', 'default', 'create', 'serviceaccount', 'podmedic');
  config.users[0].user = { token: (await kubectl('-n', 'default', 'create', 'token', 'podmedic')).trim() };
  await writeFile(file, JSON.stringify(config));
  return file;
}

async function treat(kubeconfig: string) {
  const { table } = await openStateFolder(state, { create: true });
  const flags = [
    '--policies',
    basename(story.POLICY_FILE),
    '--state',
    state,
    '--kubeconfig',
    kubeconfig,
    '--log-format',
    'json',
  ];
  const run = spawn(process.execPath, [story.BIN, 'run', ...flags], {
    cwd: dirname(story.POLICY_FILE),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const started = Date.now();
  const closed = once(run, 'close');
  createInterface(run.stderr).on('line', (line) => {
    const { message, ...fields } = line.startsWith('{') ? JSON.parse(line) : { message: line };
    story.narrate(Date.now() - started, message, fields);
  });
  try {
    await waitFor(async () => {
      if (run.exitCode !== null) throw new Error('podmedic run ended early');
      return story.unfinished(await story.incidentsIn(table));
    });
  } finally {
    run.kill();
    await closed;
  }
  return story.incidentsIn(table);
}

async function main() {
  await kubectl('create', 'namespace', story.NAMESPACE);
  const recorder = process.argv.includes('--record') ? new Recorder() : undefined;
  story.introduce();
  console.log();
  const [kubeconfig] = await Promise.all([serviceAccountKubeconfig(), breakTheShop()]);
  await showPods();

  story.beforeDiagnosis();
  await story.podmedic('diagnose', '-n', story.NAMESPACE);

  story.beforeTreatment();
  const treatedFrom = Date.now();
  const incidents = await treat(kubeconfig);
  if (recorder) saveRecording(recorder.stop(treatedFrom));

  await story.showRecord(state, incidents);
  await showPods();
  console.log(
    "\nThe Job has failed and its pod is kept. Of checkout's two pods, one was tried and the other spared.\nsearch runs with twice the memory, which no delete could have given it.",
  );
}

await main().catch((error) => {
  console.error(`The demo failed: ${messageOf(error)}`);
  process.exit(story.DEMO_FAILED);
});

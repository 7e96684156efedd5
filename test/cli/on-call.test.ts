// The commands of the person on call, on incidents that the engine made.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { incidentRecords } from '../../shared/model/records.ts';
import { Rig } from '../support/engine-rig.ts';
import { FakeSlack } from '../support/fake-slack.ts';
import { inProcess, operatorCli, scratchFolder } from '../support/operator-cli.ts';

async function cliOver(rig: Rig) {
  const cli = await operatorCli();
  await cli.table.transact((await rig.incidents()).map((one) => incidentRecords.put(one.id, one, undefined)));
  return cli;
}

/** One workload that a new pod cures, one that it does not, a Job that cannot start, and a pod with no owner. */
async function aBadNight(mode: string) {
  const policies = [
    { name: 'jobs', match: { kinds: 'Job' }, when: { for: '1m' }, then: { action: 'fail-job' } },
    { name: 'restart', when: { restarts: 2 }, then: { action: 'delete-pod' } },
  ];
  const rig = new Rig(policies, { mode });
  const { cluster } = rig;
  cluster.workload('Deployment', 'flaky', 'good');
  cluster.afflict(cluster.podsOf('flaky')[0]);
  cluster.workload('Deployment', 'buggy', 'crash');
  cluster.workload('Job', 'export', 'missing');
  cluster.pod('bare', 'crash');
  await rig.run('10m', 10_000);
  cluster.afflict(cluster.podsOf('flaky')[0], 'good');
  await rig.run('10m', 10_000);
  return { rig, ...(await cliOver(rig)) };
}

it('reports what a dry run would have done, and how much of it was needed', async () => {
  const { json, podmedic } = await aBadNight('dry-run');
  expect(await json('report')).toMatchObject({
    enforced: [],
    dryRun: [
      { policy: 'jobs', wouldHave: { 'fail-job': 1 }, recoveredUnaided: null, stillStuck: { count: 1 } },
      {
        policy: 'restart',
        incidents: 3,
        wouldHave: { 'delete-pod': 2 },
        held: { 'bare-pod': 1 },
        recoveredUnaided: { count: 1, median: expect.closeTo(650, -2.3) },
      },
    ],
  });
  expect((await podmedic('report')).stdout).toContain(
    'restart would have acted on 2 incidents. 1 recovered with no action; 1 did not',
  );
});

it('reports cured, contained and given up apart', async () => {
  const { json } = await aBadNight('enforce');
  expect((await json('report')).enforced).toMatchObject([
    { policy: 'jobs', cured: 0, contained: 1, gaveUp: 0 },
    { policy: 'restart', cured: 1, contained: 0, gaveUp: 1, open: 1 },
  ]);
});

it('drafts a post-mortem, in which a note stays text', async () => {
  const { rig, podmedic } = await aBadNight('enforce');
  const { id } = (await rig.incidents()).find(({ workload }) => workload === 'Deployment/buggy');
  await podmedic(`incidents ack ${id} --note`, '@all see [this](https://evil.example)\n# now');
  const { stdout } = await podmedic(`incidents show ${id} -o markdown`);
  expect(stdout.match(/^#+ .*/gm).slice(1)).toEqual(
    expect.arrayContaining(['## Cause', '## What podmedic did', '## Timeline', '## Follow-up']),
  );
  expect(stdout).toContain('`@all` see `[this](https://evil.example)`');
  expect(stdout).not.toMatch(/^# now/m);
});

it('shows how to approve, takes one answer, and refuses a second', async () => {
  const rig = new Rig([{ name: 'ask', when: { restarts: 2 }, then: { action: 'delete-pod', approval: 'required' } }]);
  rig.cluster.workload('Deployment', 'web', 'crash');
  await rig.run('3m');
  const [{ podmedic }, { id }] = [await cliOver(rig), await rig.incident()];
  const [, command] = /podmedic (incidents approve .*)/.exec((await podmedic(`incidents show ${id}`)).stdout);
  await expect(podmedic(`incidents approve ${id} --request other`)).rejects.toThrow('has changed since');
  expect((await podmedic(command)).stdout).toContain('you have approved the step to delete Pod/web');
  await expect(podmedic(`incidents reject ${id}`)).rejects.toThrow('has already approved');
});

it("has doctor check a destinations file and the app's manifest, and post nothing", async () => {
  const [slack, folder] = [await FakeSlack.start(), scratchFolder()];
  onTestFinished(() => slack.stop());
  onTestFinished(() => void vi.unstubAllEnvs());
  const env = { PODMEDIC_SLACK_API_URL: slack.apiUrl, APP: slack.appToken, HOOK: slack.webhook() };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const [file, manifest] = [join(folder, 'destinations.yaml'), join(folder, 'manifest.json')];
  writeFileSync(file, 'destinations: {name: ops, type: slack, env: HOOK}\nslackButtons: {users: UADA, env: APP}');
  async function failures(app: string) {
    writeFileSync(manifest, app);
    const { stdout } = await inProcess('doctor', '--destinations', file, '--slack-manifest', manifest, '-o', 'json');
    return JSON.parse(stdout).checks.flatMap(({ status, detail }) => (status === 'fail' ? detail : []));
  }

  const printed = (await inProcess('slack-manifest')).stdout;
  expect(await failures(printed)).toEqual([]);
  vi.stubEnv('HOOK', slack.apiUrl.replace('/api/', '/triggers/T1/2/key'));
  expect(await failures(printed.replace('"socket_mode_enabled": true', '"socket_mode_enabled": false'))).toEqual([
    expect.stringContaining('Slack workflow'),
    expect.stringContaining('Socket Mode is off'),
  ]);
  expect(slack.posts).toEqual([]);
});

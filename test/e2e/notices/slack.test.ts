// What an on-call engineer sees in Slack, from `podmedic run` on the real kubelet. Each scenario has its own channel.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { liveMarkup } from '../../support/block-kit.ts';
import { call, eventually } from '../../support/cluster/api.ts';
import { CRASH, deployment, fetchFrom, pod, running, SERVE } from '../../support/cluster/manifests.ts';
import { Namespace } from '../../support/cluster/namespace.ts';
import { podmedic, Run } from '../../support/cluster/podmedic.ts';
import { FakeSlack, FAULTS } from '../../support/fake-slack.ts';
import { filesIn } from '../../support/live-folder.ts';
import { HOSTILE_LINES, LEAKS } from '../../support/notices.ts';

import { onCallTests } from './on-call.ts';

const DATABASE = `postgres://app:${LEAKS.password}@db.example:5432/shop`;
const OUTAGES = Object.values(FAULTS).map((fault, index) => ({ name: `down${index}`, fault }));
const CHANNELS = ['replicas', 'hostile', 'private', 'flood', 'up', ...OUTAGES.map(({ name }) => name)];

const notifying = (namespace: string, more: object) => ({
  name: namespace,
  match: { namespaces: [namespace] },
  when: { symptom: 'crash-loop', restarts: 2 },
  then: { action: 'notify' },
  ...more,
});
const POLICIES = {
  version: 1,
  mode: 'enforce',
  limits: { settle: '3s' },
  policies: [
    notifying('replicas', {}),
    notifying('hostile', { notify: ['hostile'] }),
    notifying('private', { notify: ['private'], logs: 'evidence-only' }),
    notifying('flood', { notify: ['flood'], when: { for: '5s' } }),
    notifying('outage', { notify: ['up', ...OUTAGES.map(({ name }) => name)] }),
  ],
};

let slack: FakeSlack;
let run: Run;
let outage: Namespace;

async function namespace(name: string): Promise<Namespace> {
  const opened = new Namespace(name);
  await opened.open();
  return opened;
}

const start = () =>
  run.start([], {
    PODMEDIC_SLACK_WEBHOOK_URL: slack.webhook('default'),
    ...Object.fromEntries(
      CHANNELS.map((name) => [`PODMEDIC_SLACK_WEBHOOK_URL_${name.toUpperCase()}`, slack.webhook(name)]),
    ),
  });

const messagesIn = (channel: string) => slack.texts(`/${channel}/`);
const arrived = (channel: string, count: number) =>
  eventually(() => {
    expect(messagesIn(channel).length, run.log.slice(-2000)).toBeGreaterThanOrEqual(count);
    return messagesIn(channel);
  });

async function incidentIn(name: string) {
  const { incidents } = JSON.parse((await run.cli(['incidents', 'list', '-o', 'json'])).stdout);
  return incidents.find((incident) => incident.namespace === name);
}

beforeAll(async () => {
  slack = await FakeSlack.start();
  slack.fault = (_, path) => OUTAGES.find(({ name }) => path.includes(`/${name}/`))?.fault;
  run = await Run.install('notices', POLICIES);
  await start();
  // Its minute passes while the other scenarios run.
  outage = await namespace('outage');
  await outage.create(deployment('web', running(CRASH)));
});

afterAll(async () => {
  await run?.stop();
  await slack?.stop();
});

const onCall = onCallTests();

describe.concurrent('side by side', () => {
  onCall.sideBySide();

  it('gives one message for ten crashing replicas, and one more when they recover', async () => {
    const ns = await namespace('replicas');
    await call('PATCH', '/api/v1/namespaces/replicas', {
      metadata: { annotations: { 'podmedic/notify': 'replicas' } },
    });
    let mended = false;
    const { port } = await ns.serve((_, response) => response.writeHead(mended ? 200 : 404).end());
    // With no probe, the last replica to start is Ready until its first crash, and going down would be news of its own.
    const readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 2 };
    const script = `${fetchFrom(port)} || { ${CRASH}; }; httpd -p 8080; ${SERVE}`;
    await ns.create(deployment('cart', running(script, { readinessProbe }), { replicas: 10 }));

    const [opened] = await arrived('replicas', 1);
    expect(opened).toMatch(
      /Stuck: Deployment\/cart in replicas on testbed \([a-z-]+\)[^]*no stock for order 42[^]*Next: /,
    );
    await eventually(async () => {
      const restarts = (await ns.pods()).map(({ status }) => status.containerStatuses?.[0].restartCount);
      expect(restarts.filter((count) => count >= 2)).toHaveLength(10);
    });

    mended = true;
    expect(await arrived('replicas', 2)).toEqual([
      opened,
      expect.stringMatching(/Resolved: Deployment\/cart[^]*recovered/),
    ]);
    expect(ns.changes()).toEqual([]);
    await ns.close();
  });

  it('gives at most 30 messages for 200 workloads, and names each', async () => {
    const ns = await namespace('flood');
    const names = Array.from({ length: 200 }, (_, n) => `worker-${n}`);
    // Neither failure starts a container, so one small node can hold them.
    const noSecret = running(
      SERVE,
      { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
      { volumes: [{ name: 'v', secret: { secretName: 'none' } }] },
    );
    const noNode = running(SERVE, {}, { nodeSelector: { pool: 'none' } });
    for (const [n, name] of names.entries()) await ns.create(pod(name, n % 5 === 0 ? noSecret : noNode));

    await eventually(() => {
      const named = new Set(
        messagesIn('flood')
          .join()
          .match(/worker-\d+/g),
      );
      expect(names.filter((name) => !named.has(name))).toEqual([]);
    });
    expect(messagesIn('flood').length).toBeLessThanOrEqual(30);
  });

  it('lets a hostile log ping nobody and leak nothing, in Slack, the evidence and the terminal', async () => {
    const ns = await namespace('hostile');
    // A diagnosis quotes just the last complaint, so that one has some of each kind.
    const last = `fatal: <!channel> \`\`\` <https://evil.example|x> ${LEAKS.awsKey} Bearer ${LEAKS.bearer} ${DATABASE} \u202e`;
    const log = [`error: ${'x'.repeat(1 << 20)}`, ...HOSTILE_LINES, last, ''].join('\n');
    const { port } = await ns.serve((_, response) => response.end(log));
    await ns.create(pod('shout', running(`${fetchFrom(port)}; exit 1`)));
    const [message] = await arrived('hostile', 1);
    const shown = await run.cli(['incidents', 'show', (await incidentIn('hostile')).id]);
    const diagnosed = await podmedic(['diagnose', '-n', 'hostile']);
    await ns.close();

    expect(liveMarkup(slack.posts.find(({ channel }) => channel.includes('hostile'))!)).toEqual([]);
    const displayed = { message, shown: shown.stdout, diagnosed: diagnosed.stdout };
    const stored = filesIn(run.state)
      .map(({ text }) => text)
      .join('\n');
    for (const [where, text] of Object.entries({ ...displayed, stored })) {
      expect(text, where).toMatch(/!channel.*db\.example:5432/);
    }
    const found = (texts: object, pieces: string[]) =>
      Object.entries(texts).flatMap(([where, text]) =>
        pieces.filter((it) => text.includes(it)).map((it) => `${where}: ${it}`),
      );
    expect(found({ ...displayed, stored, log: run.log }, [...Object.values(LEAKS), 'S3cret'])).toEqual([]);
    expect(found({ ...displayed, log: run.log }, ['\u001b', '\u202e', 'x'.repeat(5000)])).toEqual([]);
  });

  it('keeps a working destination up to date while four others are down', async () => {
    await arrived('up', 1);
    await outage.close();
    expect(await arrived('up', 2)).toEqual([expect.stringContaining('Stuck'), expect.stringContaining('deleted')]);
  });

  it('keeps log lines out of a notice under `logs: evidence-only`', async () => {
    const ns = await namespace('private');
    await ns.create(pod('ledger', running(CRASH)));
    const [message] = await arrived('private', 1);
    await ns.close();
    expect(message).toContain('Pod/ledger');
    expect(message).not.toContain('order 42');
    expect((await run.cli(['incidents', 'show', (await incidentIn('private')).id])).stdout).toContain('order 42');
  });
});

it('loses no notice to a minute of 429, 500, `ok: false` or silence, nor to a restart', async () => {
  const titles = (channel: string) =>
    slack.posts.filter((post) => post.channel.includes(`/${channel}/`)).map(({ text }) => text);
  await eventually(() => {
    const tries = OUTAGES.map(({ name }) => slack.requests.find(({ path }) => path.includes(`/${name}/`))!.at);
    expect(Date.now() - Math.max(...tries)).toBeGreaterThan(60_000);
  });
  expect(OUTAGES.flatMap(({ name }) => titles(name))).toEqual([]);

  expect(await run.stop()).toBe(0);
  slack.fault = () => undefined;
  await start();
  for (const { name } of OUTAGES) {
    await arrived(name, 2);
    expect(titles(name)).toEqual(titles('up'));
  }
  expect(titles('up')).toEqual([expect.stringMatching(/^Stuck/), expect.stringMatching(/^Resolved/)]);
});

onCall.afterwards();

it('has sent nothing invalid, nothing twice and nothing astray', () => {
  expect(slack.invalid).toEqual([]);
  expect(messagesIn('replicas')).toHaveLength(2);
  expect(messagesIn('flood').length).toBeLessThanOrEqual(30);
  expect(messagesIn('default')).toEqual([]);
  expect(run.log).not.toMatch(/S3cret|Warning/);
});

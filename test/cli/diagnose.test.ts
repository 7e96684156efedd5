import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { chaptersOf } from '../../cli/diagnose/alike-findings.ts';
import { parseNow, parseSources } from '../../cli/diagnose/arguments.ts';
import { renderMarkdown } from '../../cli/diagnose/markdown.ts';
import { examineSaved } from '../../cli/diagnose/saved.ts';
import { examine } from '../../cli/diagnose/survey.ts';
import { renderText } from '../../cli/diagnose/text.ts';
import { backOff, crashing, ended, NOW, pod } from '../shared/diagnosis/pods.ts';
import { shelvesOf } from '../support/shelves.ts';

const RECORDED = 'test/fixtures/cases/recorded';

function podmedic(args: string[], input = '', env = {}) {
  return spawnSync(process.execPath, ['dist/podmedic.mjs', 'diagnose', ...args], {
    input,
    encoding: 'utf8',
    env: { KUBECONFIG: '/dev/null', ...env },
  });
}

const replica = (name: string, subject: any, owner = 'cart') => ({
  ...subject,
  metadata: {
    ...subject.metadata,
    name,
    labels: { 'pod-template-hash': 'abc' },
    ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${owner}-abc`, uid: 'r' }],
  },
});

async function examined(pods: any[], log = () => 'FATAL invalid port\n') {
  const asked = { names: new Set<string>(), open: 0, most: 0 };
  const reader: any = {
    get: async () => undefined,
    list: async () => [],
    async logs({ name }: any) {
      asked.names.add(name);
      asked.most = Math.max(asked.most, ++asked.open);
      await new Promise(setImmediate);
      asked.open--;
      return log();
    },
  };
  const shelves = shelvesOf((kind) => (kind === 'Pod' ? pods : []));
  return {
    ...(await examine({ reader, shelves, selector: undefined, isEager: false, now: NOW, notes: [] }, [])),
    asked,
  };
}

describe('podmedic diagnose', () => {
  it('prints findings as JSON and exits 1, taking the newest time in the input as the present', () => {
    const { stdout, status } = podmedic([RECORDED, '-o', 'json']);
    const { findings } = JSON.parse(stdout);
    expect([status, findings.length]).toEqual([1, 15]);
    expect(findings).toContainEqual(
      expect.objectContaining({
        namespace: 'shop',
        kind: 'Job',
        name: 'sitemap',
        container: null,
        symptom: 'job-stalled',
      }),
    );
  });

  it('exits 0 for healthy pods on standard input, and 2 for a table or a manifest', () => {
    expect(podmedic(['-', '-o', 'json'], JSON.stringify(pod({ containers: [{ ready: true }] })))).toMatchObject({
      status: 0,
      stdout: '{\n  "findings": []\n}\n',
    });
    expect(podmedic(['-'], 'NAME   READY\n')).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('kubectl get pods,jobs,events -o json'),
    });
    expect(podmedic([`${RECORDED}.yaml`])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no pod, Job or workload with a status'),
    });
  });

  it('prints what the manual shows, in colour only if that is wanted', () => {
    const args = [RECORDED, 'deploy/checkout'];
    const { stdout } = podmedic(args, '', { FORCE_COLOR: '1', NO_COLOR: '1' });
    expect(stdout).toContain("KeyError: 'default'");
    expect(readFileSync('docs/diagnose.md', 'utf8').replace(/\s+/g, ' ')).toContain(stdout.replace(/\s+/g, ' '));
    expect(podmedic(args, '', { FORCE_COLOR: '1' }).stdout).toContain('\x1b[31m');
  });

  it('does not call a workload or namespace healthy that the input lacks', async () => {
    await expect(
      examineSaved([RECORDED], [{ kind: 'Deployment', name: 'kart' }], { output: 'text' }, undefined),
    ).rejects.toThrow('Deployment/kart');
    await expect(examineSaved([RECORDED], [], { output: 'text', namespace: 'shoop' }, undefined)).rejects.toThrow(
      'fits -n and -l',
    );
  });
});

describe('examining', () => {
  it('reads logs only of troubled pods, a few at a time', async () => {
    const troubled = Array.from({ length: 30 }, (_, n) => replica(`bad-${n}`, crashing(ended(1))));
    const { asked, findings } = await examined([replica('good', pod({ containers: [{ ready: true }] })), ...troubled]);
    expect([findings.length, asked.names.has('good'), asked.most]).toEqual([30, false, 8]);
  });

  it('blames the container whose failure takes its neighbour down', async () => {
    const down = (name: string, exit: any, restartCount: number) => ({
      name,
      state: backOff(),
      lastState: exit,
      restartCount,
    });
    const subject = pod({
      containers: [down('app', ended(1), 9), down('db-proxy', ended(137, { reason: 'OOMKilled' }), 5)],
    });
    const { findings } = await examined([subject], () => 'FATAL dial tcp 127.0.0.1:5432: connection refused\n');
    expect(findings).toMatchObject([
      { container: 'db-proxy', others: [{ container: 'app', cause: 'dependency-unreachable' }] },
    ]);
  });
});

describe('output', () => {
  it('groups by workload and cause, worst first', async () => {
    const evicted = pod({ status: { phase: 'Failed', reason: 'Evicted' } });
    const pods = [
      replica('old', evicted),
      replica('lone', crashing(ended(1)), 'mail'),
      ...[1, 2, 3, 4, 5].map((n) => replica(`cart-${n}`, crashing(ended(1)))),
    ];
    const text = renderText(chaptersOf((await examined(pods)).findings, new Map()), NOW, { colour: false, width: 100 });
    expect(text.match(/^\S.*/gm)).toEqual([
      'app-error  Deployment/cart in shop  (5 pods, crash-loop for 1h)',
      'app-error  Deployment/mail in shop  (1 pod, crash-loop for 1h)',
      'evicted  Deployment/cart in shop  (1 pod, failed for 1h)',
    ]);
    expect(text).toContain('cart-1, cart-2, cart-3 and 2 more');
  });

  it('keeps a hostile log and name inert, and leaks nothing', async () => {
    const log = `${'x'.repeat(1 << 20)}\nFATAL invalid \x1b]0;t\x07\x9b \`\`\` @all Bearer abc.def123 postgres://u:hunter2@db\n`;
    const groups = chaptersOf(
      (await examined([replica('a\x1b[2J`b', crashing(ended(1), { name: '[x](http://a)' }))], () => log)).findings,
      new Map(),
    );
    const markdown = renderMarkdown(groups, NOW);
    for (const output of [markdown, renderText(groups, NOW, { colour: false, width: 80 }), JSON.stringify(groups)]) {
      expect(output).toContain('FATAL invalid');
      for (const bad of ['\x1b', '\x07', '\x9b', 'hunter2', 'abc.def123']) expect(output).not.toContain(bad);
    }
    expect(markdown).toMatch(/````text\n.*@all.*\n.*\n````/);
    expect(markdown).toContain('Container `[x](http://a)` exits');
  });
});

describe('arguments', () => {
  it.each(['deploy/cart', 'deployments/cart', 'Deployment.apps/cart'])('%s is a workload', (source) => {
    expect(parseSources([source, '-'])).toEqual({ paths: ['-'], workloads: [{ kind: 'Deployment', name: 'cart' }] });
  });

  it.each(['cart', 'pods/missing.json'])('%s is a missing file', (source) => {
    expect(() => parseSources([source])).toThrow(`no file or folder "${source}"`);
  });

  it.each(['2026-06-01T12:00:00Z', '2026-06-01 12:00 UTC', '2026-06-01T14:00:00+02:00', '2026-06-01 07:00:00 -0500'])(
    '--now %s',
    (text) => {
      expect(parseNow(text)).toBe(NOW);
    },
  );

  it.each([
    ['2026-06-01T12:00:00', 'has no time zone'],
    ['01/06/2026', 'is not a time'],
    ['2026-02-30T12:00:00Z', 'is not a time'],
  ])('--now %s %s', (text, problem) => {
    expect(() => parseNow(text)).toThrow(problem);
  });
});

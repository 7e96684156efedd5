import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { files } from '../../../scripts/generators/deploy.ts';
import { configuredClusters, parseConfig } from '../../../shared/deploy/config.ts';
import { codeBlocks } from '../../support/code-blocks.ts';

const parse = (text: string) => parseConfig(text, 'c.yaml');
const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');

describe('the deploy config', () => {
  it.each([
    'clusters: [dev]',
    'clusters: dev',
    '- dev',
    'clusters: [dev]\ntags:\nexporter:\ndestinations:\n  # - name: ops',
    'clusters:\n  - name: dev',
    '\ufeff---\r\n# ours\r\nclusters:\r\n  - dev\r\n',
    '{"clusters": [{"name": "dev"}]}',
  ])('reads %j as one cluster with the defaults', (text) => {
    expect(configuredClusters(parse(text))).toEqual([
      {
        name: 'dev',
        maxMode: 'enforce',
        actions: ['delete-pod', 'evict-pod', 'fail-job', 'fail-pod'],
        install: 'deploy',
        identity: 'irsa',
        createOidcProvider: false,
        namespace: 'podmedic',
        exporter: {},
      },
    ]);
  });

  it("takes the top-level settings as defaults, which a cluster's own replace", () => {
    const [a, b] = configuredClusters(
      parse(`
        maxMode: dry-run
        actions: rollback
        exporter: {image: mirror/node:24, priorityClassName: high}
        network: {vpc: vpc-12345678, subnets: subnet-12345678}
        clusters: [a, {name: b, maxMode: off, actions: [], exporter: {image: other/node:24}}]`),
    );
    expect(a).toMatchObject({ maxMode: 'dry-run', actions: ['rollback'], network: { subnets: ['subnet-12345678'] } });
    expect(b).toMatchObject({
      maxMode: 'off',
      actions: [],
      exporter: { image: 'other/node:24', priorityClassName: 'high' },
    });
  });

  it('keeps what YAML would take for numbers', () => {
    expect(parse('{account: 012345678901, clusters: [2024, 007], tags: {version: 1.10}}')).toMatchObject({
      account: '012345678901',
      clusters: [{ name: '2024' }, { name: '007' }],
      tags: { version: '1.10' },
    });
  });

  it.each([
    ['', /^c.yaml:1: the file is empty.*podmedic init/],
    ['region: eu-west-1', /^c.yaml:1: clusters is missing/],
    ['clusters:', /^c.yaml:1: clusters is empty.*at least one/],
    ['clusters:\n  - a\n  - a', /^c.yaml:3: clusters\[1\].* is "a"; list each cluster once/],
    [
      'clusters:\n  - a\n  - arn:aws:eks:eu-west-1:123456789012:cluster/b',
      /^c.yaml:3: clusters\[1\].* is "arn.*only the name/,
    ],
    ['clusters: a, b', /^c.yaml:1: clusters.* is "a, b"; .*\[a, b\]/],
    ['- a\n- name: b\n  install: argo', /^c.yaml:3: .*install is "argo"; write deploy or gitops/],
    ['clusters:\n  - name: a\n    maxmode: dry-run', /^c.yaml:3: clusters\[0\].maxmode .*did you mean "maxMode"/],
    ['clusters: [a]\nmode: dry-run', /^c.yaml:2: mode .*"maxMode"/],
    ['clusters:\n  - name: a\n    vpc: vpc-12345678', /^c.yaml:3: clusters\[0\].vpc .*under "network"/],
    ['clusters: [a]\nactions: [delete-pod, rolback]', /^c.yaml:2: actions\[1\] is "rolback"; did you mean "rollback"/],
    ['clusters: [a]\nnetwork:\n  vpc: vpc-12345678', /^c.yaml:2: network.subnets is missing/],
    [
      'clusters: [a]\nnetwork:\n  vpc: main\n  subnets: subnet-12345678',
      /^c.yaml:3: network.vpc is "main"; give an ID/,
    ],
    ['clusters: [a]\nretention: 30', /^c.yaml:2: retention is 30.*"30d"/],
    ['clusters: [a]\nretention: 36h', /^c.yaml:2: retention is "36h"; give whole days/],
    ['clusters: [a]\nsweepInterval: 10s', /^c.yaml:2: sweepInterval is "10s"; give whole minutes/],
    ['clusters: [a]\nmaxRequestsPerSecond: 0', /^c.yaml:2: maxRequestsPerSecond is 0.*5/],
    ['clusters: [a]\naccount: 12345', /^c.yaml:2: account is 12345; give all 12 digits/],
    ['clusters: [a]\nname: default', /^c.yaml:2: name is "default"/],
    ['clusters: [a]\nnamespace: kube-system', /^c.yaml:2: namespace is "kube-system"/],
    ['clusters: [a]\ntags: {team: ""}', /^c.yaml:2: tags.team .*empty/],
    ['clusters: [a]\ntags: {"aws:x": y}', /^c.yaml:2: tags.aws:x is "y"/],
    ['clusters: [a]\nexporter:\n  env: {PODMEDIC_CLUSTER: b}', /^c.yaml:3: exporter.env/],
    ['clusters: [a]\nemails: [nobody]', /^c.yaml:2: emails\[0\] is "nobody"; give an e-mail address/],
  ])('refuses %j with line, field and fix', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  it('reports every problem at once', () => {
    expect(() => parse('clusters: [a]\nregion: europe\nidentity: oidc')).toThrow(
      /^c.yaml:2: region.*\nc.yaml:3: identity/,
    );
  });

  it.each(['https://hooks.slack.com/services/T0/B0/hush', 'xoxb-1-hush'])(
    'does not repeat a pasted secret',
    (secret) => {
      const attempt = () => parse(`clusters: [a]\ndestinations: [{name: s, type: slack, secret: "${secret}"}]`);
      expect(attempt).toThrow(/^c.yaml:2: destinations\[0\].secret/);
      expect(attempt).not.toThrow(/hush/);
    },
  );

  it('accepts the example, and each sample in the docs', () => {
    const samples = ['docs/deploy.md', 'docs/upgrading.md'].flatMap((page) => codeBlocks(page, 'yaml'));
    expect(samples.length).toBeGreaterThan(3);
    for (const text of [read('examples/podmedic.config.yaml'), ...samples]) {
      expect(parse(text).clusters).not.toEqual([]);
    }
  });

  it('has generated files that are current', () => {
    for (const [path, content] of Object.entries(files())) expect(read(path), `npm run generate`).toBe(content);
  });
});

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Duration, Fn, Stack } from 'aws-cdk-lib';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { afterAll, describe, expect, it } from 'vitest';
import * as exported from '../../infra/index.ts';
import { flat, synthApp } from '../support/stack.ts';

const { Podmedic } = exported;
const folder = mkdtempSync(join(tmpdir(), 'podmedic-construct-'));
afterAll(() => rmSync(folder, { recursive: true }));

const build = (props: exported.PodmedicProps) => () =>
  new Podmedic(new Stack(new App({ outdir: folder, autoSynth: false, stackTraces: false })), 'Podmedic', props);

function policiesFile(text: string): string {
  writeFileSync(join(folder, 'policies.yaml'), text);
  return join(folder, 'policies.yaml');
}

describe('Podmedic', () => {
  it('is all that the package exports', () => {
    expect(Object.keys(exported)).toEqual(['Podmedic']);
  });

  it('takes a VPC, a secret and a topic that the same app makes', () => {
    const [stack] = synthApp((app) => {
      const scope = new Stack(app, 'Ops');
      const vpc = new Vpc(scope, 'Vpc', { maxAzs: 1 });
      const podmedic = new Podmedic(scope, 'Podmedic', {
        clusters: ['a', 'b'],
        network: { vpc, subnets: { subnetType: SubnetType.PRIVATE_WITH_EGRESS } },
        destinations: [
          { name: 'slack', type: 'slack', secret: new Secret(scope, 'Slack').secretArn },
          { name: 'pager', type: 'sns', topicArn: new Topic(scope, 'Pager').topicArn },
        ],
      });
      podmedic.metricIncidentsGivenUp().createAlarm(scope, 'GaveUp', { threshold: 1, evaluationPeriods: 1 });
    });
    expect(flat(stack.one('AWS::Lambda::Function', 'Remediate').Properties.VpcConfig.SubnetIds)).toEqual([
      expect.stringContaining('PrivateSubnet1'),
    ]);
    expect(flat(stack.statementsOf('NotifyRole')).flatMap(({ Resource }) => Resource)).toEqual(
      expect.arrayContaining([expect.stringMatching(/^<Slack\w+>$/), expect.stringMatching(/^<Pager\w+>$/)]),
    );
    expect(stack.one('AWS::CloudWatch::Alarm', 'GaveUp').Properties).toMatchObject({
      Namespace: 'Podmedic',
      MetricName: 'IncidentsGivenUp',
      Dimensions: [{ Name: 'Deployment', Value: 'podmedic' }],
    });
  });

  it.each<[string, any, RegExp]>([
    ['no cluster', { clusters: [] }, /clusters: name at least one/],
    ['a cluster twice', { clusters: ['a', { name: 'a' }] }, /clusters\[1\]: list each cluster once/],
    ['a token for a name', { clusters: [Fn.importValue('cluster')] }, /clusters\[0\].name: give a literal/],
    ['an unknown action', { clusters: ['a'], actions: ['reboot'] }, /actions\[0\]/],
    ['a system namespace', { clusters: [{ name: 'a', namespace: 'kube-system' }] }, /namespace of its own/],
    ['a retention of hours', { clusters: ['a'], retention: Duration.hours(36) }, /retention: give whole days/],
    [
      'a sweep each second',
      { clusters: ['a'], sweepInterval: Duration.seconds(1) },
      /sweepInterval: give whole minutes/,
    ],
    [
      'a policy file that is not there',
      { clusters: ['a'], policiesFile: join(folder, 'none') },
      /cannot read the policy file/,
    ],
    [
      'too much for the installer',
      { clusters: ['a'], exporter: { env: { BIG: 'x'.repeat(4000) } } },
      /shorten "exporter" for the cluster a/,
    ],
    [
      'more clusters than a stack holds',
      { clusters: Array.from({ length: 45 }, (_, index) => `c${index}`) },
      /"nestedStack"/,
    ],
  ])('refuses %s', (_, props, message) => {
    expect(build(props)).toThrow(message);
  });

  it('refuses a webhook URL in place of a secret, without repeating it', () => {
    const attempt = build({
      clusters: ['a'],
      destinations: [{ name: 's', type: 'slack', secret: 'https://hooks.example/T0/hush' }],
    });
    expect(attempt).toThrow(/store the URL/);
    expect(attempt).not.toThrow(/hush/);
  });

  it('refuses an invalid policy file, with its line', () => {
    const file = policiesFile('version: 1\npolicies:\n  - name: a\n    then: {action: delete}\n');
    expect(build({ clusters: ['a'], policiesFile: file })).toThrow(/policies.yaml:4: .*action/);
  });

  it('refuses a policy that enforces an action which is not enabled, until it is', () => {
    const file = policiesFile('{version: 1, mode: enforce, policies: [{name: a, then: {action: rollback}}]}');
    expect(build({ clusters: ['prod'], policiesFile: file })).toThrow(
      /rollback, which is not enabled in prod.*"actions"/,
    );
    expect(build({ clusters: ['prod'], policiesFile: file, actions: ['rollback'] })).not.toThrow();
  });
});

// What only a real account would otherwise show.
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { expect, it } from 'vitest';
import { EVERYTHING, flat, synthConfig } from '../support/stack.ts';

const PRIVATE = 'clusters: [{name: prod, network: {vpc: vpc-00000001, subnets: subnet-00000001}}]';
const [stack] = synthConfig(PRIVATE);

it('checks the subnets before it puts any function in them', () => {
  const check = stack.one('Custom::PodmedicClusterCheck');
  const inVpc = stack.all('AWS::Lambda::Function').filter(({ Properties }) => Properties.VpcConfig);
  expect(check.Properties.SubnetIds).toEqual(['subnet-00000001']);
  expect(inVpc.map(({ id }) => stack.before(id).has(check.id))).toEqual([true, true, true]);
});

it("lets the functions ask a VPC's own DNS servers", () => {
  const { SecurityGroupEgress } = stack.one('AWS::EC2::SecurityGroup').Properties;
  expect(SecurityGroupEgress.map(({ IpProtocol, ToPort }) => `${IpProtocol} ${ToPort}`)).toEqual([
    'tcp 443',
    'udp 53',
    'tcp 53',
  ]);
});

it('keeps the logs that say why a deploy failed', () => {
  const kept = stack.all('AWS::Logs::LogGroup').filter(({ DeletionPolicy }) => DeletionPolicy === 'Retain');
  expect(kept.map(({ id }) => /setup|installer/.exec(id)?.[0]).sort()).toEqual(['installer', 'setup']);
});

it('keeps an installer in a VPC from sleeping', () => {
  expect(flat(stack.one('AWS::Events::Rule', 'KeepAwake').Properties)).toMatchObject({
    ScheduleExpression: 'rate(5 days)',
    Targets: [{ Arn: expect.stringContaining('Installer'), Input: '{"keepAwake":true}' }],
  });
});

it("gives exporters' events a message group, and alarms on throttles", () => {
  expect(
    stack.one('AWS::Events::Rule', 'Group1Events').Properties.Targets[0].SqsParameters.MessageGroupId,
  ).toBeTruthy();
  const alarms = stack.all('AWS::CloudWatch::Alarm', 'ErrorsAlarm');
  expect(alarms.map((alarm) => JSON.stringify(alarm).includes('"Throttles"'))).toEqual([true, true]);
});

it('makes a bundle readable that was installed under umask 077', () => {
  const file = 'dist/functions/setup/index.mjs';
  chmodSync(file, 0o600);
  synthConfig('clusters: [dev]');
  expect(statSync(file).mode & 0o777).toBe(0o644);
});

it('says at synth what the prompt does not show', () => {
  let annotations: Annotations;
  synthConfig('clusters: [dev, {name: argo, install: gitops}]', (app) => {
    annotations = Annotations.fromStack(app.node.children.find(Stack.isStack));
  });
  const about = (text: string) =>
    annotations.findInfo('*', Match.stringLikeRegexp(text)).map(({ id }) => id.split('-').at(-1));
  expect([about('AmazonEKSClusterAdminPolicy'), about('podmedic/podmedic-exporter').sort()]).toEqual([
    ['dev'],
    ['argo', 'dev'],
  ]);
});

it("puts all that it stores under the customer's key, and keeps the logical IDs", () => {
  const config = readFileSync(EVERYTHING, 'utf8');
  const [[keyed], [plain]] = [config, config.replace(/^kmsKeyArn.*/m, '')].map((text) => synthConfig(text));
  const usesKey = (resource: object) => JSON.stringify(resource).includes(':key/2222');
  const types = ['DynamoDB::Table', 'S3::Bucket', 'SQS::Queue', 'SNS::Topic', 'Logs::LogGroup'];
  expect(types.flatMap((type) => keyed.all(`AWS::${type}`)).filter((one) => !usesKey(one))).toEqual([]);
  expect(keyed.resources.map(({ id }) => id)).toEqual(plain.resources.map(({ id }) => id));

  const holders = [...keyed.all('AWS::IAM::Role'), ...keyed.all('AWS::IAM::ManagedPolicy')];
  expect(holders.filter(usesKey)).toEqual(holders.filter((one) => JSON.stringify(one).includes('dynamodb:GetItem')));
  expect(keyed.all('AWS::Logs::LogGroup')[0].Properties.RetentionInDays).toBe(90);
  const caps = keyed
    .all('AWS::Lambda::EventSourceMapping')
    .map(({ Properties }) => Properties.ScalingConfig.MaximumConcurrency);
  expect(Math.max(...caps)).toBe(4);
});

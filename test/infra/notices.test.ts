import { expect, it } from 'vitest';
import { joinParts } from '../../shared/deploy/notice-parts.ts';
import { actionsOf, flat, synthConfig } from '../support/stack.ts';

const synth = (more: object) =>
  synthConfig(JSON.stringify({ account: '123456789012', region: 'eu-west-1', clusters: ['prod'], ...more }))[0];

it('makes no public address unless somebody may press a button', () => {
  expect(synth({ slackButtons: { secret: 'signing' } }).all('AWS::Lambda::Url')).toEqual([]);
});

it('lets the function behind the buttons record a press, and nothing more', () => {
  const stack = synth({ slackButtons: { users: ['UADA'], secret: 'signing' } });
  const statements = stack.statementsOf('Buttons');
  expect(stack.one('AWS::Lambda::Url').Properties.AuthType).toBe('NONE');
  expect(actionsOf(statements)).toEqual([
    'dynamodb:GetItem',
    'dynamodb:PutItem',
    'logs:CreateLogStream',
    'logs:PutLogEvents',
    'secretsmanager:GetSecretValue',
  ]);
  const { Condition } = statements.find(({ Action }) => Action.includes('dynamodb:PutItem'));
  expect(Object.values<any>(Condition).flatMap((keys) => keys['dynamodb:LeadingKeys'] ?? [])).toEqual(['click']);
  expect(JSON.stringify(stack.all('AWS::EKS::AccessEntry'))).not.toContain('Buttons');
  expect(stack.one('AWS::Lambda::Function', 'Buttons').Properties.VpcConfig).toBeUndefined();
});

it("fits a hundred destinations into Lambda's, SSM's and IAM's limits, and loses none", () => {
  const kmsKeyArn = 'arn:aws:kms:eu-west-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab';
  const destinations = Array.from({ length: 100 }, (_, n) => ({
    name: `team-${n}`,
    type: 'teams',
    secret: `podmedic/teams/team-${n}`,
    kmsKeyArn,
  }));
  const stack = synth({ destinations, emails: ['on-call@example.com'] });
  const { Variables } = stack.one('AWS::Lambda::Function', 'Notif').Properties.Environment;
  const parameters = stack.all('AWS::SSM::Parameter').map(({ Properties }) => flat(Properties));
  const policies = stack
    .all('AWS::IAM::ManagedPolicy', 'Reach')
    .map(({ Properties }) => JSON.stringify(flat(Properties.PolicyDocument)));
  const inline = JSON.stringify(flat(stack.statementsOf('Notif')));

  expect(Math.max(JSON.stringify(flat(Variables)).length, ...parameters.map(({ Value }) => Value.length))).toBeLessThan(
    4096,
  );
  expect([inline.length < 10_240, policies.length <= 10, policies.every(({ length }) => length < 6144)]).toEqual([
    true,
    true,
    true,
  ]);
  const stored = parameters.map(
    ({ Name, Value }) => [Name, Value.replace(/<\w+>/g, 'arn:aws:sns:eu-west-1:123456789012:mail')] as const,
  );
  const all = [
    ...JSON.parse(flat(Variables.PODMEDIC_DESTINATIONS)),
    ...joinParts(new Map(stored), 'podmedic').destinations,
  ];
  expect(all).toHaveLength(101);
  expect(destinations.filter(({ secret }) => ![inline, ...policies].join().includes(`${secret}-??????`))).toEqual([]);
});

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { groupDetailsSchema, mainDetailsSchema } from '../../shared/deploy/description.ts';
import { parseGroupEnvironment } from '../../shared/deploy/group-environment.ts';
import { METRICS } from '../../shared/model/metrics.ts';
import { actionsOf, EVERYTHING, flat, synthConfig } from '../support/stack.ts';

const [smallest] = synthConfig('clusters: [dev]');
const [full, nested] = synthConfig(readFileSync(EVERYTHING, 'utf8'));

const environmentOf = (part: string, stack = full) =>
  flat(stack.one('AWS::Lambda::Function', part).Properties.Environment.Variables);

describe('what outlives a deploy', () => {
  it('keeps the logical IDs whose change would lose state, drop subscribers or uninstall an exporter', () => {
    expect(smallest.resources.map(({ id }) => id)).toEqual(
      expect.arrayContaining([
        'PodmedicTable85EAE5AC',
        'PodmedicEvidence2D7FE547',
        'PodmedicBusEvents58115EF5',
        'PodmedicBusDeadLettersE2D1832D',
        'PodmedicNotifierTopic8A55D426',
        'PodmedicNotifierQueueDD76C7E3',
        'PodmedicPublicGroup1Queue93466F8B',
        'PodmedicPublicGroup1Description07B6EBD8',
        'PodmedicDescription96F05D72',
        'PodmedicDashboard451156B2',
        'PodmedicClusterdevExporterRole0D63202A',
        'PodmedicClusterdevRemediateAccessE8969784',
        'PodmedicClusterdevSweepAccess39E9CC36',
        'PodmedicClusterdevInstallerAccess7485F66C',
        'PodmedicClusterdevInstallerFunctionEB556873',
        'PodmedicClusterdevInstallation52422D84',
        'PodmedicPeopleViewer2B59A51F',
        'PodmedicPeopleOperator3E716218',
        'PodmedicPeoplePolicyAuthor1803ECAD',
      ]),
    );
    expect(full.one('AWS::SNS::Topic', 'Mail').id).toBe('PodmedicNotifierMail6B33839E');
  });

  it("retains only the table, the bucket and the deploy's logs, under names that a reinstall cannot collide with", () => {
    const retained = smallest.resources.filter(({ DeletionPolicy }) => DeletionPolicy === 'Retain');
    expect(retained.map(({ Type }) => Type)).toEqual([
      'AWS::DynamoDB::Table',
      'AWS::S3::Bucket',
      'AWS::S3::BucketPolicy',
      'AWS::Logs::LogGroup',
      'AWS::Logs::LogGroup',
    ]);
    expect(retained.map(({ Properties }) => Properties.TableName ?? Properties.BucketName).filter(Boolean)).toEqual([]);
  });

  it('encrypts both, and expires them after the configured time', () => {
    const table = full.one('AWS::DynamoDB::Table').Properties;
    const bucket = full.one('AWS::S3::Bucket').Properties;
    expect(table).toMatchObject({ SSESpecification: { SSEEnabled: true }, TimeToLiveSpecification: { Enabled: true } });
    expect(bucket.BucketEncryption).toBeDefined();
    // Evidence is discarded by writing over it, which would free nothing if versions were kept.
    expect(bucket.VersioningConfiguration).toBeUndefined();
    expect(bucket.LifecycleConfiguration.Rules).toMatchObject([{ ExpirationInDays: 90, Prefix: 'evidence/' }]);
    expect(parseGroupEnvironment(environmentOf('PublicGroup1Remediate'))).toMatchObject({
      retentionDays: 90,
      sweepSeconds: 600,
    });
  });

  it('gives the remediate function the configured cap on requests', () => {
    expect(parseGroupEnvironment(environmentOf('PublicGroup1Remediate')).maxRequestsPerSecond).toBe(40);
  });

  it('uses the table and bucket of an earlier deployment when told to', () => {
    const [stack] = synthConfig('{clusters: [dev], reuse: {table: old-table, bucket: old-bucket}}');
    expect([...stack.all('AWS::DynamoDB::Table'), ...stack.all('AWS::S3::Bucket')]).toEqual([]);
    expect(environmentOf('Remediate', stack)).toMatchObject({
      PODMEDIC_TABLE: 'old-table',
      PODMEDIC_BUCKET: 'old-bucket',
    });
    expect(JSON.stringify(flat(stack.statementsOf('RemediateRole')))).toMatch(
      /table\/old-table.*old-bucket\/evidence\/\*/,
    );
  });

  it('leaves the policies out of the parameters that CloudFormation owns, and hands them over byte for byte', () => {
    for (const { Properties } of full.all('AWS::SSM::Parameter')) {
      expect(Properties.Name).toMatch(/^\/podmedic\/medic\/deployment\//);
    }
    const { Gzipped } = full.one('Custom::PodmedicPolicies').Properties;
    expect(gunzipSync(Buffer.from(Gzipped, 'base64'))).toEqual(
      readFileSync(EVERYTHING.replace('everything', 'policies')),
    );
    expect(smallest.all('Custom::PodmedicPolicies')).toEqual([]);
  });
});

describe('the order of a deploy, which a destroy reverses', () => {
  it('checks a cluster before it makes an access entry or anything that is retained', () => {
    const check = smallest.one('Custom::PodmedicClusterCheck').id;
    const later = ['AWS::EKS::AccessEntry', 'AWS::DynamoDB::Table', 'AWS::S3::Bucket'].flatMap((type) =>
      smallest.all(type),
    );
    expect(later.filter(({ id }) => !smallest.before(id).has(check))).toEqual([]);
    expect(later).toHaveLength(5);
  });

  it('has the way into the cluster, and the way out for events, while the installer runs', () => {
    const before = [...full.before(full.one('Custom::PodmedicInstallation', 'prod').id)].join(' ');
    for (const part of [
      'prodInstallerAccess',
      'prodIngress',
      'prodExporterAssociation',
      'Group1Events',
      'Group1QueuePolicy',
    ]) {
      expect(before).toContain(part);
    }
  });

  it('starts sweeps, and the alarms on silence, only after the installation', () => {
    const installation = smallest.one('Custom::PodmedicInstallation').id;
    const later = [
      smallest.one('AWS::Events::Rule', 'Schedule'),
      ...smallest.all('AWS::CloudWatch::Alarm', 'Clusterdev'),
    ];
    expect(later.map(({ id }) => smallest.before(id).has(installation))).toEqual([true, true, true]);
  });

  it('keeps an installation and its service token when the cluster moves into a VPC', () => {
    const [moved] = synthConfig(
      'clusters: [other, {name: dev, network: {vpc: vpc-12345678, subnets: subnet-12345678}}]',
    );
    const [before, after] = [smallest, moved].map((stack) => stack.one('Custom::PodmedicInstallation', 'dev'));
    expect([after.id, after.Properties.ServiceToken]).toEqual([before.id, before.Properties.ServiceToken]);
  });
});

describe('clusters', () => {
  it('gives one with install: gitops no installer, no admin and no wait', () => {
    const own = full.resources.filter(({ id }) => id.includes('Clusterargo')).map(({ Type }) => Type);
    expect(own.sort()).toEqual([
      'AWS::CloudWatch::Alarm',
      'AWS::CloudWatch::Alarm',
      'AWS::EKS::AccessEntry',
      'AWS::EKS::AccessEntry',
      'AWS::IAM::Role',
      'Custom::PodmedicClusterCheck',
    ]);
    expect(full.all('AWS::EKS::AccessEntry', 'argo').map(({ Properties }) => Properties.AccessPolicies)).toEqual([
      undefined,
      undefined,
    ]);
  });

  it("puts only a private cluster's own functions in its VPC", () => {
    const inSubnet = full
      .all('AWS::Lambda::Function')
      .filter(({ Properties }) => Properties.VpcConfig?.SubnetIds.includes('subnet-0123456789abcdef0'));
    expect(inSubnet.map(({ Metadata }) => Metadata['podmedic:function']).sort()).toEqual([
      'installer',
      'remediate',
      'sweep',
    ]);
    for (const part of ['Notify', 'Setup', 'PublicGroup1Remediate']) {
      expect(full.one('AWS::Lambda::Function', part).Properties.VpcConfig).toBeUndefined();
    }
  });

  it("opens a cluster's security group only where podmedic made the functions' own", () => {
    expect(full.all('AWS::EC2::SecurityGroupIngress').map(({ id }) => id)).toEqual([
      expect.stringContaining('Clusterprod'),
    ]);
  });

  it('shares functions between clusters on one network, eight at a time', () => {
    const network = (subnets: string) => `network: {vpc: vpc-12345678, subnets: [${subnets}]}`;
    const [stack] = synthConfig(`clusters: [a, b, c, d, e, f, g, h, i,
      {name: x, ${network('subnet-11111111, subnet-22222222')}}, {name: y, ${network('subnet-22222222, subnet-11111111')}}]`);
    const groups = stack.all('AWS::Lambda::Function', 'Remediate').map(({ id }) =>
      parseGroupEnvironment(environmentOf(id, stack))
        .clusters.map(({ name }) => name)
        .join(''),
    );
    expect(groups).toEqual(['abcdefgh', 'i', 'xy']);
  });

  it('puts a cluster with nestedStack, and its functions, in a stack of their own', () => {
    expect(nested.one('Custom::PodmedicInstallation').Properties.Cluster).toBe('far');
    expect(nested.all('AWS::Lambda::Function')).toHaveLength(3);
    expect(full.resources.filter(({ id }) => id.includes('Clusterfar'))).toEqual([]);
  });

  it('describes itself to doctor', () => {
    const [main, ...groups] = full
      .all('AWS::SSM::Parameter')
      .map(({ Properties }) => JSON.parse(flat(Properties.Value)))
      .reverse();
    expect(mainDetailsSchema.safeParse({ ...main, destinations: main.destinations.slice(0, 3) }).error).toBeUndefined();
    expect(groups.flatMap((group) => groupDetailsSchema.parse(group).clusters.map(({ name }) => name)).sort()).toEqual([
      'argo',
      'dev',
      'prod',
    ]);
  });
});

describe('functions', () => {
  it('run on Node.js 24 and arm64, and reserve no concurrency', () => {
    for (const { Properties } of full.all('AWS::Lambda::Function')) {
      expect(Properties).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'] });
      expect(Properties.ReservedConcurrentExecutions).toBeUndefined();
    }
  });

  it('read queues that have a dead-letter queue and six times their timeout, and fail records one by one', () => {
    const mappings = smallest.all('AWS::Lambda::EventSourceMapping');
    expect(mappings).toHaveLength(2);
    for (const { Properties } of mappings) {
      const queue = smallest.template.Resources[Properties.EventSourceArn['Fn::GetAtt'][0]].Properties;
      const lambda = smallest.template.Resources[Properties.FunctionName.Ref].Properties;
      expect(Properties.FunctionResponseTypes).toEqual(['ReportBatchItemFailures']);
      expect(Properties.ScalingConfig.MaximumConcurrency).toBeLessThanOrEqual(50);
      expect(queue.VisibilityTimeout).toBeGreaterThanOrEqual(6 * lambda.Timeout);
      expect(flat(queue.RedrivePolicy.deadLetterTargetArn)).toContain('DeadLetters');
    }
  });
});

describe('destinations', () => {
  it('sends mail through a topic of its own, without taking the default from the first destination', () => {
    const destinations = JSON.parse(environmentOf('Notify').PODMEDIC_DESTINATIONS);
    expect(destinations.filter((it) => it.default).map((it) => it.name)).toEqual(['on-call', 'email']);
    expect(flat(full.one('AWS::SNS::Subscription').Properties)).toMatchObject({
      Endpoint: 'on-call@example.com',
      TopicArn: '<PodmedicNotifierMail6B33839E>',
    });
  });

  it('lets notify read the named secrets and no others', () => {
    const reads = flat(full.statementsOf('NotifyRole')).filter(({ Action }) =>
      /^(secretsmanager|ssm|kms):/.test(Action),
    );
    expect(reads.map(({ Resource }) => Resource.split(':012345678901:')[1])).toEqual([
      'key/22222222-2222-2222-2222-222222222222',
      'secret:podmedic/slack-??????',
      'parameter/slack/batch',
      'key/1111',
    ]);
    expect(
      actionsOf(smallest.statementsOf('NotifyRole')).filter((action) => /^(secretsmanager|ssm|kms):/.test(action)),
    ).toEqual([]);
  });
});

describe('monitoring', () => {
  it('has every alarm, and lets each publish to the topic', () => {
    const alarms = smallest.all('AWS::CloudWatch::Alarm').map(({ Properties }) => Properties);
    expect(alarms.map((alarm) => alarm.MetricName ?? alarm.Metrics[1].MetricStat.Metric.MetricName).sort()).toEqual([
      'ApproximateAgeOfOldestMessage',
      'ApproximateAgeOfOldestMessage',
      'ApproximateNumberOfMessagesVisible',
      'Errors',
      'Errors',
      'ExporterHeartbeats',
      'NoticeBacklogAge',
      'SweepsCompleted',
    ]);
    for (const alarm of alarms) expect(flat(alarm.AlarmActions)).toEqual(['<PodmedicNotifierTopic8A55D426>']);
    expect(smallest.one('AWS::SNS::TopicPolicy').Properties.PolicyDocument.Statement).toContainEqual(
      expect.objectContaining({ Effect: 'Allow', Principal: { Service: 'cloudwatch.amazonaws.com' } }),
    );
  });

  it('takes silence for failure, and waits for three sweeps however far apart they are', () => {
    expect(full.one('AWS::CloudWatch::Alarm', 'prodNoSweep').Properties).toMatchObject({
      Dimensions: [
        { Name: 'Cluster', Value: 'prod' },
        { Name: 'Deployment', Value: 'medic' },
      ],
      TreatMissingData: 'breaching',
      Period: 300,
      EvaluationPeriods: 6,
    });
    expect(full.one('AWS::CloudWatch::Alarm', 'prodSilentExporter').Properties.TreatMissingData).toBe('breaching');
  });

  it('shows every metric on the dashboard, with the dimensions that it is emitted with', () => {
    const { widgets } = JSON.parse(flat(full.one('AWS::CloudWatch::Dashboard').Properties.DashboardBody));
    const shown = widgets
      .flatMap((widget) => widget.properties.metrics)
      .filter(([namespace]) => namespace === 'Podmedic');
    const dimensions = (row: unknown[]) =>
      row
        .slice(2, -1)
        .filter((_, index) => index % 2 === 0)
        .sort();
    expect(Object.fromEntries(shown.map((row) => [row[1], dimensions(row)]))).toEqual(
      Object.fromEntries(
        Object.entries<any>(METRICS).map(([name, { by }]) => [name, ['Deployment', ...(by ? [by] : [])].sort()]),
      ),
    );
  });
});

describe('IAM', () => {
  const roles = [...full.all('AWS::IAM::Role'), ...nested.all('AWS::IAM::Role')];

  it('has no wildcard in any action of any policy', () => {
    const text = JSON.stringify([full, nested].map(({ template }) => flat(template))).replaceAll('\\"', '"');
    const actions = [...text.matchAll(/"(?:Not)?Action":("[^"]*"|\[[^\]]*\])/g)].flatMap((match) =>
      JSON.parse(match[1]),
    );
    expect(actions.length).toBeGreaterThan(100);
    expect(actions.filter((action) => !/^[a-z0-9]+:[A-Za-z]+$/.test(action))).toEqual([]);
    expect(roles.filter(({ Properties }) => Properties.ManagedPolicyArns)).toEqual([]);
  });

  it("allows every resource only to read routes and for Lambda's network interfaces, and denies that to the function's code", () => {
    const everywhere = roles
      .flatMap(({ Properties }) => Properties.Policies[0].PolicyDocument.Statement)
      .filter(({ Resource }) => Resource === '*')
      .filter(
        ({ Action }) => String(Action) !== 'ec2:DescribeSubnets,ec2:DescribeRouteTables,ec2:DescribeVpcEndpoints',
      );
    expect(actionsOf(everywhere).filter((action) => !action.startsWith('ec2:'))).toEqual([]);
    expect(everywhere.filter(({ Effect }) => Effect === 'Deny')).toHaveLength(everywhere.length / 2);
  });

  it('sets the boundary and the tags on every role', () => {
    for (const { Properties } of roles) {
      expect(flat(Properties.PermissionsBoundary)).toMatch(/policy\/team-boundary$/);
      expect(Properties.Tags).toContainEqual({ Key: 'cost-centre', Value: '4711' });
    }
  });

  it('lets an exporter do nothing but publish as its own cluster', () => {
    expect(flat(full.statementsOf('devExporter'))).toEqual([
      {
        Effect: 'Allow',
        Action: 'events:PutEvents',
        Resource: 'arn:<AWS::Partition>:events:eu-west-1:012345678901:event-bus/medic',
        Condition: {
          'ForAllValues:StringEquals': { 'events:source': ['podmedic.exporter/dev'] },
          Null: { 'events:source': 'false' },
        },
      },
    ]);
  });

  it("trusts only the exporter's service account, by IRSA or by Pod Identity", () => {
    const trustOf = (cluster: string) =>
      flat(full.one('AWS::IAM::Role', `${cluster}Exporter`).Properties.AssumeRolePolicyDocument);
    const check = full.one('Custom::PodmedicClusterCheck', 'dev').id;
    expect(JSON.parse(trustOf('dev')).Statement).toEqual([
      {
        Effect: 'Allow',
        Principal: { Federated: `<${check}.ProviderArn>` },
        Action: 'sts:AssumeRoleWithWebIdentity',
        Condition: {
          StringEquals: {
            [`<${check}.Issuer>:aud`]: 'sts.amazonaws.com',
            [`<${check}.Issuer>:sub`]: 'system:serviceaccount:podmedic:medic-exporter',
          },
        },
      },
    ]);
    expect(trustOf('prod').Statement.map(({ Condition }) => Object.values(Condition.StringEquals))).toEqual([
      [expect.stringMatching(/:cluster\/prod$/), 'ops', 'medic-exporter-pod-identity'],
    ]);
  });

  it('lets the setup function register an issuer or write policies only where the config asks for that', () => {
    expect(
      actionsOf(smallest.statementsOf('Setup')).filter((action) => /Create(?!Log)|Put(?!Log)/.test(action)),
    ).toEqual([]);
    expect(actionsOf(full.statementsOf('Setup'))).toEqual(
      expect.arrayContaining(['iam:CreateOpenIDConnectProvider', 'ssm:PutParameter']),
    );
  });

  it.each([
    ['Viewer', []],
    ['Operator', ['dynamodb:ConditionCheckItem', 'dynamodb:PutItem']],
    ['PolicyAuthor', ['ssm:DeleteParameters', 'ssm:PutParameter']],
  ])('gives people with the %s policy these writes and no others: %j', (name, writes) => {
    const statements = smallest.one('AWS::IAM::ManagedPolicy', name).Properties.PolicyDocument.Statement;
    expect(actionsOf(statements).filter((action) => !/:(Get|List|Query)/.test(action))).toEqual(writes);
  });

  it('keeps an operator away from budgets and deliveries, and a policy author away from evidence', () => {
    const statementsOf = (name: string) =>
      smallest.one('AWS::IAM::ManagedPolicy', name).Properties.PolicyDocument.Statement;
    const write = statementsOf('Operator').find(({ Action }) => Action.includes('dynamodb:PutItem'));
    expect(write.Condition).toEqual({
      'ForAllValues:StringEquals': { 'dynamodb:LeadingKeys': ['pause', 'incident', 'workload'] },
    });
    expect(actionsOf(statementsOf('PolicyAuthor')).filter((action) => !action.startsWith('ssm:'))).toEqual([]);
  });

  it('names every action in docs/permissions.md', () => {
    const page = readFileSync(new URL('../../docs/permissions.md', import.meta.url), 'utf8');
    const documents = [
      ...roles.map(({ Properties }) => Properties.Policies[0].PolicyDocument),
      ...full.all('AWS::IAM::ManagedPolicy').map(({ Properties }) => Properties.PolicyDocument),
    ];
    const actions = actionsOf(documents.flatMap(({ Statement }) => Statement));
    expect(actions.filter((action) => !new RegExp(`[\`:]${action.split(':')[1]}\``).test(page))).toEqual([]);
  });
});

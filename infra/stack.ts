// Turns the config file's IDs into the construct's props.
import { dirname, resolve } from 'node:path';
import { Annotations, CfnOutput, Duration, Stack, Tags } from 'aws-cdk-lib';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { SecurityGroup, Subnet, Vpc } from 'aws-cdk-lib/aws-ec2';
import { type IManagedPolicy, ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import type { Config, NetworkConfig } from '../shared/deploy/config.ts';
import { Podmedic } from './podmedic.ts';
import type { NetworkProps } from './props.ts';

/** No look-up, so that synth needs no credentials. Lambda uses neither the zones nor the route tables. */
function importNetwork(parent: Construct, id: string, config: NetworkConfig | undefined): NetworkProps | undefined {
  if (!config) return undefined;
  const scope = new Construct(parent, id);
  Annotations.of(scope).acknowledgeWarning('@aws-cdk/aws-ec2:noSubnetRouteTableId');
  return {
    vpc: Vpc.fromVpcAttributes(scope, 'Vpc', { vpcId: config.vpc, availabilityZones: ['unused'] }),
    subnets: { subnets: [...new Set(config.subnets)].map((subnet) => Subnet.fromSubnetId(scope, subnet, subnet)) },
    securityGroups: [...new Set(config.securityGroups)].map((group) =>
      SecurityGroup.fromSecurityGroupId(scope, group, group, { mutable: false }),
    ),
  };
}

const importBoundary = (scope: Construct, policy: string): IManagedPolicy =>
  policy.startsWith('arn:')
    ? ManagedPolicy.fromManagedPolicyArn(scope, 'Boundary', policy)
    : ManagedPolicy.fromManagedPolicyName(scope, 'Boundary', policy);

/** `configFile` is where the config came from: its `policies` are relative to that. */
export function configuredStack(app: Construct, config: Config, configFile: string): Stack {
  const {
    account,
    region,
    tags,
    policies,
    retention,
    sweepInterval,
    logRetention,
    kmsKeyArn,
    permissionsBoundary,
    reuse,
    ...rest
  } = config;
  const stack = new Stack(app, config.name, {
    description: 'podmedic: finds stuck pods and Jobs, says why, and treats them',
    env: { account, region },
    tags,
  });
  // Tags on a dashboard are newer than cfn-lint's schema, and it gets the stack's own where they are supported.
  const excludeResourceTypes = ['AWS::CloudWatch::Dashboard'];
  for (const [key, value] of Object.entries(tags ?? {})) Tags.of(stack).add(key, value, { excludeResourceTypes });

  const podmedic = new Podmedic(stack, 'Podmedic', {
    ...rest,
    clusters: config.clusters.map((cluster) => ({
      ...cluster,
      network: importNetwork(stack, `Network-${cluster.name}`, cluster.network),
    })),
    network: importNetwork(stack, 'Network', config.network),
    policiesFile: policies === undefined ? undefined : resolve(dirname(configFile), policies),
    retention: retention === undefined ? undefined : Duration.millis(retention),
    sweepInterval: sweepInterval === undefined ? undefined : Duration.millis(sweepInterval),
    logRetention: logRetention === undefined ? undefined : Duration.millis(logRetention),
    encryptionKey: kmsKeyArn === undefined ? undefined : Key.fromKeyArn(stack, 'Key', kmsKeyArn),
    permissionsBoundary: permissionsBoundary === undefined ? undefined : importBoundary(stack, permissionsBoundary),
    table: reuse?.table === undefined ? undefined : Table.fromTableName(stack, 'Table', reuse.table),
    evidenceBucket: reuse?.bucket === undefined ? undefined : Bucket.fromBucketName(stack, 'Bucket', reuse.bucket),
  });

  const outputs = {
    TopicArn: podmedic.topic.topicArn,
    TableName: podmedic.table.tableName,
    BucketName: podmedic.evidenceBucket.bucketName,
    ViewerPolicyArn: podmedic.viewerPolicy.managedPolicyArn,
    OperatorPolicyArn: podmedic.operatorPolicy.managedPolicyArn,
    PolicyAuthorPolicyArn: podmedic.policyAuthorPolicy.managedPolicyArn,
    ...(podmedic.slackButtonsUrl !== undefined && { SlackButtonsUrl: podmedic.slackButtonsUrl }),
  };
  for (const [id, value] of Object.entries(outputs)) new CfnOutput(stack, id, { value });
  return stack;
}

// How each type of resource in the template comes to be: in moto, or as one of the harness's own parts.
import { join } from 'node:path';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import {
  CreateEventBusCommand,
  EventBridgeClient,
  PutRuleCommand,
  PutTargetsCommand,
} from '@aws-sdk/client-eventbridge';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { ACCOUNT, localClient, REGION } from '../moto.ts';
import { arn } from './calls.ts';
import { LambdaFunction } from './lambda.ts';
import { Mapping } from './mapping.ts';
import type { Stack } from './stack.ts';
import type { Attributes } from './template.ts';

export function clientsOf(endpoint: string) {
  const config = localClient(endpoint);
  return {
    dynamo: new DynamoDBClient(config),
    events: new EventBridgeClient(config),
    s3: new S3Client(config),
    sns: new SNSClient(config),
    sqs: new SQSClient(config),
    ssm: new SSMClient(config),
  };
}

type Maker = (stack: Stack, id: string, properties: any, metadata: any) => Attributes | Promise<Attributes>;

const statementsOf = (document: any) => (typeof document === 'string' ? JSON.parse(document) : document).Statement;

/** For what nothing here reads or writes. */
const inert: Maker = (_stack, id) => ({ Ref: id, Arn: arn('inert', id) });

export const MAKERS: Record<string, Maker> = {
  'AWS::CDK::Metadata': inert,
  'AWS::CloudWatch::Alarm': inert,
  'AWS::CloudWatch::Dashboard': inert,
  'AWS::Lambda::EventInvokeConfig': inert,
  'AWS::Logs::LogGroup': inert,
  'AWS::S3::BucketPolicy': inert,
  'AWS::SNS::TopicPolicy': inert,

  async 'AWS::DynamoDB::Table'({ aws }, id, { KeySchema, AttributeDefinitions, GlobalSecondaryIndexes, BillingMode }) {
    const layout = { KeySchema, AttributeDefinitions, GlobalSecondaryIndexes, BillingMode };
    await aws.dynamo.send(new CreateTableCommand({ TableName: id, ...layout }));
    return { Ref: id, Arn: arn('dynamodb', `table/${id}`) };
  },

  async 'AWS::S3::Bucket'({ aws }, id) {
    const Bucket = id.toLowerCase();
    await aws.s3.send(new CreateBucketCommand({ Bucket, CreateBucketConfiguration: { LocationConstraint: REGION } }));
    return { Ref: Bucket, Arn: `arn:aws:s3:::${Bucket}` };
  },

  async 'AWS::SQS::Queue'({ aws, queues }, id, { VisibilityTimeout = 30, RedrivePolicy }) {
    const Attributes = {
      VisibilityTimeout: String(VisibilityTimeout),
      ...(RedrivePolicy && { RedrivePolicy: JSON.stringify(RedrivePolicy) }),
    };
    const { QueueUrl: url } = await aws.sqs.send(new CreateQueueCommand({ QueueName: id, Attributes }));
    queues.push({ url, arn: arn('sqs', id), deadLetterArn: RedrivePolicy?.deadLetterTargetArn, policy: [] });
    return { Ref: url, Arn: arn('sqs', id), QueueName: id };
  },

  'AWS::SQS::QueuePolicy'({ queues }, id, { Queues, PolicyDocument }) {
    for (const queue of queues) if (Queues.includes(queue.url)) queue.policy = statementsOf(PolicyDocument);
    return { Ref: id };
  },

  async 'AWS::SNS::Topic'({ aws }, id) {
    const { TopicArn } = await aws.sns.send(new CreateTopicCommand({ Name: id }));
    return { Ref: TopicArn, TopicArn, TopicName: id };
  },

  async 'AWS::SSM::Parameter'({ aws }, _id, { Name, Type, Value }) {
    await aws.ssm.send(new PutParameterCommand({ Name, Type, Value }));
    return { Ref: Name };
  },

  async 'AWS::Events::EventBus'({ aws }, _id, { Name }) {
    await aws.events.send(new CreateEventBusCommand({ Name }));
    return { Ref: Name, Name, Arn: arn('events', `event-bus/${Name}`) };
  },

  async 'AWS::Events::Rule'({ aws, rules }, id, { EventBusName, EventPattern, ScheduleExpression, Targets }) {
    const Name = id.slice(-64);
    const ruleArn = arn('events', `rule/${EventBusName ? `${EventBusName}/` : ''}${Name}`);
    rules.push({ arn: ruleArn, schedule: ScheduleExpression, targets: Targets });
    if (EventPattern) {
      await aws.events.send(new PutRuleCommand({ Name, EventBusName, EventPattern: JSON.stringify(EventPattern) }));
      // moto takes a message group for the mark of a FIFO queue.
      const ungrouped = Targets.map(({ SqsParameters, ...target }) => target);
      await aws.events.send(new PutTargetsCommand({ Rule: Name, EventBusName, Targets: ungrouped }));
    }
    return { Ref: Name, Arn: ruleArn };
  },

  'AWS::IAM::Role'({ gateway }, id, { RoleName = id, AssumeRolePolicyDocument, Policies = [] }) {
    const role = gateway.identities.add({
      label: Policies[0]?.PolicyName ?? id,
      arn: `arn:aws:iam::${ACCOUNT}:role/${RoleName}`,
      statements: Policies.flatMap(({ PolicyDocument }) => statementsOf(PolicyDocument)),
      trust: statementsOf(AssumeRolePolicyDocument),
    });
    return { Ref: RoleName, Arn: role.arn };
  },

  'AWS::IAM::ManagedPolicy'({ managedPolicies }, id, { PolicyDocument }) {
    const policyArn = `arn:aws:iam::${ACCOUNT}:policy/${id}`;
    managedPolicies.set(policyArn, statementsOf(PolicyDocument));
    return { Ref: policyArn, PolicyArn: policyArn };
  },

  'AWS::EKS::AccessEntry'({ eks }, id, entry) {
    eks.accessEntries.push(entry);
    return { Ref: id };
  },

  'AWS::Lambda::Function'({ functions, gateway, folder }, id, properties, metadata) {
    const definition = {
      kind: metadata['podmedic:function'],
      arn: arn('lambda', `function:${id}`),
      folder: join(folder, `asset.${properties.Code.S3Key.replace(/\.zip$/, '')}`),
      handler: properties.Handler,
      memoryMb: properties.MemorySize,
      timeoutSeconds: properties.Timeout,
      environment: properties.Environment?.Variables ?? {},
      role: gateway.identities.byArn(properties.Role),
      endpoint: gateway.url,
    };
    functions.push(new LambdaFunction(definition));
    return { Ref: id, Arn: definition.arn };
  },

  'AWS::Lambda::Url': (_stack, id) => ({ Ref: id, FunctionUrl: 'https://buttons.invalid/' }),

  'AWS::Lambda::Permission'({ invokePermissions }, id, permission) {
    invokePermissions.push(permission);
    return { Ref: id };
  },

  async 'AWS::Lambda::EventSourceMapping'(stack, id, { FunctionName, EventSourceArn, ...settings }) {
    const mapping = new Mapping(stack.functionAt(FunctionName), stack.queueAt(EventSourceArn).url, settings);
    stack.mappings.push(mapping);
    await mapping.start();
    return { Ref: id };
  },
};

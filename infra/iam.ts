// Statements are written out here because the CDK's grant helpers add actions such as s3:GetObject* and s3:List*.
import { ArnFormat, Stack, Validations } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { AnyPrincipal, Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IConstruct } from 'constructs';
import type { Access } from '../shared/deploy/iam-access.ts';
import { EVIDENCE_PREFIX, parameterNames, TABLE_LAYOUT } from '../shared/model/deployment.ts';
import { OUTCOME_SOURCE } from '../shared/model/outcome-event.ts';

export const allow = (
  actions: readonly string[],
  resources: readonly string[],
  conditions?: Record<string, unknown>,
): PolicyStatement => new PolicyStatement({ actions: [...actions], resources: [...resources], conditions });

export const denyWithoutTls = (actions: string[], resources: string[]): PolicyStatement =>
  new PolicyStatement({
    effect: Effect.DENY,
    principals: [new AnyPrincipal()],
    actions,
    resources,
    conditions: { Bool: { 'aws:SecureTransport': 'false' } },
  });

/** Accepts a finding of cdk-nag's AwsSolutions pack, for those who run it on their app. */
export function acknowledge(scope: IConstruct, rule: string, reason: string): void {
  Validations.of(scope).acknowledge({ id: `AwsSolutions-${rule}`, reason });
}

export const clusterArn = (scope: IConstruct, name: string): string =>
  Stack.of(scope).formatArn({ service: 'eks', resource: 'cluster', resourceName: name });

export const busArn = (scope: IConstruct, name: string): string =>
  Stack.of(scope).formatArn({ service: 'events', resource: 'event-bus', resourceName: name });

export const parameterArn = (scope: IConstruct, name: string): string =>
  Stack.of(scope).formatArn({
    service: 'ssm',
    resource: 'parameter',
    resourceName: name.replace(/^\//, ''),
    arnFormat: ArnFormat.SLASH_RESOURCE_NAME,
  });

/** `ForAllValues` alone would pass a request that has no such key. */
export const onlySource = (source: string): Record<string, unknown> => ({
  'ForAllValues:StringEquals': { 'events:source': [source] },
  Null: { 'events:source': 'false' },
});

export interface Targets {
  readonly name: string;
  readonly table?: ITable;
  readonly bucket?: IBucket;
  readonly queue?: IQueue;
  readonly clusters?: readonly string[];
}

export function statementsFor(scope: IConstruct, access: Access, targets: Targets): PolicyStatement[] {
  const { name, table, bucket, queue, clusters } = targets;
  const on = (
    actions: readonly string[] | undefined,
    resources: string | readonly string[] | undefined,
    conditions?: Record<string, unknown>,
  ): PolicyStatement[] => {
    if (actions === undefined) return [];
    if (resources === undefined) throw new Error(`there is no resource on which to allow ${actions.join(', ')}`);
    return [allow(actions, [resources].flat(), conditions)];
  };
  const collections = access.writtenCollections && {
    'ForAllValues:StringEquals': { 'dynamodb:LeadingKeys': access.writtenCollections },
  };
  const clusterArns = clusters?.map((cluster) => clusterArn(scope, cluster));
  return [
    ...on(access.tableRead, table?.tableArn),
    ...on(access.tableWrite, table?.tableArn, collections),
    ...on(access.dueIndex, table && `${table.tableArn}/index/${TABLE_LAYOUT.dueIndex.name}`),
    ...on(access.evidence, bucket?.arnForObjects(`${EVIDENCE_PREFIX}*`)),
    ...on(access.policies, parameterArn(scope, `${parameterNames(name).policyRoot}/*`)),
    ...on(access.queue, queue?.queueArn),
    ...on(access.bus, busArn(scope, name), onlySource(OUTCOME_SOURCE)),
    ...on(access.clusters, clusterArns),
  ];
}

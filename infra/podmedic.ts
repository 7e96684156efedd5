import { Stack } from 'aws-cdk-lib';
import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import { type IManagedPolicy, PermissionsBoundary } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { ParameterTier, StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import type { MainDetails } from '../shared/deploy/description.ts';
import { parameterNames } from '../shared/model/deployment.ts';
import { Alarms } from './alarms.ts';
import { Bus } from './bus.ts';
import { Buttons } from './buttons.ts';
import { dashboard } from './dashboard.ts';
import { buildFleet, checksIn } from './fleet.ts';
import { Logs } from './lambda.ts';
import { metricOf } from './metrics.ts';
import { Notifier } from './notifier.ts';
import { PeoplePolicies } from './people.ts';
import { planOf } from './plan.ts';
import type { PodmedicProps } from './props.ts';
import { checkRoom } from './room.ts';
import { Setup } from './setup.ts';
import { evidenceBucket, stateTable } from './storage.ts';

/**
 * podmedic for existing EKS clusters in the stack's account and region: an exporter and RBAC in each cluster, and the
 * bus, queues, functions, table, bucket, alarms and dashboard that serve them.
 *
 * Keep its ID once it is deployed. Another ID is another deployment, with an empty table.
 *
 * @example
 * new Podmedic(stack, 'Podmedic', { clusters: ['staging', { name: 'prod', maxMode: 'dry-run' }] });
 */
export class Podmedic extends Construct {
  /** Gets every outcome and every alarm. */
  readonly topic: ITopic;
  /** Carries every outcome, with the source `podmedic`. */
  readonly eventBus: IEventBus;
  /** Incidents, claims, budgets and pauses. */
  readonly table: ITable;
  readonly evidenceBucket: IBucket;
  /** For people: view incidents, evidence and policies. */
  readonly viewerPolicy: IManagedPolicy;
  /** For people: view, and also pause, resume, acknowledge, retry and undo. */
  readonly operatorPolicy: IManagedPolicy;
  /** For people or a pipeline: push, pull and diff policies. */
  readonly policyAuthorPolicy: IManagedPolicy;

  /** With `slackButtons`: the request URL for the Slack app. */
  readonly slackButtonsUrl?: string;
  private readonly name: string;

  constructor(scope: Construct, id: string, props: PodmedicProps) {
    super(scope, id);
    const plan = planOf(props);
    this.name = plan.name;
    if (props.permissionsBoundary) PermissionsBoundary.of(this).apply(props.permissionsBoundary);

    // By its ARN, so that the CDK adds nothing to the key's policy.
    const key = props.encryptionKey && Key.fromKeyArn(this, 'Key', props.encryptionKey.keyArn);
    const table = props.table ?? stateTable(this, key);
    const bucket = props.evidenceBucket ?? evidenceBucket(this, plan.retentionDays, key);
    const bus = new Bus(this, plan.name, key);
    const logs = new Logs(this, plan.logRetentionDays, key);
    const shared = { plan, table, bucket, bus, logs, key };

    const notifier = new Notifier(this, shared);
    const alarms = new Alarms(plan, notifier.topics);
    alarms.watchDeadLetters(bus, bus.deadLetters);
    alarms.watchNotifier(notifier);

    const fleet = buildFleet(this, shared, new Setup(this, plan, logs), alarms);
    // A first deploy most often fails at a check. Made after the checks, nothing retained is left behind by that.
    const checks = checksIn(Stack.of(this), fleet);
    if (!props.table) table.node.addDependency(...checks);
    if (!props.evidenceBucket) bucket.node.addDependency(...checks);

    dashboard(this, plan, { notifier, groups: fleet.groups, deadLetters: bus.deadLetters });
    const people = new PeoplePolicies(this, shared);

    [this.topic] = notifier.topics;
    this.eventBus = bus.eventBus;
    this.table = table;
    this.evidenceBucket = bucket;
    this.viewerPolicy = people.viewer;
    this.operatorPolicy = people.operator;
    this.policyAuthorPolicy = people.policyAuthor;

    this.slackButtonsUrl = plan.buttons && new Buttons(this, shared, plan.buttons).url.url;
    if (plan.buttons) {
      const stringValue = JSON.stringify({ version: 1, url: this.slackButtonsUrl, settings: plan.buttons });
      new StringParameter(this, 'SlackButtons', { parameterName: parameterNames(plan.name).buttons, stringValue });
    }

    const details: MainDetails = {
      version: 1,
      tableName: table.tableName,
      bucketName: bucket.bucketName,
      eventBusName: plan.name,
      topicArn: this.topic.topicArn,
      deadLetterQueueUrl: bus.deadLetters.queueUrl,
      destinations: [...notifier.firstDestinations],
      maxConcurrency: props.maxConcurrency,
    };
    new StringParameter(this, 'Description', {
      parameterName: parameterNames(plan.name).main,
      stringValue: JSON.stringify(details),
      tier: ParameterTier.INTELLIGENT_TIERING,
    });
    checkRoom(this);
    for (const link of fleet.links) link.keepInstallerAwake();
  }

  /** Incidents that are open or given up on, measured every five minutes. */
  metricIncidentsOpen(options?: MetricOptions): Metric {
    return metricOf(this.name, 'IncidentsOpen', undefined, options);
  }

  /** Incidents that podmedic has given up on, each counted once: these need a person. */
  metricIncidentsGivenUp(options?: MetricOptions): Metric {
    return metricOf(this.name, 'IncidentsGivenUp', undefined, options);
  }
}

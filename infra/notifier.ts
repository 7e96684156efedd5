import { ArnFormat, Duration, Stack, Token } from 'aws-cdk-lib';
import { Match } from 'aws-cdk-lib/aws-events';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import {
  NOTIFY_ACCESS,
  NOTIFY_FUNCTION,
  NOTIFY_QUEUE,
  NOTIFY_SCHEDULES,
  notifyEnvironment,
} from '../shared/deploy/notify-function.ts';
import { EMAIL_DESTINATION } from '../shared/deploy/settings.ts';
import type { DestinationConfig } from '../shared/model/destination.ts';
import { EXPORTER_DETAIL_TYPES, EXPORTER_SOURCE_PREFIX } from '../shared/model/exporter-event.ts';
import { OUTCOME_SOURCE } from '../shared/model/outcome-event.ts';
import { sendEvery } from './bus.ts';
import { allow, parameterArn, statementsFor } from './iam.ts';
import { BundledFunction } from './lambda.ts';
import { alarmTopic } from './topic.ts';
import type { Shared } from './worker-group.ts';

/** Secrets Manager ends an ARN with six random characters, which a name or a partial ARN leaves out. */
function secretArns(scope: Construct, secret: string): string[] {
  const byName = Stack.of(scope).formatArn({
    service: 'secretsmanager',
    resource: 'secret',
    resourceName: `${secret}-??????`,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
  // A token is taken for an ARN: it is what `secret.secretArn` gives.
  return secret.startsWith('arn:') || Token.isUnresolved(secret) ? [secret, `${secret}-??????`] : [byName];
}

function reach(scope: Construct, destination: DestinationConfig): PolicyStatement[] {
  const key = (actions: string[]): PolicyStatement[] =>
    destination.kmsKeyArn === undefined ? [] : [allow(actions, [destination.kmsKeyArn])];
  if (destination.type === 'sns') {
    return [allow(['sns:Publish'], [destination.topicArn]), ...key(['kms:Decrypt', 'kms:GenerateDataKey'])];
  }
  const { secret, parameter } = destination;
  return [
    ...(secret === undefined ? [] : [allow(['secretsmanager:GetSecretValue'], secretArns(scope, secret))]),
    ...(parameter === undefined ? [] : [allow(['ssm:GetParameter'], [parameterArn(scope, parameter)])]),
    ...key(['kms:Decrypt']),
  ];
}

/** Mail goes to everybody by default, without taking that part from the first of the other destinations. */
function withEmail(destinations: readonly DestinationConfig[], topicArn: string): DestinationConfig[] {
  const marked = destinations.some((destination) => destination.default);
  return [
    ...destinations.map((destination, index) =>
      marked || index > 0 ? destination : { ...destination, default: true },
    ),
    { name: EMAIL_DESTINATION, type: 'sns', topicArn, default: true },
  ];
}

/** Delivers notices. It stays outside any VPC, as it has to reach Slack and no cluster. */
export class Notifier extends Construct {
  /** The topic for programs, then the one for mail if there is one. Alarms go to both. */
  readonly topics: readonly [Topic, ...Topic[]];
  readonly destinations: readonly DestinationConfig[];
  readonly queue: Queue;
  readonly notify: BundledFunction;

  constructor(scope: Construct, { plan, table, bus, logs }: Shared) {
    super(scope, 'Notifier');
    const { name, emails } = plan;
    const topic = alarmTopic(this, 'Topic', name);
    // The first topic gets every outcome, so in a storm it would send hundreds of mails. This one gets digests.
    const mail = emails.length > 0 ? alarmTopic(this, 'Mail', name) : undefined;
    for (const address of emails) mail?.addSubscription(new EmailSubscription(address));
    this.topics = mail ? [topic, mail] : [topic];
    this.destinations = mail ? withEmail(plan.destinations, mail.topicArn) : plan.destinations;

    this.queue = bus.queue(this, NOTIFY_QUEUE);
    bus.route(this, 'Outcomes', { source: [OUTCOME_SOURCE] }, this.queue);
    const heartbeats = { source: Match.prefix(EXPORTER_SOURCE_PREFIX), detailType: [EXPORTER_DETAIL_TYPES.heartbeat] };
    bus.route(this, 'Heartbeats', heartbeats, this.queue);
    for (const { minutes, input } of NOTIFY_SCHEDULES)
      sendEvery(this, input.type, Duration.minutes(minutes), input, this.queue);

    this.notify = new BundledFunction(this, 'Notify', {
      kind: 'notify',
      description: 'podmedic: delivers notices to Slack and SNS',
      ...NOTIFY_FUNCTION,
      environment: notifyEnvironment({
        name,
        tableName: table.tableName,
        topicArn: topic.topicArn,
        destinations: [...this.destinations],
      }),
      shrinkBy: 'configure fewer destinations, or name secrets by name and not by ARN',
      statements: [
        ...statementsFor(this, NOTIFY_ACCESS, { name, table, queue: this.queue }),
        allow(['sns:Publish'], [topic.topicArn]),
        ...this.destinations.flatMap((destination) => reach(this, destination)),
      ],
      logs,
    });
    this.notify.read(this.queue, NOTIFY_QUEUE);
  }
}

import { Duration, Stack } from 'aws-cdk-lib';
import { Match } from 'aws-cdk-lib/aws-events';
import { ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import type { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { digest } from '../shared/deploy/names.ts';
import { partText, splitSettings } from '../shared/deploy/notice-parts.ts';
import {
  NOTIFY_ACCESS,
  NOTIFY_FUNCTION,
  NOTIFY_QUEUE,
  NOTIFY_SCHEDULES,
  notifyEnvironment,
} from '../shared/deploy/notify-function.ts';
import { EMAIL_DESTINATION } from '../shared/deploy/settings.ts';
import { parameterNames } from '../shared/model/deployment.ts';
import type { DestinationConfig } from '../shared/model/destination.ts';
import { EXPORTER_DETAIL_TYPES, EXPORTER_SOURCE_PREFIX } from '../shared/model/exporter-event.ts';
import { OUTCOME_SOURCE } from '../shared/model/outcome-event.ts';
import { sendEvery } from './bus.ts';
import { mayEncrypt } from './encryption.ts';
import { acknowledge, allow, parameterArn, statementsFor } from './iam.ts';
import { BundledFunction } from './lambda.ts';
import { mayReach } from './secret-access.ts';
import { alarmTopic } from './topic.ts';
import type { Shared } from './worker-group.ts';

/** IAM allows 10 KB of inline policy, and ten managed policies of 6 KB. */
const RIGHTS_IN_THE_ROLE = 21;
const RIGHTS_IN_A_POLICY = 10;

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
  /** Those that stand in the function's environment, and in the stack's main description. */
  readonly firstDestinations: readonly DestinationConfig[];
  readonly queue: Queue;
  readonly notify: BundledFunction;

  constructor(scope: Construct, { plan, table, bus, logs, key }: Shared) {
    super(scope, 'Notifier');
    const { name, emails } = plan;
    const topic = alarmTopic(this, 'Topic', name, key);
    // The first topic gets every outcome, so in a storm it would send hundreds of mails. This one gets digests.
    const mail = emails.length > 0 ? alarmTopic(this, 'Mail', name, key) : undefined;
    for (const address of emails) mail?.addSubscription(new EmailSubscription(address));
    this.topics = mail ? [topic, mail] : [topic];
    const destinations = mail ? withEmail(plan.destinations, mail.topicArn) : plan.destinations;

    const { first, rest } = splitSettings(destinations, plan.presentation);
    this.firstDestinations = first;
    const names = parameterNames(name);
    const parts = rest.map(
      (part, index) =>
        new StringParameter(this, `Settings${index + 1}`, {
          parameterName: names.noticePart(String(index + 1)),
          stringValue: partText(part),
        }),
    );
    const description = parameterArn(this, names.description);

    this.queue = bus.queue(this, NOTIFY_QUEUE);
    bus.route(this, 'Outcomes', { source: [OUTCOME_SOURCE] }, this.queue);
    const heartbeats = { source: Match.prefix(EXPORTER_SOURCE_PREFIX), detailType: [EXPORTER_DETAIL_TYPES.heartbeat] };
    bus.route(this, 'Heartbeats', heartbeats, this.queue);
    for (const { minutes, input } of NOTIFY_SCHEDULES)
      sendEvery(this, input.type, Duration.minutes(minutes), input, this.queue);

    this.notify = new BundledFunction(this, 'Notify', {
      kind: 'notify',
      description: 'podmedic: delivers notices',
      ...NOTIFY_FUNCTION,
      environment: notifyEnvironment({
        name,
        tableName: table.tableName,
        topicArn: topic.topicArn,
        destinations: first,
        moreSettings: rest.length > 0 ? digest(JSON.stringify(Stack.of(this).resolve(rest)), 16) : undefined,
      }),
      shrinkBy: 'configure fewer destinations, or name secrets by name and not by ARN',
      statements: [
        ...statementsFor(this, NOTIFY_ACCESS, { name, table, queue: this.queue }),
        allow(['sns:Publish'], [topic.topicArn]),
        ...mayEncrypt(this, key),
        ...destinations.slice(0, RIGHTS_IN_THE_ROLE).flatMap((destination) => mayReach(this, destination)),
        ...(rest.length > 0 ? [allow(['ssm:GetParametersByPath'], [description, `${description}/*`])] : []),
      ],
      logs,
    });
    this.notify.lambda.node.addDependency(...parts);
    this.notify.read(this.queue, {
      ...NOTIFY_QUEUE,
      maxConcurrency: Math.min(plan.maxConcurrency, NOTIFY_QUEUE.maxConcurrency),
    });
    this.grantTheRest(destinations.slice(RIGHTS_IN_THE_ROLE));
  }

  private grantTheRest(destinations: readonly DestinationConfig[]): void {
    for (let start = 0; start < destinations.length; start += RIGHTS_IN_A_POLICY) {
      const statements = destinations
        .slice(start, start + RIGHTS_IN_A_POLICY)
        .flatMap((destination) => mayReach(this, destination));
      const policy = new ManagedPolicy(this, `Reach${start}`, { statements, roles: [this.notify.role] });
      acknowledge(policy, 'IAM5', "Wildcards stand only for the random end of a secret's ARN.");
    }
  }
}

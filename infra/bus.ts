import { Duration, Stack } from 'aws-cdk-lib';
import { EventBus, type EventPattern, Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Queue, QueueEncryption, type QueueProps } from 'aws-cdk-lib/aws-sqs';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Construct } from 'constructs';
import { acknowledge, denyWithoutTls } from './iam.ts';

export interface QueueSettings {
  readonly batchSize: number;
  /** So that a flood of events can neither swamp an API server nor use up the account's Lambda concurrency. */
  readonly maxConcurrency: number;
  readonly visibilitySeconds: number;
  readonly maxReceiveCount: number;
}

function encryptedQueue(scope: Construct, id: string, key: IKey | undefined, props: QueueProps): Queue {
  const encryption = key ? { encryptionMasterKey: key } : { encryption: QueueEncryption.SQS_MANAGED };
  const queue = new Queue(scope, id, { ...encryption, ...props });
  const actions = ['sqs:SendMessage', 'sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:ChangeMessageVisibility'];
  queue.addToResourcePolicy(denyWithoutTls(actions, [queue.queueArn]));
  acknowledge(queue, 'SQS4', 'Plain HTTP is denied for each message action by name, as no action here has a wildcard.');
  return queue;
}

function admitRule(queue: Queue, ruleArn: string): void {
  queue.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('events.amazonaws.com')],
      actions: ['sqs:SendMessage'],
      resources: [queue.queueArn],
      conditions: { ArnLike: { 'aws:SourceArn': ruleArn } },
    }),
  );
}

/** The event bus, the queues behind it, and the one dead-letter queue that they and its rules share. */
export class Bus extends Construct {
  readonly eventBus: EventBus;
  readonly deadLetters: Queue;

  constructor(
    scope: Construct,
    private readonly name: string,
    private readonly key: IKey | undefined,
  ) {
    super(scope, 'Bus');
    // A fixed name, because `podmedic manifests` has to know it from the config alone.
    this.eventBus = new EventBus(this, 'Events', { eventBusName: name });
    this.deadLetters = encryptedQueue(this, 'DeadLetters', key, { retentionPeriod: Duration.days(14) });
    acknowledge(this.deadLetters, 'SQS3', 'This is the dead-letter queue.');
    // One statement for all rules: a queue's policy holds at most 20.
    admitRule(
      this.deadLetters,
      Stack.of(this).formatArn({ service: 'events', resource: 'rule', resourceName: `${name}/*` }),
    );
  }

  queue(scope: Construct, { visibilitySeconds, maxReceiveCount }: QueueSettings): Queue {
    return encryptedQueue(scope, 'Queue', this.key, {
      visibilityTimeout: Duration.seconds(visibilitySeconds),
      deadLetterQueue: { queue: this.deadLetters, maxReceiveCount },
    });
  }

  /** SQS takes each message with no group for a tenant of its own, so a flood of those would push back all that have one. */
  route(scope: Construct, id: string, eventPattern: EventPattern, queue: Queue, messageGroupId?: string): Rule {
    const sqsParameters = messageGroupId === undefined ? undefined : { messageGroupId };
    const rule = new Rule(scope, id, {
      eventBus: EventBus.fromEventBusName(scope, `${id}Bus`, this.name),
      eventPattern,
      targets: [
        { bind: () => ({ arn: queue.queueArn, sqsParameters, deadLetterConfig: { arn: this.deadLetters.queueArn } }) },
      ],
    });
    rule.node.addDependency(this.eventBus);
    admitRule(queue, rule.ruleArn);
    return rule;
  }
}

export function sendEvery(scope: Construct, id: string, period: Duration, message: object, queue: Queue): void {
  const rule = new Rule(scope, id, {
    schedule: Schedule.rate(period),
    targets: [{ bind: () => ({ arn: queue.queueArn, input: RuleTargetInput.fromObject(message) }) }],
  });
  admitRule(queue, rule.ruleArn);
}

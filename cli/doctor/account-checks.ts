// The checks that concern the deployment as a whole.
import { GetTopicAttributesCommand, SNSClient } from '@aws-sdk/client-sns';
import { GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import pLimit from 'p-limit';
import { callAws, callAwsUnless } from '../../shared/adapters/aws/errors.ts';
import { secretReader } from '../../shared/adapters/aws/secrets.ts';
import { type Check, failed, passed, warned } from '../../shared/deploy/cluster-checks.ts';
import { buttonsOf } from '../../shared/deploy/description.ts';
import { joinParts } from '../../shared/deploy/notice-parts.ts';
import { EMAIL_DESTINATION } from '../../shared/deploy/settings.ts';
import type { DestinationConfig } from '../../shared/model/destination.ts';
import { PAUSES_ID } from '../../shared/model/pause.ts';
import { pauses } from '../../shared/model/records.ts';
import { buttonsInUse } from '../../shared/model/slack-buttons.ts';
import { attempt } from './attempt.ts';
import type { Checkup } from './checkup.ts';
import { checkConcurrency } from './concurrency-check.ts';
import { checkButtons, checkSecretDestination, type SlackDoctoring } from './notice-checks.ts';
import { checkPolicyFile, checkStoredPolicies } from './policy-checks.ts';

type Deployed = NonNullable<Checkup['deployment']>;

async function checkBootstrap({ aws, account, region }: Checkup): Promise<Check> {
  const command = new GetParameterCommand({ Name: '/cdk-bootstrap/hnb659fds/version' });
  const found = await callAwsUnless('ParameterNotFound', 'look for the CDK bootstrap', () =>
    new SSMClient(aws).send(command),
  );
  return found
    ? passed('bootstrap', 'the CDK is bootstrapped')
    : warned(
        'bootstrap',
        'the default CDK bootstrap is not here',
        `run "npx cdk bootstrap aws://${account}/${region}"`,
      );
}

/** Undefined if there is no such topic. */
async function subscribersOf(
  { aws }: Checkup,
  topicArn: string,
): Promise<{ confirmed: number; pending: number } | undefined> {
  const sns = new SNSClient({ ...aws, region: topicArn.split(':')[3] });
  const found = await callAwsUnless('NotFoundException', `read the topic ${topicArn}`, () =>
    sns.send(new GetTopicAttributesCommand({ TopicArn: topicArn })),
  );
  const { SubscriptionsConfirmed = 0, SubscriptionsPending = 0 } = found?.Attributes ?? {};
  return found && { confirmed: Number(SubscriptionsConfirmed), pending: Number(SubscriptionsPending) };
}

async function checkTopic(checkup: Checkup, label: string, topicArn: string): Promise<Check> {
  const subscribers = await subscribersOf(checkup, topicArn);
  if (!subscribers)
    return failed('sns', `${label}: there is no topic ${topicArn}`, 'correct it in the config, and deploy');
  if (subscribers.pending > 0) {
    return warned('sns', `${label}: ${subscribers.pending} not confirmed`, 'follow the link in the mail that SNS sent');
  }
  return subscribers.confirmed > 0
    ? passed('sns', `${label}: ${subscribers.confirmed} subscribed`)
    : warned('sns', `${label}: nobody is subscribed`, `subscribe to ${topicArn}, or set "emails" in the config`);
}

async function checkDeadLetters({ aws }: Checkup, { details }: Deployed): Promise<Check> {
  const QueueUrl = details.deadLetterQueueUrl;
  const { Attributes } = await callAws('read the dead-letter queue', () =>
    new SQSClient(aws).send(
      new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['ApproximateNumberOfMessages'] }),
    ),
  );
  const count = Number(Attributes?.ApproximateNumberOfMessages ?? 0);
  if (count === 0) return passed('dead-letters', 'there are none');
  const fix = `find their cause in the functions' logs, then run "aws sqs purge-queue --queue-url ${QueueUrl}"`;
  return warned('dead-letters', `podmedic gave up on ${count} message${count === 1 ? '' : 's'}`, fix);
}

async function checkPauses({ table }: Deployed): Promise<Check> {
  const stored = (await pauses.get(table, PAUSES_ID))?.data.pauses ?? [];
  const scopes = stored
    .filter(({ until }) => until === undefined || Date.parse(until) > Date.now())
    .map(
      ({ cluster, namespace, workload }) =>
        `${workload === undefined ? '' : `${workload} in `}${namespace ?? 'all namespaces'} of ${cluster ?? 'all clusters'}`,
    );
  if (scopes.length === 0) return passed('pause', 'nothing is paused');
  return warned('pause', `paused: ${scopes.join('; ')}`, 'run "podmedic resume" when it should act again');
}

export async function accountChecks(checkup: Checkup, slack: SlackDoctoring): Promise<Check[]> {
  const { config, deployment, policyFile } = checkup;
  // What is deployed counts where the two have the same name: it is what sends the notices today.
  const named = [
    ...(config?.destinations ?? []),
    ...(deployment
      ? [...deployment.details.destinations, ...joinParts(deployment.parameters, deployment.name).destinations]
      : []),
  ];
  const destinations = [...new Map(named.map((it) => [it.name, it])).values()];
  const readSecret = secretReader(checkup.aws);
  const inTurn = pLimit(8);
  const checkDestination = (destination: DestinationConfig): Promise<Check[]> =>
    inTurn(attempt, destination.type, () =>
      destination.type === 'sns'
        ? checkTopic(checkup, destination.name, destination.topicArn)
        : checkSecretDestination(destination, readSecret, slack),
    );
  const deployed = deployment && buttonsOf(deployment);
  const buttons = deployed?.settings ?? buttonsInUse(config?.slackButtons);
  const checks = [
    ...(policyFile === undefined ? [] : [attempt('policy-file', () => checkPolicyFile(checkup, policyFile))]),
    ...(deployment
      ? [
          attempt('policies', () => checkStoredPolicies(deployment)),
          attempt('pause', () => checkPauses(deployment)),
          attempt('dead-letters', () => checkDeadLetters(checkup, deployment)),
          // With `emails`, the alarms go to that topic too.
          ...(destinations.some(({ name }) => name === EMAIL_DESTINATION)
            ? []
            : [attempt('sns', () => checkTopic(checkup, 'alarms', deployment.details.topicArn))]),
        ]
      : [attempt('bootstrap', () => checkBootstrap(checkup))]),
    attempt('concurrency', () => checkConcurrency(checkup)),
    ...destinations.map(checkDestination),
    ...(buttons ? [checkButtons(buttons, { runtime: 'aws', url: deployed?.url }, readSecret, slack)] : []),
  ];
  return (await Promise.all(checks)).flat();
}

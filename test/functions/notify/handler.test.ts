// The handler with its real clients, against moto.
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect, it, onTestFinished, vi } from 'vitest';
import { notifyEnvironment } from '../../../shared/deploy/notify-function.ts';
import { outcomeEventOf } from '../../../shared/model/outcome-event.ts';
import { startAccount } from '../../support/aws/account.ts';
import { FakeSlack } from '../../support/fake-slack.ts';
import { ACCOUNT, awsEnvironment, hasMoto, REGION } from '../../support/moto.ts';
import { aNotice, HOSTILE_LINES, LEAKS } from '../../support/notices.ts';

it.skipIf(!hasMoto)('reaches Slack by either kind of secret, and a subscriber through its filter policy', async () => {
  const [{ config, ...account }, slack] = await Promise.all([startAccount(), FakeSlack.start()]);
  onTestFinished(() => account.stop());
  onTestFinished(() => slack.stop());
  const [sns, sqs] = [new SNSClient(config), new SQSClient(config)];
  const SecretString = JSON.stringify({ url: slack.webhook('hook') });
  await new SecretsManagerClient(config).send(new CreateSecretCommand({ Name: 'slack/hook', SecretString }));
  await new SSMClient(config).send(new PutParameterCommand({ Name: '/bot', Value: slack.token, Type: 'SecureString' }));
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: 'outcomes' }));
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'pager' }));
  await sns.send(
    new SubscribeCommand({
      TopicArn,
      Protocol: 'sqs',
      Endpoint: `arn:aws:sqs:${REGION}:${ACCOUNT}:pager`,
      Attributes: { RawMessageDelivery: 'true', FilterPolicy: '{"type": ["gave-up"], "cluster": ["prod"]}' },
    }),
  );

  const environment = {
    ...awsEnvironment(config.endpoint),
    ...notifyEnvironment({
      name: 'podmedic',
      tableName: await account.createTable(),
      topicArn: TopicArn!,
      destinations: [
        { name: 'hook', type: 'slack', secret: 'slack/hook' },
        { name: 'bot', type: 'slack', parameter: '/bot', channel: '#ops' },
      ],
    }),
    PODMEDIC_SLACK_API_URL: slack.apiUrl,
  };
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  const printed = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true));
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  const { handler } = await import('../../../functions/notify/handler.ts');

  const lines = HOSTILE_LINES.map((text) => ({ source: 'log', text }) as const);
  const notices = [aNotice('opened', 'web'), aNotice('gave-up', 'cart', { lines, destinations: ['bot'] })];
  const Records = [...notices, ...notices].map((one, n) => ({
    messageId: `m${n}`,
    body: JSON.stringify(outcomeEventOf(one)),
  }));
  expect(await handler({ Records } as any)).toEqual({ batchItemFailures: [] });

  expect(slack.texts('hook')).toEqual([expect.stringContaining('Stuck: Deployment/web')]);
  expect(slack.texts('C0OPS')).toEqual([expect.stringContaining('Gave up: Deployment/cart')]);
  const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
  expect(Messages.map(({ Body }) => JSON.parse(Body!).id)).toEqual([notices[1]?.id]);

  const output = printed.flatMap((spy) => spy.mock.calls.map(([text]) => String(text))).join('');
  expect(output).toContain('NoticesDelivered');
  for (const secret of ['S3cret', ...Object.values(LEAKS)]) {
    expect(output + JSON.stringify([slack.posts.map(({ blocks }) => blocks), Messages])).not.toContain(secret);
  }
});

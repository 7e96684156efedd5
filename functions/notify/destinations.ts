import type { SNSClient } from '@aws-sdk/client-sns';
import { describeSecret, readSlackSecret, type SecretClients } from '../../shared/adapters/aws/secrets.ts';
import { SnsSender } from '../../shared/adapters/aws/sns.ts';
import { parseSlackCredential } from '../../shared/adapters/slack/credential.ts';
import { SlackSender } from '../../shared/adapters/slack/destination.ts';
import type { NotifySettings } from '../../shared/deploy/notify-function.ts';
import { isDefault } from '../../shared/model/destination.ts';
import type { Destination } from '../../shared/model/ports/destination.ts';
import type { Clock } from '../../shared/model/time.ts';

/** The stack's own topic. No configured destination can have this name. */
export const OUTCOME_TOPIC = '_outcomes';

export interface NotifyClients extends SecretClients {
  /** A topic can only be reached in its own region. */
  readonly sns: (region: string) => SNSClient;
}

export function destinationsOf(
  { topicArn, destinations, slackApiUrl }: NotifySettings & { readonly slackApiUrl?: string },
  clients: NotifyClients,
  clock: Clock,
): Destination[] {
  const topic = (arn: string): { topicArn: string; client: SNSClient } => ({
    topicArn: arn,
    client: clients.sns(arn.split(':')[3] ?? ''),
  });
  const configured = destinations.map((config): Destination => {
    const common = { name: config.name, takes: isDefault(config, destinations) ? 'default' : 'picked', clock } as const;
    if (config.type === 'sns') {
      return new SnsSender({ ...common, ...topic(config.topicArn), format: config.format ?? 'text' });
    }
    return new SlackSender({
      ...common,
      threadsIn: config.channel,
      apiUrl: slackApiUrl,
      credential: async () =>
        parseSlackCredential(await readSlackSecret(config, clients), config.channel, describeSecret(config)),
    });
  });
  return [
    new SnsSender({ name: OUTCOME_TOPIC, takes: 'all', ...topic(topicArn), format: 'json', clock }),
    ...configured,
  ];
}

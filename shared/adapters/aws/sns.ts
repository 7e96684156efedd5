import { type MessageAttributeValue, PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import type { SnsDestinationConfig, SnsFormat } from '../../model/destination.ts';
import type { Presentation } from '../../model/notice-settings.ts';
import { DeliveryError, type Destination, type Message } from '../../model/ports/destination.ts';
import type { Clock } from '../../model/time.ts';
import { snsMessage } from '../../notices/sns.ts';
import { clientConfig } from './clients.ts';
import { errorName, explainAwsError } from './errors.ts';

export interface SnsDestinationOptions {
  readonly presentation?: Presentation;
  readonly client: SNSClient;
  readonly topicArn: string;
  readonly format: SnsFormat;
  readonly clock: Clock;
}

export class SnsSender {
  constructor(private readonly options: SnsDestinationOptions) {}

  async send(message: Message): Promise<undefined> {
    const { client, topicArn, format, clock, presentation } = this.options;
    const { subject, body, attributes } = snsMessage(message, format, clock(), presentation);
    const command = new PublishCommand({
      TopicArn: topicArn,
      Subject: subject,
      Message: body,
      MessageAttributes: Object.fromEntries(
        Object.entries(attributes).map(([name, value]) => [name, attribute(value)]),
      ),
    });
    try {
      await client.send(command);
    } catch (error) {
      const { message: reason } = explainAwsError(`publish to ${topicArn}`, error);
      // SNS gives the same error for a topic in another region, which no other message would get past.
      const refused = errorName(error).startsWith('InvalidParameter') && !/Invalid parameter: TopicArn/i.test(reason);
      throw new DeliveryError(reason, refused ? 'message' : 'destination');
    }
    return undefined;
  }
}

const attribute = (value: string | readonly string[]): MessageAttributeValue =>
  typeof value === 'string'
    ? { DataType: 'String', StringValue: value }
    : { DataType: 'String.Array', StringValue: JSON.stringify(value) };

/** A topic can only be reached in its own region. */
export function topicSender(
  { topicArn, format = 'text' }: SnsDestinationConfig,
  presentation: Presentation,
): Destination['send'] {
  const client = new SNSClient(clientConfig({ region: topicArn.split(':')[3] }));
  const sender = new SnsSender({ client, topicArn, format, presentation, clock: Date.now });
  return (message) => sender.send(message);
}

import { type MessageAttributeValue, PublishCommand, type SNSClient } from '@aws-sdk/client-sns';
import type { SnsFormat } from '../../model/destination.ts';
import { DeliveryError, type Destination, type Message } from '../../model/ports/destination.ts';
import type { Clock } from '../../model/time.ts';
import { snsMessage } from '../../notices/sns.ts';
import { errorName, explainAwsError } from './errors.ts';

export interface SnsDestinationOptions extends Pick<Destination, 'name' | 'takes'> {
  readonly client: SNSClient;
  readonly topicArn: string;
  readonly format: SnsFormat;
  readonly clock: Clock;
}

export class SnsSender implements Destination {
  readonly name: string;
  readonly takes: Destination['takes'];
  readonly audience: Destination['audience'];

  constructor(private readonly options: SnsDestinationOptions) {
    ({ name: this.name, takes: this.takes } = options);
    this.audience = options.format === 'json' ? 'programs' : 'people';
  }

  async send(message: Message): Promise<undefined> {
    const { client, topicArn, format, clock } = this.options;
    const { subject, body, attributes } = snsMessage(message, format, clock());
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

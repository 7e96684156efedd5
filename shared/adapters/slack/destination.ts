import type { Presentation } from '../../model/notice-settings.ts';
import { type Message, type Posted, secretOrOutage } from '../../model/ports/destination.ts';
import type { Clock } from '../../model/time.ts';
import { messageContent } from '../../notices/message-content.ts';
import { NEEDS_A_PERSON } from '../../notices/notice-content.ts';
import { bareSlackMessage, type SlackMessage, slackMessage } from '../../notices/slack.ts';
import type { SlackOptions } from './call.ts';
import { editAsBot, postAsBot, postToWebhook } from './client.ts';
import type { SlackCredential } from './credential.ts';
import { SlackError } from './errors.ts';

export interface SlackDestinationOptions extends SlackOptions {
  readonly presentation?: Presentation;
  /** Called for each message, so that a rotated secret is used at once. Throws UserError. */
  readonly credential: () => SlackCredential | Promise<SlackCredential>;
  readonly clock: Clock;
}

/** On an edit these concern the channel of the first message, which need not be the one in use now. */
const CHANNEL_GONE = new Set(['channel_not_found', 'is_archived', 'is_inactive']);

export class SlackSender {
  constructor(private readonly options: SlackDestinationOptions) {}

  async send(message: Message): Promise<Posted | undefined> {
    const credential = await secretOrOutage(this.options.credential);
    const now = this.options.clock();
    const content = slackMessage(messageContent(message, now, this.options.presentation));
    if (message.kind === 'edit') {
      if ('token' in credential) await this.edit(credential.token, message.target, content);
      return undefined;
    }

    const thread =
      message.kind === 'notice' && message.replyTo
        ? { ts: message.replyTo.ts, alsoInChannel: NEEDS_A_PERSON.has(message.notice.type) && !message.late }
        : undefined;
    try {
      return await this.post(credential, content, thread);
    } catch (error) {
      if (!(error instanceof SlackError) || error.fault !== 'message') throw error;
      // It may be the blocks or the thread that Slack objects to, so try without either.
      return await this.post(credential, bareSlackMessage(messageContent(message, now)));
    }
  }

  private async post(
    credential: SlackCredential,
    content: SlackMessage,
    thread?: { ts: string; alsoInChannel: boolean },
  ): Promise<Posted | undefined> {
    if ('token' in credential) {
      return postAsBot(credential.token, { channel: credential.channel, thread }, content, this.options);
    }
    await postToWebhook(credential.webhook, content, this.options);
    return undefined;
  }

  private async edit(token: string, target: Posted, content: SlackMessage): Promise<void> {
    try {
      await editAsBot(token, target, content, this.options);
    } catch (error) {
      if (!(error instanceof SlackError) || !CHANNEL_GONE.has(error.code ?? '')) throw error;
      throw new SlackError(error.problem, 'message');
    }
  }
}

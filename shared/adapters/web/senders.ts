// The destinations that take one POST of JSON. Each says what its secret must be, and what request a message becomes.
import { createHmac } from 'node:crypto';
import type { DestinationConfig } from '../../model/destination.ts';
import { UserError } from '../../model/errors.ts';
import type { Presentation } from '../../model/notice-settings.ts';
import { outcomeEventOf } from '../../model/outcome-event.ts';
import type { Message } from '../../model/ports/destination.ts';
import { describeSecret, valueIn } from '../../model/secret-source.ts';
import { SECOND } from '../../model/time.ts';
import { isWebAddress } from '../../model/web-address.ts';
import { messageContent } from '../../notices/message-content.ts';
import { pagerDutyEvent } from '../../notices/pagerduty.ts';
import { teamsMessage } from '../../notices/teams.ts';
import type { JsonPost } from './post.ts';

const PAGERDUTY = 'https://events.pagerduty.com/v2/enqueue';
const SHORTEST_KEY = 16;

export type WebDestinationConfig = Extract<DestinationConfig, { type: 'pagerduty' | 'teams' | 'webhook' }>;

export interface Outgoing {
  readonly message: Message;
  readonly presentation: Presentation;
  readonly now: number;
}

export const WEB_AUDIENCES = { pagerduty: 'pager', teams: 'people', webhook: 'programs' } as const;

/** The value that the destination needs from its secret. Throws a UserError that does not quote it. */
export function webCredential(config: WebDestinationConfig, secret: string): string {
  if (config.type === 'pagerduty') {
    return valueIn(secret, config, 'a routing key, which has 32 letters and digits', (value) =>
      /^[A-Za-z0-9]{32}$/.test(value),
    );
  }
  if (config.type === 'webhook') {
    return valueIn(
      secret,
      config,
      `a signing key of at least ${SHORTEST_KEY} characters`,
      (value) => value.length >= SHORTEST_KEY && !isWebAddress(value),
    );
  }
  const url = valueIn(secret, config, "the URL of a Teams workflow's webhook trigger", isWebAddress);
  const { hostname } = new URL(url);
  if (/(^|\.)(office\.com|slack\.com)$/.test(hostname)) {
    const what = hostname.endsWith('slack.com')
      ? 'a Slack URL; give the destination "type: slack"'
      : 'a Teams connector, and those have been switched off; make a workflow with a webhook trigger';
    throw new UserError(`${describeSecret(config)} holds ${what}`);
  }
  return url;
}

/** As https://www.standardwebhooks.com has it, so that a receiver can check it with one of their libraries. */
function signed(id: string, body: string, key: string, now: number): Record<string, string> {
  const timestamp = String(Math.floor(now / SECOND));
  const bytes = key.startsWith('whsec_') ? Buffer.from(key.slice('whsec_'.length), 'base64') : key;
  const signature = createHmac('sha256', bytes).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}

/** Undefined where there is nothing to send. */
export function webRequest(
  config: WebDestinationConfig,
  credential: string,
  { message, presentation, now }: Outgoing,
): JsonPost | undefined {
  if (config.type === 'teams') {
    const body = JSON.stringify(teamsMessage(messageContent(message, now, presentation)));
    return { service: 'Teams', url: credential, body, refusesPages: true };
  }
  if (config.type === 'pagerduty') {
    const event = pagerDutyEvent(message, presentation);
    return (
      event && {
        service: 'PagerDuty',
        url: config.url ?? PAGERDUTY,
        body: JSON.stringify({ routing_key: credential, ...event }),
        refusesPages: true,
      }
    );
  }
  if (message.kind === 'digest') return undefined;
  const body = JSON.stringify(outcomeEventOf(message.notice));
  return {
    service: 'The webhook',
    url: config.url,
    body,
    headers: signed(message.notice.id.replace(/[^\w-]/g, '_'), body, credential, now),
  };
}

// The few calls that podmedic makes, through Slack's own clients. Retries are the caller's, so they are off here.
import { type Logger, LogLevel, WebClient } from '@slack/web-api';
import { IncomingWebhook } from '@slack/webhook';
import type { Posted } from '../../model/ports/destination.ts';
import type { SlackMessage } from '../../notices/slack.ts';
import { callSlack, type SlackOptions } from './call.ts';

const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false } as const;
const NO_AUTOMATIC_LINKS = { parse: 'none', link_names: false } as const;

const ignore = (): void => undefined;
/** The client's own log would quote requests and errors. */
export const SILENT: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

function withBot<T>(token: string, options: SlackOptions, call: (client: WebClient) => Promise<T>): Promise<T> {
  return callSlack(options, (fetch) =>
    call(new WebClient(token, { slackApiUrl: options.apiUrl, logger: SILENT, retryConfig: { retries: 0 }, fetch })),
  );
}

export async function postToWebhook(url: string, message: Partial<SlackMessage>, options: SlackOptions): Promise<void> {
  const payload = { ...message, ...NO_PREVIEWS, ...NO_AUTOMATIC_LINKS };
  await callSlack(options, (fetch) => new IncomingWebhook(url, { fetch }).send(payload));
}

export interface SlackPlace {
  readonly channel: string;
  readonly thread?: { readonly ts: string; readonly alsoInChannel: boolean };
}

export async function postAsBot(
  token: string,
  { channel, thread }: SlackPlace,
  message: SlackMessage,
  options: SlackOptions,
): Promise<Posted | undefined> {
  const post = { channel, ...message, ...NO_PREVIEWS, ...NO_AUTOMATIC_LINKS };
  const reply = await withBot(token, options, ({ chat }) => {
    if (!thread) return chat.postMessage(post);
    const inThread = { ...post, thread_ts: thread.ts };
    return chat.postMessage(thread.alsoInChannel ? { ...inThread, reply_broadcast: true } : inThread);
  });
  // An edit needs the channel's ID, which this gives even if a name was configured.
  return typeof reply.channel === 'string' && typeof reply.ts === 'string'
    ? { channel: reply.channel, ts: reply.ts }
    : undefined;
}

export async function editAsBot(
  token: string,
  { channel, ts }: Posted,
  message: SlackMessage,
  options: SlackOptions,
): Promise<void> {
  await withBot(token, options, ({ chat }) => chat.update({ channel, ts, ...message, ...NO_AUTOMATIC_LINKS }));
}

export async function membersOfGroup(token: string, usergroup: string, options: SlackOptions): Promise<string[]> {
  return (await withBot(token, options, ({ usergroups }) => usergroups.users.list({ usergroup }))).users ?? [];
}

/** Answers a press of a button: for everybody, or for the one who pressed. */
export async function respond(url: string, text: string, isPublic: boolean, options: SlackOptions): Promise<void> {
  const answer = { text, mrkdwn: false, replace_original: false, response_type: isPublic ? 'in_channel' : 'ephemeral' };
  await postToWebhook(url, answer, options);
}

export interface BotIdentity {
  readonly user?: string;
  readonly team?: string;
  readonly scopes?: readonly string[];
}

export async function identifyBot(token: string, options: SlackOptions): Promise<BotIdentity> {
  const { user, team, response_metadata } = await withBot(token, options, ({ auth }) => auth.test());
  return { user, team, scopes: response_metadata?.scopes };
}

/** It asks for a socket's address, and opens none. */
export async function checkAppToken(token: string, options: SlackOptions): Promise<void> {
  await withBot(token, options, ({ apps }) => apps.connections.open());
}

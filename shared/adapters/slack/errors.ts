// Slack's clients put the URL or the token into some of their errors. Nothing of an error is passed on from here
// but its status and its code.
import { DeliveryError } from '../../model/ports/destination.ts';
import { SECOND } from '../../model/time.ts';
import { unreachable, waitIn } from '../web/answers.ts';

/** Slack is working, and will not take this message. */
// prettier-ignore
const ABOUT_THE_MESSAGE = new Set([
  'invalid_payload', 'invalid_blocks', 'invalid_blocks_format', 'invalid_attachments', 'invalid_arguments', 'no_text',
  'msg_too_long', 'msg_blocks_too_long', 'message_too_long', 'too_many_attachments',
  'cannot_reply_to_message', 'thread_not_found', 'invalid_thread_ts', 'restricted_action_thread_locked',
  'restricted_action_non_threadable_channel', 'message_not_found', 'cant_update_message', 'edit_window_closed',
  'block_mismatch',
]);

const NEW_WEBHOOK = 'make a new incoming webhook and store its URL';
const NEW_TOKEN = 'reinstall the Slack app and store its bot token';
const OTHER_CHANNEL = 'unarchive the channel, or use another';

const FIXES: Readonly<Record<string, string>> = {
  no_service: NEW_WEBHOOK,
  no_service_id: NEW_WEBHOOK,
  no_team: NEW_WEBHOOK,
  no_active_hooks: NEW_WEBHOOK,
  invalid_token: NEW_WEBHOOK,
  invalid_auth: NEW_TOKEN,
  not_authed: NEW_TOKEN,
  token_revoked: NEW_TOKEN,
  token_expired: NEW_TOKEN,
  account_inactive: NEW_TOKEN,
  missing_scope:
    'give the Slack app the scope that it lacks (chat:write, or usergroups:read for groups), and reinstall it',
  not_in_channel: 'invite the Slack app to the channel',
  channel_not_found: "check the channel's name or ID, and invite the Slack app if it is private",
  is_archived: OTHER_CHANNEL,
  channel_is_archived: OTHER_CHANNEL,
  action_prohibited: "ask the workspace's admin to let the Slack app post there",
};

export class SlackError extends DeliveryError {
  override name = 'SlackError';
  readonly fix: string | undefined;

  constructor(
    /** What went wrong, without the fix. */
    readonly problem: string,
    fault: DeliveryError['fault'],
    readonly code?: string,
    retryAfter?: number,
  ) {
    const fix = code !== undefined && Object.hasOwn(FIXES, code) ? FIXES[code] : undefined;
    super(fix === undefined ? problem : `${problem}; ${fix}`, fault, retryAfter);
    this.fix = fix;
  }
}

/** Slack's answer, which is an error unless it says otherwise. */
export interface SlackAnswer {
  readonly status: number;
  readonly retryAfter: string | null;
  readonly body: string;
}

export function errorInAnswer({ status, retryAfter, body }: SlackAnswer): SlackError {
  const code = codeIn(body);
  const problem = `Slack answered ${status}${code === undefined ? '' : ` ${code}`}`;
  if (status === 429 || code === 'ratelimited' || code === 'rate_limited') {
    return new SlackError(problem, 'destination', code, waitIn(retryAfter) ?? SECOND);
  }
  const refused = status === 413 || (status < 500 && code !== undefined && ABOUT_THE_MESSAGE.has(code));
  return new SlackError(problem, refused ? 'message' : 'destination', code, waitIn(retryAfter));
}

export const errorInRequest = (error: unknown): SlackError =>
  new SlackError(unreachable('Slack', error), 'destination');

/** A proxy's error page may quote the URL, so only what has the form of Slack's codes is kept. */
function codeIn(body: string): string | undefined {
  return (/^\s*([a-z_]{1,64})\s*$/.exec(body) ?? /"error"\s*:\s*"([a-z_]{1,64})"/.exec(body))?.[1];
}

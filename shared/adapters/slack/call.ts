import { SECOND } from '../../model/time.ts';
import { errorInAnswer, errorInRequest, type SlackAnswer, SlackError } from './errors.ts';

export interface SlackOptions {
  /** In place of https://slack.com/api/. */
  readonly apiUrl?: string;
  /** For one request, up to the end of its answer. */
  readonly timeout?: number;
  readonly signal?: AbortSignal;
}

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

const TIMEOUT = 10 * SECOND;
const WITHOUT_BODY = new Set([204, 205, 304]);

/**
 * Makes one request through a Slack client that uses the `fetch` given to it, and throws only SlackError. The
 * failure is judged by what came back, because the webhook client drops `Retry-After` and takes any 200 for success.
 */
export async function callSlack<T>(
  { timeout = TIMEOUT, signal }: SlackOptions,
  request: (fetch: Fetch) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => {
    controller.abort();
  };
  const timer = setTimeout(abort, timeout);
  signal?.addEventListener('abort', abort);
  let failure: SlackError | undefined;

  const watchedFetch: Fetch = async (url, init) => {
    try {
      // A redirect is never followed: it would carry the message, or the token, somewhere else.
      const response = await fetch(url, { ...init, redirect: 'manual', signal: controller.signal });
      const { status, headers } = response;
      const answer = { status, retryAfter: headers.get('retry-after'), body: await response.text() };
      if (!isSuccess(answer)) throw errorInAnswer(answer);
      return new Response(WITHOUT_BODY.has(status) ? null : answer.body, { status, headers });
    } catch (error) {
      if (error instanceof SlackError) failure = error;
      else if (controller.signal.aborted) failure = new SlackError('Slack did not answer in time', 'destination');
      else failure = errorInRequest(error);
      throw failure;
    }
  };

  try {
    return await request(watchedFetch);
  } catch {
    throw failure ?? new SlackError("Slack's answer could not be understood", 'destination');
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

/** A proxy's sign-in page also comes with a 200. */
function isSuccess({ status, body }: SlackAnswer): boolean {
  if (status < 200 || status > 299) return false;
  if (/^\s*(ok)?\s*$/i.test(body)) return true;
  try {
    return (JSON.parse(body) as { ok?: unknown } | null)?.ok !== false;
  } catch {
    return false;
  }
}

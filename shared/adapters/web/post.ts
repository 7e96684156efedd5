import { DeliveryError } from '../../model/ports/destination.ts';
import { SECOND } from '../../model/time.ts';
import { unreachable, waitIn } from './answers.ts';

const TIMEOUT = 10 * SECOND;

/** The service works, and will not take this message. */
const ABOUT_THE_MESSAGE = [400, 413, 422];

export interface PostOptions {
  /** Up to the answer's headers. Its body is never read. */
  readonly timeout?: number;
  readonly signal?: AbortSignal;
}

export interface JsonPost {
  /** What errors call it. */
  readonly service: string;
  readonly url: string;
  readonly body: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** The service never answers with a web page, so one is a proxy's sign-in, which also comes with a 200. */
  readonly refusesPages?: boolean;
}

/** Tries once, and throws only DeliveryError. */
export async function postJson(
  { service, url, body, headers, refusesPages }: JsonPost,
  { timeout = TIMEOUT, signal }: PostOptions,
): Promise<void> {
  const deadline = AbortSignal.timeout(timeout);
  let response: Response;
  try {
    response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': 'podmedic', ...headers },
      body,
      // A redirect would carry the message, or the key, somewhere else.
      redirect: 'manual',
      signal: signal ? AbortSignal.any([deadline, signal]) : deadline,
    });
    await response.body?.cancel();
  } catch (error) {
    throw new DeliveryError(
      deadline.aborted ? `${service} did not answer in time` : unreachable(service, error),
      'destination',
    );
  }
  const { status, ok } = response;
  const isPage = refusesPages && status === 200 && response.headers.get('content-type')?.includes('text/html');
  if (ok && !isPage) return;
  const wait = waitIn(response.headers.get('retry-after')) ?? (status === 429 ? SECOND : undefined);
  const fix = [401, 403, 404].includes(status) ? '; check its address and its secret' : '';
  throw new DeliveryError(
    `${service} answered ${status}${fix}`,
    ABOUT_THE_MESSAGE.includes(status) ? 'message' : 'destination',
    wait,
  );
}

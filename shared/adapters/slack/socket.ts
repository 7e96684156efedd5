// Socket Mode, by which `podmedic run` gets presses with no public address.
import { setTimeout as sleep } from 'node:timers/promises';
import { SocketModeClient } from '@slack/socket-mode';
import * as z from 'zod';
import { jitteredDelay } from '../../model/back-off.ts';
import { messageOf } from '../../model/errors.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { unreachable } from '../web/answers.ts';
import { SILENT } from './client.ts';
import { Presses, type PressOptions } from './presses.ts';

const RETRY = { first: SECOND, longest: 5 * MINUTE };

interface Envelope {
  readonly ack: () => Promise<void>;
  readonly body: unknown;
}

/** Returns when Slack has closed the connection, as it does every few hours, or at `signal`. */
async function listenOnce(
  appToken: string,
  presses: Presses,
  options: PressOptions & { readonly signal: AbortSignal },
): Promise<void> {
  const { apiUrl, signal, log } = options;
  // The client's own reconnection ends the process when Slack refuses the token, so ours takes its place.
  const client = new SocketModeClient({
    appToken,
    logger: SILENT,
    autoReconnectEnabled: false,
    clientOptions: { slackApiUrl: apiUrl, retryConfig: { retries: 0 }, timeout: 10 * SECOND },
  });
  client.on('interactive', ({ ack, body }: Envelope) => {
    Promise.all([ack(), presses.take(body)]).catch((error: unknown) => {
      log.error('a press of a button could not be taken', { reason: messageOf(error) });
    });
  });
  const close = (): void => void client.disconnect().catch(() => undefined);
  const closed = new Promise((resolve) => client.once('disconnected', resolve));
  signal.addEventListener('abort', close, { once: true });
  try {
    await client.start();
    log.info('listening for presses of buttons in Slack');
    if (signal.aborted) close();
    await closed;
  } finally {
    signal.removeEventListener('abort', close);
  }
}

const refusalSchema = z.object({ data: z.object({ error: z.string().regex(/^[a-z_]{1,64}$/) }) });

/** It runs until `signal`. An outage of Slack stops nothing else. */
export async function listenForPresses(
  appToken: string,
  options: PressOptions & { readonly signal: AbortSignal },
): Promise<void> {
  const { signal, log } = options;
  const presses = new Presses(options);
  for (let failures = 0; !signal.aborted;) {
    try {
      await listenOnce(appToken, presses, options);
      failures = 0;
    } catch (error) {
      failures += 1;
      const code = refusalSchema.safeParse(error).data?.data.error;
      const reason =
        code === undefined ? unreachable('Slack', error) : `Slack answered ${code}; check the app-level token`;
      log.warn('buttons in Slack do not work for now', { reason });
    }
    await sleep(jitteredDelay(Math.max(1, failures), RETRY), undefined, { signal }).catch(() => undefined);
  }
}

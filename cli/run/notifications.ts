// Moves the notices of `podmedic run` from its outbox to Slack, beside the engine and never in its way.
import { setMaxListeners } from 'node:events';
import { SlackSender } from '../../shared/adapters/slack/destination.ts';
import { deliver } from '../../shared/delivery/deliver.ts';
import { enqueue } from '../../shared/delivery/enqueue.ts';
import { relayOutbox } from '../../shared/delivery/outbox.ts';
import type { Environment } from '../../shared/model/environment.ts';
import type { DeliveryMeter } from '../../shared/model/metrics.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';
import { SECOND } from '../../shared/model/time.ts';
import { repeat, type Repetition } from './repeat.ts';
import { readSlackEnvironment } from './slack-environment.ts';

/** Other commands, such as `undo`, may leave notices too. */
const OUTBOX_POLL = 5 * SECOND;
/** A request that is cut off is sent again by the next run, though Slack may have taken it. */
const GRACE = 2 * SECOND;

export interface NotificationOptions {
  readonly table: Table;
  readonly env: Environment;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** From `serveMetrics`. */
  readonly watchDestinations?: (names: readonly string[]) => DeliveryMeter;
}

/**
 * Poke it when the outbox has new notices. What is undelivered at `signal` stays in the table. Throws a UserError at
 * once if the environment is wrong.
 */
export function startNotifications({ table, env, log, signal, watchDestinations }: NotificationOptions): Repetition {
  const { settings, apiUrl, warnings } = readSlackEnvironment(env);
  const names = settings.map(({ name }) => name);
  for (const warning of warnings) log.warn(warning);
  if (names.length > 0) log.info('sending notices to Slack', { destinations: names.join(', ') });

  const cutOff = new AbortController();
  // Each destination listens to both, and Node.js takes more than ten listeners for a leak.
  setMaxListeners(0, signal, cutOff.signal);
  signal.addEventListener('abort', () => setTimeout(cutOff.abort.bind(cutOff), GRACE).unref(), { once: true });
  const clock = Date.now;
  const destinations = settings.map(
    ({ name, takes, credential }) =>
      new SlackSender({
        name,
        takes,
        threadsIn: 'channel' in credential ? credential.channel : undefined,
        credential: () => credential,
        apiUrl,
        clock,
        signal: cutOff.signal,
      }),
  );

  const meter = watchDestinations?.(names);
  const context = { table, clock, log, meter, destinations, soleWorker: true, shouldStop: () => signal.aborted };
  const senders = destinations.map((destination) =>
    repeat(`deliver to ${destination.name}`, () => deliver(context, destination), log, signal),
  );
  const relay = repeat(
    'hand on notices',
    async () => {
      await relayOutbox(table, async (notices) => {
        if (destinations.length > 0) await enqueue(context, notices);
        for (const sender of senders) sender.poke();
      });
      return clock() + OUTBOX_POLL;
    },
    log,
    signal,
  );
  return { poke: relay.poke, done: Promise.all([relay, ...senders].map(({ done }) => done)).then(() => undefined) };
}

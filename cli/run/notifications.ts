// Moves the notices of `podmedic run` from its outbox to its destinations, beside the engine and never in its way.
import { setMaxListeners } from 'node:events';
import { createDestinations, type Wiring } from '../../shared/adapters/destinations.ts';
import { appTokenOf } from '../../shared/adapters/slack/credential.ts';
import { deliver } from '../../shared/delivery/deliver.ts';
import { enqueue } from '../../shared/delivery/enqueue.ts';
import { relayOutbox } from '../../shared/delivery/outbox.ts';
import type { DeliveryMeter } from '../../shared/model/metrics.ts';
import type { Table } from '../../shared/model/ports/table.ts';
import type { Logger } from '../../shared/model/ports/telemetry.ts';
import { SECOND } from '../../shared/model/time.ts';
import type { NoticeSetUp } from './notice-set-up.ts';
import { repeat, type Repetition } from './repeat.ts';

/** Other commands, such as `undo`, may leave notices too. */
const OUTBOX_POLL = 5 * SECOND;
/** A request that is cut off is sent again by the next run, though the other side may have taken it. */
const GRACE = 2 * SECOND;

export interface NotificationOptions {
  readonly table: Table;
  readonly setUp: NoticeSetUp;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** From `serveMetrics`. */
  readonly watchDestinations?: (names: readonly string[]) => DeliveryMeter;
}

/** The AWS client is loaded only where there is a topic. */
const lateTopicSender: Wiring['topicSender'] = (config, presentation) => {
  const sender = import('../../shared/adapters/aws/sns.ts').then((sns) => sns.topicSender(config, presentation));
  return async (message) => (await sender)(message);
};

/** Returns at `signal`, or at once where there are no buttons. */
export async function listenToButtons({ table, setUp, log, signal }: NotificationOptions): Promise<void> {
  const {
    settings: { slackButtons: settings },
    readSecret,
    slackApiUrl: apiUrl,
  } = setUp;
  if (!settings) return;
  const { listenForPresses } = await import('../../shared/adapters/slack/socket.ts');
  await listenForPresses(await appTokenOf(settings, readSecret), {
    settings,
    readSecret,
    table,
    log,
    apiUrl,
    signal,
    clock: Date.now,
  });
}

/** Poke it when the outbox has new notices. What is undelivered at `signal` stays in the table. */
export function startNotifications({ table, setUp, log, signal, watchDestinations }: NotificationOptions): Repetition {
  const { settings, readSecret, slackApiUrl: apiUrl, warnings } = setUp;
  const names = settings.destinations.map(({ name }) => name);
  for (const warning of warnings) log.warn(warning);
  if (names.length > 0) log.info('sending notices', { destinations: names.join(', ') });

  const cutOff = new AbortController();
  // Each destination listens to both, and Node.js takes more than ten listeners for a leak.
  setMaxListeners(0, signal, cutOff.signal);
  signal.addEventListener('abort', () => setTimeout(cutOff.abort.bind(cutOff), GRACE).unref(), { once: true });
  const clock = Date.now;
  const presentation = { ...settings, inCluster: setUp.inCluster, hasButtons: settings.slackButtons !== undefined };
  const destinations = createDestinations(settings.destinations, {
    readSecret,
    topicSender: lateTopicSender,
    presentation,
    apiUrl,
    clock,
    signal: cutOff.signal,
  });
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

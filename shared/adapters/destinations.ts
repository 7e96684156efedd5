// From settings to destinations, for the notify function and for `podmedic run` alike.
import {
  type DestinationConfig,
  isDefault,
  type SecretDestinationConfig,
  type SnsDestinationConfig,
} from '../model/destination.ts';
import type { Presentation } from '../model/notice-settings.ts';
import { type Destination, secretOrOutage } from '../model/ports/destination.ts';
import { describeSecret, type SecretReader } from '../model/secret-source.ts';
import type { Clock } from '../model/time.ts';
import type { SlackOptions } from './slack/call.ts';
import { parseSlackCredential, type SlackCredential } from './slack/credential.ts';
import { SlackSender } from './slack/destination.ts';
import { postJson } from './web/post.ts';
import { WEB_AUDIENCES, webCredential, type WebDestinationConfig, webRequest } from './web/senders.ts';

export interface Wiring extends SlackOptions {
  /** Called for each message, so that a rotated secret is used at once. */
  readonly readSecret: SecretReader;
  /** Left to the caller, so that a `run` with no topic loads no AWS client. */
  readonly topicSender: (config: SnsDestinationConfig, presentation: Presentation) => Destination['send'];
  readonly presentation: Presentation;
  readonly clock: Clock;
}

/** Throws a UserError if the secret cannot be what the destination needs. */
export function checkCredential(config: SecretDestinationConfig, secret: string): void {
  if (config.type === 'slack') parseSlackCredential(secret, config.channel, describeSecret(config));
  else webCredential(config, secret);
}

function webSender(config: WebDestinationConfig, wiring: Wiring): Destination['send'] {
  const { readSecret, presentation, clock } = wiring;
  return async (message) => {
    const credential = await secretOrOutage(async () => webCredential(config, await readSecret(config)));
    const request = webRequest(config, credential, { message, presentation, now: clock() });
    if (request) await postJson(request, wiring);
    return undefined;
  };
}

function senderFor(config: DestinationConfig, wiring: Wiring): Pick<Destination, 'audience' | 'threadsIn' | 'send'> {
  if (config.type === 'sns') {
    return {
      audience: config.format === 'json' ? 'programs' : 'people',
      send: wiring.topicSender(config, wiring.presentation),
    };
  }
  if (config.type !== 'slack') return { audience: WEB_AUDIENCES[config.type], send: webSender(config, wiring) };
  const credential = async (): Promise<SlackCredential> =>
    parseSlackCredential(await wiring.readSecret(config), config.channel, describeSecret(config));
  const slack = new SlackSender({ ...wiring, credential });
  return { audience: 'people', threadsIn: config.channel, send: (message) => slack.send(message) };
}

export const createDestinations = (configs: readonly DestinationConfig[], wiring: Wiring): Destination[] =>
  configs.map((config) => ({
    name: config.name,
    takes: isDefault(config, configs) ? 'default' : 'picked',
    impact: config.impact,
    ...senderFor(config, wiring),
  }));

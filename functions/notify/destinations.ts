import { SSMClient } from '@aws-sdk/client-ssm';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { callAws } from '../../shared/adapters/aws/errors.ts';
import { readPath } from '../../shared/adapters/aws/parameter-path.ts';
import { secretReader } from '../../shared/adapters/aws/secrets.ts';
import { topicSender } from '../../shared/adapters/aws/sns.ts';
import { createDestinations } from '../../shared/adapters/destinations.ts';
import { joinParts } from '../../shared/deploy/notice-parts.ts';
import type { NotifySettings } from '../../shared/deploy/notify-function.ts';
import { parameterNames } from '../../shared/model/deployment.ts';
import type { Destination } from '../../shared/model/ports/destination.ts';
import type { Clock } from '../../shared/model/time.ts';

/** The stack's own topic. No configured destination can have this name. */
export const OUTCOME_TOPIC = '_outcomes';

async function readParts({ name, moreSettings }: NotifySettings): Promise<ReturnType<typeof joinParts>> {
  const read = (): Promise<Map<string, string>> =>
    readPath(new SSMClient(clientConfig()), parameterNames(name).description);
  return joinParts(moreSettings === undefined ? new Map() : await callAws('read the settings of notices', read), name);
}

export async function loadDestinations(
  settings: NotifySettings & { readonly slackApiUrl?: string },
  clock: Clock = Date.now,
): Promise<Destination[]> {
  const { destinations: more, presentation } = await readParts(settings);
  const configs = [
    ...settings.destinations,
    ...more.filter(({ name }) => !settings.destinations.some((one) => one.name === name)),
  ];
  const wiring = {
    readSecret: secretReader(clientConfig()),
    topicSender,
    presentation,
    apiUrl: settings.slackApiUrl,
    clock,
  };
  const send = topicSender({ name: OUTCOME_TOPIC, type: 'sns', topicArn: settings.topicArn, format: 'json' }, {});
  return [{ name: OUTCOME_TOPIC, takes: 'all', audience: 'programs', send }, ...createDestinations(configs, wiring)];
}

// The destinations of `podmedic run`: those of its file, and the Slack ones of its environment.
import { checkCredential } from '../../shared/adapters/destinations.ts';
import { readTextFile } from '../../shared/adapters/files/text-file.ts';
import { appTokenOf, botTokenOf } from '../../shared/adapters/slack/credential.ts';
import { type DestinationConfig, isDefault } from '../../shared/model/destination.ts';
import type { Environment } from '../../shared/model/environment.ts';
import { UserError } from '../../shared/model/errors.ts';
import { type NoticeSettings, parseDestinationsFile } from '../../shared/model/notice-settings.ts';
import { describeSecret, type SecretReader } from '../../shared/model/secret-source.ts';
import { buttonsInUse } from '../../shared/model/slack-buttons.ts';
import { readSlackEnvironment } from './slack-environment.ts';

export interface NoticeSetUp {
  readonly settings: NoticeSettings;
  readonly readSecret: SecretReader;
  readonly slackApiUrl: string | undefined;
  readonly inCluster: string | undefined;
  readonly warnings: readonly string[];
}

export function environmentSecrets(env: Environment): SecretReader {
  return (source) => {
    const value = env[source.env ?? ''] ?? '';
    return value.trim() === ''
      ? Promise.reject(new UserError(`${describeSecret(source)} is not set; export it, or name another`))
      : Promise.resolve(value);
  };
}

export const readDestinationsFile = async (path: string): Promise<NoticeSettings> =>
  parseDestinationsFile(await readTextFile(path), path);

/** Throws a UserError if anything is wrong, so that `run` stops at once and not at its first notice. */
export async function readNoticeSetUp(file: string | undefined, env: Environment): Promise<NoticeSetUp> {
  const fromFile: NoticeSettings = file === undefined ? { destinations: [] } : await readDestinationsFile(file);
  const readSecret = environmentSecrets(env);
  // A variable that the file names is the file's, whatever it is called.
  const named = [...fromFile.destinations, fromFile.slackButtons ?? {}, fromFile.slackButtons?.botToken ?? {}].map(
    (one) => ('env' in one ? one.env : undefined),
  );
  const slack = readSlackEnvironment(Object.fromEntries(Object.entries(env).filter(([name]) => !named.includes(name))));

  const destinations: DestinationConfig[] = [
    ...fromFile.destinations.map((config) => ({ ...config, default: isDefault(config, fromFile.destinations) })),
    ...slack.settings.map(({ name, takes, variable, credential }) => ({
      ...({ name, type: 'slack', env: variable, default: takes === 'default' } as const),
      channel: 'channel' in credential ? credential.channel : undefined,
    })),
  ];
  const twice = destinations.find(({ name }, index) => destinations.findIndex((other) => other.name === name) < index);
  if (twice)
    throw new UserError(
      `both ${file ?? ''} and a PODMEDIC_SLACK_ variable give a destination "${twice.name}"; rename one`,
    );
  for (const config of destinations) if (config.type !== 'sns') checkCredential(config, await readSecret(config));

  const slackButtons = buttonsInUse(fromFile.slackButtons);
  if (slackButtons) await appTokenOf(slackButtons, readSecret);
  if (slackButtons?.botToken) await botTokenOf(slackButtons.botToken, readSecret);
  const warnings = [
    ...slack.warnings,
    ...(fromFile.slackButtons && !slackButtons ? ['slackButtons lists no user or group, so there are no buttons'] : []),
  ];
  return {
    settings: { ...fromFile, destinations, slackButtons },
    readSecret,
    slackApiUrl: slack.apiUrl,
    inCluster: /^[a-z0-9./-]+$/.exec(env.PODMEDIC_IN_CLUSTER ?? '')?.[0],
    warnings,
  };
}

// The Slack destinations of `podmedic run`, from its environment.
import { parseSlackCredential, type SlackCredential } from '../../shared/adapters/slack/credential.ts';
import { DESTINATION_NAME, MAX_DESTINATIONS } from '../../shared/model/destination.ts';
import type { Environment } from '../../shared/model/environment.ts';
import { UserError } from '../../shared/model/errors.ts';

export interface SlackSetting {
  readonly name: string;
  readonly takes: 'default' | 'picked';
  /** The one that holds the credential. */
  readonly variable: string;
  readonly credential: SlackCredential;
}

const WEBHOOK = 'PODMEDIC_SLACK_WEBHOOK_URL';
const TOKEN = 'PODMEDIC_SLACK_BOT_TOKEN';
const CHANNEL = 'PODMEDIC_SLACK_CHANNEL';
const API_URL = 'PODMEDIC_SLACK_API_URL';
const VARIABLE = new RegExp(`^(?:${WEBHOOK}|${TOKEN}|${CHANNEL})(_.+)?$`);

/** The name of the destination whose variables have no suffix. */
const DEFAULT_NAME = 'slack';

export interface SlackEnvironment {
  readonly settings: readonly SlackSetting[];
  readonly apiUrl?: string;
  readonly warnings: readonly string[];
}

/** A variable that ends in `_TEAM_A` belongs to the destination `team-a`. An empty one counts as not set. */
export function readSlackEnvironment(env: Environment): SlackEnvironment {
  const values = new Map(
    Object.entries(env).flatMap(([key, value = '']) =>
      key.startsWith('PODMEDIC_SLACK_') && value.trim() !== '' ? [[key, value.trim()] as const] : [],
    ),
  );
  const keys = [...values.keys()].sort();
  const suffixes = new Set(keys.map((key) => VARIABLE.exec(key)).flatMap((match) => (match ? (match[1] ?? '') : [])));
  const settings = [...suffixes].flatMap((suffix) => settingFor(suffix, values));

  const twice = settings.find(({ name }, index) => settings.findIndex((other) => other.name === name) < index);
  if (twice) throw new UserError(`two sets of PODMEDIC_SLACK_ variables give the name "${twice.name}"; rename one`);
  if (settings.length > MAX_DESTINATIONS) {
    throw new UserError(`${settings.length} Slack destinations are set, and the most is ${MAX_DESTINATIONS}`);
  }
  const apiUrl = values.get(API_URL);
  if (apiUrl !== undefined && !(/^https?:\/\//.test(apiUrl) && URL.canParse(apiUrl))) {
    throw new UserError(`${API_URL} is not a URL; give one such as https://slack-gov.com/api/, or unset it`);
  }

  const warnings = keys
    .filter((key) => key !== API_URL && !VARIABLE.test(key))
    .map((key) => `${key} is ignored; podmedic reads ${WEBHOOK}, ${TOKEN} and ${CHANNEL}`);
  if (settings.length > 0 && !settings.some(({ takes }) => takes === 'default')) {
    warnings.push(`notices that pick no destination go to the log only; set ${WEBHOOK} or ${CHANNEL} for them`);
  }
  return { settings, apiUrl, warnings };
}

function settingFor(suffix: string, values: ReadonlyMap<string, string>): SlackSetting[] {
  const webhook = values.get(WEBHOOK + suffix);
  const channel = values.get(CHANNEL + suffix)?.replace(/^(["'])(.+)\1$/, '$2');
  const name = suffix === '' ? DEFAULT_NAME : suffix.slice(1).toLowerCase().replaceAll('_', '-');
  if (!DESTINATION_NAME.test(name)) {
    throw new UserError(
      `PODMEDIC_SLACK_…${suffix} names no valid destination; end it in up to 40 letters, digits and "_"`,
    );
  }
  const setting = (variable: string, secret: string): SlackSetting[] => [
    {
      name,
      takes: suffix === '' ? 'default' : 'picked',
      variable,
      credential: parseSlackCredential(secret, channel, variable),
    },
  ];

  const tokenVariable = values.has(TOKEN + suffix) ? TOKEN + suffix : TOKEN;
  const token = values.get(tokenVariable);
  if (webhook !== undefined) {
    if (channel === undefined || token === undefined) return setting(WEBHOOK + suffix, webhook);
    throw new UserError(`both ${WEBHOOK + suffix} and a bot token with ${CHANNEL + suffix} are set; unset one`);
  }
  if (token === undefined) throw new UserError(`${CHANNEL + suffix} is set, but no bot token; set ${TOKEN} too`);
  if (channel !== undefined) return setting(tokenVariable, token);

  const isSharedOnly = suffix === '' && [...values.keys()].some((key) => key.startsWith(`${CHANNEL}_`));
  if (isSharedOnly) return [];
  throw new UserError(`${tokenVariable} is set, but no channel; set ${CHANNEL + suffix} to a channel's ID or name`);
}

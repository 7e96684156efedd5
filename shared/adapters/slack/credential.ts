import { UserError } from '../../model/errors.ts';
import { jsonText } from '../../model/json-text.ts';
import { type SecretReader, type SecretSource, valueIn, valuesIn } from '../../model/secret-source.ts';
import { isWebAddress } from '../../model/web-address.ts';

export type SlackCredential = { readonly webhook: string } | { readonly token: string; readonly channel: string };

const TOKEN = /^xox[a-z][.-][\w.-]+$/;

const isToken = (value: string): boolean => TOKEN.test(value);

/** These take any POST and answer that all is well, so a notice would count as delivered and reach nobody. */
function otherKindOf(url: string): string | undefined {
  const { hostname, pathname } = new URL(url);
  if (
    /(^|\.)(powerplatform\.com|logic\.azure\.(com|us)|office\.com)$/.test(hostname) ||
    pathname.includes('/triggers/manual/')
  ) {
    return 'a Microsoft Teams URL; give the destination "type: teams"';
  }
  return /^\/(triggers|workflows)\//.test(pathname)
    ? 'the URL of a Slack workflow, which shows no notice; make an incoming webhook (https://hooks.slack.com/services/…)'
    : undefined;
}

/** `source` says where the secret came from. No error quotes the secret itself. */
export function parseSlackCredential(secret: string, channel: string | undefined, source: string): SlackCredential {
  const [value, ...others] = valuesIn(secret).filter((one) => isToken(one) || isWebAddress(one));
  if (value === undefined && secret.includes('{') && !jsonText.safeParse(secret).success) {
    throw new UserError(`${source} is not valid JSON; mend it, or store the bare webhook URL or bot token`);
  }
  if (value === undefined) {
    throw new UserError(
      `${source} holds neither a webhook URL (https://hooks.slack.com/services/…) nor a bot token (xoxb-…)`,
    );
  }
  if (others.length > 0) throw new UserError(`${source} holds more than one webhook URL or bot token; keep just one`);
  const otherKind = isWebAddress(value) ? otherKindOf(value) : undefined;
  if (otherKind !== undefined) throw new UserError(`${source} holds ${otherKind}`);
  if (isWebAddress(value)) return { webhook: value };
  if (channel === undefined) throw new UserError(`${source} holds a bot token, which needs a channel to post in`);
  return { token: value, channel };
}

export const signingSecretOf = async (source: SecretSource, read: SecretReader): Promise<string> =>
  valueIn(await read(source), source, "the Slack app's signing secret", (value) => /^\w{16,}$/.test(value));

export const appTokenOf = async (source: SecretSource, read: SecretReader): Promise<string> =>
  valueIn(await read(source), source, 'an app-level token (xapp-…) with the scope connections:write', (value) =>
    /^xapp-[\w-]+$/.test(value),
  );

export const botTokenOf = async (source: SecretSource, read: SecretReader): Promise<string> =>
  valueIn(await read(source), source, 'a bot token (xoxb-…)', isToken);

// The checks of destinations and of Slack's buttons. None posts a message or raises an alert.
import { createHmac } from 'node:crypto';
import { checkCredential } from '../../shared/adapters/destinations.ts';
import { readTextFile } from '../../shared/adapters/files/text-file.ts';
import { appManifestSchema, manifestProblems } from '../../shared/adapters/slack/app-manifest.ts';
import { checkSlack } from '../../shared/adapters/slack/check.ts';
import { checkAppToken, membersOfGroup } from '../../shared/adapters/slack/client.ts';
import { appTokenOf, botTokenOf, signingSecretOf } from '../../shared/adapters/slack/credential.ts';
import { postJson } from '../../shared/adapters/web/post.ts';
import { type Check, failed, passed, skipped, warned } from '../../shared/deploy/cluster-checks.ts';
import type { SecretDestinationConfig } from '../../shared/model/destination.ts';
import type { Environment } from '../../shared/model/environment.ts';
import { UserError } from '../../shared/model/errors.ts';
import { counted } from '../../shared/model/input/wording.ts';
import { DeliveryError } from '../../shared/model/ports/destination.ts';
import type { Runtime, SecretReader } from '../../shared/model/secret-source.ts';
import { type ButtonSettings, buttonsInUse } from '../../shared/model/slack-buttons.ts';
import { SECOND } from '../../shared/model/time.ts';
import { parseYaml } from '../../shared/model/yaml-input.ts';
import { environmentSecrets, readDestinationsFile } from '../run/notice-set-up.ts';
import { attempt } from './attempt.ts';

export interface SlackDoctoring {
  readonly apiUrl?: string;
  /** A file with the manifest that the Slack app has now. */
  readonly manifestFile?: string;
}

export async function checkSecretDestination(
  destination: SecretDestinationConfig,
  readSecret: SecretReader,
  { apiUrl }: SlackDoctoring,
): Promise<Check> {
  const { type, name } = destination;
  const secret = await readSecret(destination);
  if (type !== 'slack') {
    checkCredential(destination, secret);
    return passed(type, `${name}: its secret has the right form; only a real notice can show that it is taken`);
  }
  const { ok, detail, fix } = await checkSlack({ secret, channel: destination.channel, apiUrl });
  return ok ? passed(type, `${name}: ${detail}`) : failed(type, `${name}: ${detail}`, fix);
}

const ID = 'slack-buttons';

/** Slack's errors are the fault of the set-up that is being checked. */
const trying = (check: () => Promise<Check>): Promise<Check[]> =>
  attempt(ID, () =>
    check().catch((error: unknown) => {
      throw error instanceof DeliveryError ? new UserError(error.message) : error;
    }),
  );

/** A request that is signed as Slack signs, and holds no press. */
async function checkEndpoint(url: string, signingSecret: string): Promise<Check> {
  const [body, timestamp] = ['ssl_check=1', String(Math.floor(Date.now() / SECOND))];
  const signature = createHmac('sha256', signingSecret).update(`v0:${timestamp}:${body}`).digest('hex');
  const headers = {
    'content-type': 'application/x-www-form-urlencoded',
    'x-slack-request-timestamp': timestamp,
    'x-slack-signature': `v0=${signature}`,
  };
  await postJson({ service: `The function at ${url}`, url, body, headers }, {});
  return passed(ID, `${url} takes a request that is signed with the stored secret`);
}

async function checkManifest(file: string, url: string | undefined, settings: ButtonSettings): Promise<Check> {
  const problems = manifestProblems(parseYaml(await readTextFile(file), file, appManifestSchema), url, settings);
  return problems.length === 0
    ? passed(ID, "the app's manifest fits")
    : failed(
        ID,
        `the app's manifest does not fit: ${problems.join('; ')}`,
        'paste what "podmedic slack-manifest" prints into the app\'s settings',
      );
}

/** `url` is absent for `run`, and before a deploy. */
export async function checkButtons(
  settings: ButtonSettings,
  { runtime, url }: { runtime: Runtime; url?: string },
  readSecret: SecretReader,
  { apiUrl, manifestFile }: SlackDoctoring,
): Promise<Check[]> {
  const checkSecret = async (): Promise<Check> => {
    if (runtime === 'run') {
      await checkAppToken(await appTokenOf(settings, readSecret), { apiUrl });
      return passed(ID, 'the app-level token may open a socket');
    }
    const signingSecret = await signingSecretOf(settings, readSecret);
    return url === undefined ? passed(ID, 'the signing secret is there') : checkEndpoint(url, signingSecret);
  };
  const checkGroup = async (group: string): Promise<Check> => {
    const members = await membersOfGroup(await botTokenOf(settings.botToken ?? {}, readSecret), group, { apiUrl });
    return members.length > 0
      ? passed(ID, `the group ${group} has ${counted(members.length, 'member')}`)
      : warned(ID, `the group ${group} is empty`, 'add people to it');
  };
  const canCompare = manifestFile !== undefined && (runtime === 'run' || url !== undefined);
  const checks = [
    trying(checkSecret),
    ...(settings.groups ?? []).map((group) => trying(() => checkGroup(group))),
    canCompare
      ? trying(() => checkManifest(manifestFile, url, settings))
      : Promise.resolve([
          skipped(
            ID,
            "to check the app itself, save its manifest from Slack's settings, and pass --slack-manifest FILE",
          ),
        ]),
  ];
  return (await Promise.all(checks)).flat();
}

/** For `podmedic run`, with no AWS. */
export async function checkDestinationsFile(file: string, env: Environment, slack: SlackDoctoring): Promise<Check[]> {
  const { destinations, slackButtons } = await readDestinationsFile(file);
  const readSecret = environmentSecrets(env);
  const buttons = buttonsInUse(slackButtons);
  const checks = destinations.map((destination) =>
    attempt(destination.type, async () =>
      destination.type === 'sns'
        ? skipped('sns', `${destination.name}: not checked`)
        : checkSecretDestination(destination, readSecret, slack),
    ),
  );
  return (
    await Promise.all([
      ...checks,
      buttons ? checkButtons(buttons, { runtime: 'run' }, readSecret, slack) : Promise.resolve([]),
    ])
  ).flat();
}

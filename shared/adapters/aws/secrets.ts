import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { UserError } from '../../model/errors.ts';
import { describeSecret, type SecretReader, type SecretSource } from '../../model/secret-source.ts';
import type { ClientConfig } from './clients.ts';
import { callAwsUnless } from './errors.ts';

interface SecretClients {
  /** A secret can only be read in its own region. Undefined stands for the deployment's. */
  readonly secretsManager: (region: string | undefined) => SecretsManagerClient;
  readonly ssm: SSMClient;
}

async function readSecret(source: SecretSource, { secretsManager, ssm }: SecretClients): Promise<string> {
  const what = describeSecret(source);
  if (source.secret !== undefined) {
    const command = new GetSecretValueCommand({ SecretId: source.secret });
    const client = secretsManager(/^arn:[^:]+:secretsmanager:([^:]+):/.exec(source.secret)?.[1]);
    const found = await callAwsUnless('ResourceNotFoundException', `read ${what}`, () => client.send(command));
    if (!found) throw missing(what);
    if (found.SecretString === undefined) throw new UserError(`${what} is binary; store it as text`);
    return found.SecretString;
  }
  const command = new GetParameterCommand({ Name: source.parameter, WithDecryption: true });
  const found = await callAwsUnless('ParameterNotFound', `read ${what}`, () => ssm.send(command));
  if (found?.Parameter?.Value === undefined) throw missing(what);
  return found.Parameter.Value;
}

const missing = (what: string): UserError =>
  new UserError(`${what} does not exist in this account and region; create it`);

export function secretReader(config: ClientConfig): SecretReader {
  const byRegion = new Map<string | undefined, SecretsManagerClient>();
  const secretsManager = (region = config.region): SecretsManagerClient => {
    const client = byRegion.get(region) ?? new SecretsManagerClient({ ...config, region });
    byRegion.set(region, client);
    return client;
  };
  const ssm = new SSMClient(config);
  return (source) => readSecret(source, { secretsManager, ssm });
}

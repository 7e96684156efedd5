import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { DynamoTable } from '../../shared/adapters/aws/dynamo-table.ts';
import { secretReader } from '../../shared/adapters/aws/secrets.ts';
import { signingSecretOf } from '../../shared/adapters/slack/credential.ts';
import { Presses } from '../../shared/adapters/slack/presses.ts';
import { parseButtonsEnvironment } from '../../shared/deploy/buttons-function.ts';
import { ExpiringMap } from '../../shared/engine/read/expiring-map.ts';
import { describeSecret, type SecretReader } from '../../shared/model/secret-source.ts';
import { MINUTE, SECOND } from '../../shared/model/time.ts';
import { createLogger } from '../common/telemetry.ts';
import { answerRequest, type Endpoint } from './endpoint.ts';

const { tableName, buttons: settings, slackApiUrl: apiUrl } = parseButtonsEnvironment(process.env);

const fromAws = secretReader(clientConfig());

/** So that a flood of forged requests costs no call each. A rotated secret works within a minute. */
const recent = new ExpiringMap<string>(MINUTE, 2);
const readSecret: SecretReader = async (source) => {
  const secret = recent.get(describeSecret(source), Date.now());
  if (secret !== undefined) return secret;
  const fresh = await fromAws(source);
  recent.set(describeSecret(source), fresh, Date.now());
  return fresh;
};

const table = new DynamoTable(new DynamoDBClient(clientConfig()), tableName);
const endpoint: Endpoint = {
  signingSecret: () => signingSecretOf(settings, readSecret),
  // Slack waits three seconds for the answer to a press.
  presses: new Presses({
    settings,
    readSecret,
    table,
    apiUrl,
    timeout: SECOND,
    clock: Date.now,
    log: createLogger('buttons'),
  }),
  clock: Date.now,
};

export const handler = (event: APIGatewayProxyEventV2): Promise<APIGatewayProxyStructuredResultV2> =>
  answerRequest(endpoint, event);

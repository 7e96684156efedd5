// One request to the function URL that Slack sends presses to. Anybody can call it, so the signature is the only gate.
// By its path, so that the bundle leaves out the rest of Bolt and its web server.
import { isValidSlackRequest } from '@slack/bolt/dist/receivers/verify-request.js';
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { Presses } from '../../shared/adapters/slack/presses.ts';
import { jsonText } from '../../shared/model/json-text.ts';
import type { Clock } from '../../shared/model/time.ts';

/** A press carries its whole message, which is far smaller. */
const LARGEST_BODY = 256 * 1024;

export interface Endpoint {
  readonly signingSecret: () => Promise<string>;
  readonly presses: Presses;
  readonly clock: Clock;
}

export async function answerRequest(
  { signingSecret, presses, clock }: Endpoint,
  event: APIGatewayProxyEventV2,
): Promise<APIGatewayProxyStructuredResultV2> {
  const { 'x-slack-signature': signature, 'x-slack-request-timestamp': timestamp = '' } = event.headers;
  if ((event.body?.length ?? 0) > LARGEST_BODY) return { statusCode: 413 };
  if (signature === undefined || !/^\d{1,12}$/.test(timestamp)) return { statusCode: 401 };

  const body = Buffer.from(event.body ?? '', event.isBase64Encoded ? 'base64' : 'utf8').toString();
  const headers = { 'x-slack-signature': signature, 'x-slack-request-timestamp': Number(timestamp) };
  if (!isValidSlackRequest({ signingSecret: await signingSecret(), body, headers, nowMilliseconds: clock() }))
    return { statusCode: 401 };
  await presses.take(jsonText.safeParse(new URLSearchParams(body).get('payload')).data);
  return { statusCode: 200 };
}

// The destinations and buttons that the on-call scenarios need, for a deployment.
import { PutParameterCommand } from '@aws-sdk/client-ssm';
import { expect } from 'vitest';
import type { Harness } from '../../support/aws/harness.ts';
import { type FakeServices, SERVICES } from '../../support/fake-services.ts';
import { SIGNING_SECRET, signedRequest } from '../../support/fake-slack.ts';
import type { Desk } from '../scenarios/on-call.ts';

export const deskConfig = (services: FakeServices) => ({
  // The first takes the other scenarios' notices.
  destinations: SERVICES.toReversed().map((type) =>
    services.config(type, { parameter: `/desk/${type}`, ...(type === 'pagerduty' && { impact: 'down' }) }),
  ),
  slackButtons: { users: ['UADA', 'UBOB'], parameter: '/desk/signing' },
});

export async function openDesk({ stack }: Harness, services: FakeServices): Promise<Desk> {
  const secrets = [...SERVICES.map((type) => [type, services.secret(type)]), ['signing', SIGNING_SECRET]];
  for (const [name, Value] of secrets) {
    await stack.aws.ssm.send(new PutParameterCommand({ Name: `/desk/${name}`, Value, Type: 'SecureString' }));
  }
  return {
    services,
    async press(id, action_id, value) {
      const actions = [{ action_id, action_ts: String(Date.now()), value: JSON.stringify(value) }];
      const request = signedRequest({ type: 'block_actions', user: { id }, actions });
      expect(await stack.functionOf('buttons').invoke(request)).toEqual({ statusCode: 200 });
    },
  };
}

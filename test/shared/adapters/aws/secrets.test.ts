import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { expect, it, onTestFinished, vi } from 'vitest';
import { secretReader } from '../../../../shared/adapters/aws/secrets.ts';

it.each([
  ['slack/hook', 'eu-west-1'],
  ['arn:aws:secretsmanager:ap-south-1:123456789012:secret:slack/hook-AbCdEf', 'ap-south-1'],
])('reads %s in its region', async (secret, region) => {
  const send = vi.spyOn(SecretsManagerClient.prototype, 'send').mockImplementation(async function () {
    return { SecretString: await this.config.region() };
  });
  onTestFinished(() => send.mockRestore());
  expect(await secretReader({ region: 'eu-west-1' })({ secret })).toBe(region);
});

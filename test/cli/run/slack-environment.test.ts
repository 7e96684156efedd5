import { expect, it } from 'vitest';
import { readSlackEnvironment } from '../../../cli/run/slack-environment.ts';

const webhook = 'https://hooks.example/S3cret';
const token = ['xoxb', '1', 'S3cret'].join('-');
const read = (variables: Record<string, string>) =>
  readSlackEnvironment(
    Object.fromEntries(Object.entries(variables).map(([key, value]) => [`PODMEDIC_SLACK_${key}`, value])),
  );

it('has no destination when nothing is set, or only to empty values', () => {
  expect(read({ WEBHOOK_URL: '', BOT_TOKEN: ' ' })).toEqual({ settings: [], warnings: [] });
});

it('names destinations by suffix, and lets channels share the token', () => {
  expect(read({ WEBHOOK_URL: webhook, BOT_TOKEN: token, CHANNEL_TEAM_A: '"#team"' }).settings).toMatchObject([
    { name: 'slack', takes: 'default', credential: { webhook } },
    { name: 'team-a', takes: 'picked', credential: { token, channel: '#team' } },
  ]);
});

it('warns of a misspelt variable, and when nothing takes the unrouted notices', () => {
  expect(read({ WEBHOOK: webhook }).warnings).toEqual([expect.stringMatching(/^PODMEDIC_SLACK_WEBHOOK is ignored/)]);
  expect(read({ BOT_TOKEN: token, CHANNEL_A: '#a' }).warnings).toEqual([expect.stringContaining('log only')]);
});

it.each([
  [{ WEBHOOK_URL: 'S3cret' }, 'PODMEDIC_SLACK_WEBHOOK_URL holds neither'],
  [{ WEBHOOK_URL: 'https://hooks.slack.com/triggers/T1/2/S3cret' }, 'a Slack workflow'],
  [{ WEBHOOK_URL: 'https://hooks.slack.com/workflows/T1/2/S3cret' }, 'a Slack workflow'],
  [{ WEBHOOK_URL: 'https://a.webhook.office.com/webhookb2/S3cret' }, 'Microsoft Teams'],
  [{ WEBHOOK_URL: 'https://a.api.powerplatform.com/flow?sig=S3cret' }, 'Microsoft Teams'],
  [{ BOT_TOKEN: token }, 'set PODMEDIC_SLACK_CHANNEL '],
  [{ BOT_TOKEN_A: token }, 'set PODMEDIC_SLACK_CHANNEL_A '],
  [{ CHANNEL: '#ops' }, 'no bot token'],
  [{ WEBHOOK_URL: webhook, BOT_TOKEN: token, CHANNEL: '#ops' }, 'unset one'],
  [{ WEBHOOK_URL: webhook, WEBHOOK_URL_SLACK: webhook }, 'rename one'],
  [{ 'WEBHOOK_URL_A/B': webhook }, 'no valid destination'],
  [{ WEBHOOK_URL: webhook, API_URL: 'slack.example' }, 'not a URL'],
  [Object.fromEntries(Array.from({ length: 101 }, (_, n) => [`WEBHOOK_URL_${n}`, webhook])), 'the most is 100'],
])('refuses what cannot work, and quotes no secret (%#)', (variables, message) => {
  expect(() => read(variables)).toThrow(message);
  expect(() => read(variables)).not.toThrow(/S3cret/);
});

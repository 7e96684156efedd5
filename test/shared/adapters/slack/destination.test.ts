import { inspect } from 'node:util';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { checkSlack } from '../../../../shared/adapters/slack/check.ts';
import { SlackSender } from '../../../../shared/adapters/slack/destination.ts';
import type { Message } from '../../../../shared/model/ports/destination.ts';
import { FakeSlack, type Fault, FAULTS } from '../../../support/fake-slack.ts';
import { aNotice, NOTICE_TIME } from '../../../support/notices.ts';

let slack: FakeSlack;
beforeEach(async () => void (slack = await FakeSlack.start()));
afterEach(() => slack.stop());

function destination(by: 'webhook' | 'bot', timeout?: number) {
  const credential = by === 'bot' ? { token: slack.token, channel: '#ops' } : { webhook: slack.webhook() };
  const common = { apiUrl: slack.apiUrl, timeout };
  return new SlackSender({ ...common, credential: () => credential, clock: () => NOTICE_TIME });
}
const opened: Message = { kind: 'notice', notice: aNotice('opened', 'web'), late: false };

describe.each(['webhook', 'bot'] as const)('by %s', (by) => {
  it('posts one valid message, with no previews', async () => {
    await destination(by).send(opened);
    expect(slack.posts).toMatchObject([
      { text: 'Stuck: Deployment/web in shop on prod (app-error)', unfurl_links: false, link_names: false },
    ]);
    expect(slack.texts()[0]).toContain('log: panic: no such table: orders');
  });

  it.each<[string, Fault, object]>([
    ['429', FAULTS['429'], { retryAfter: 2000 }],
    ['429 with no Retry-After', { status: 429 }, { retryAfter: 1000 }],
    ['500', FAULTS['500'], { message: 'Slack answered 500 rollup_error', retryAfter: undefined }],
    ['ok: false', FAULTS['ok: false'], { message: 'Slack answered 200 internal_error' }],
    ['silence', 'silence', { message: 'Slack did not answer in time' }],
    ['a cut connection', 'reset', { message: expect.stringContaining('could not be reached') }],
    ['a revoked webhook', { status: 404, body: 'no_service' }, { message: expect.stringContaining('make a new') }],
    ['a sign-in page', { status: 200, body: '<html>Sign in</html>' }, { message: 'Slack answered 200' }],
    ['a redirect', { status: 307, headers: { location: '/elsewhere' } }, { message: 'Slack answered 307' }],
  ])('tries once on %s, and blames the destination', async (_, fault, expected) => {
    slack.fault = () => fault;
    const sending = destination(by, fault === 'silence' ? 100 : undefined).send(opened);
    await expect(sending).rejects.toMatchObject({ fault: 'destination', ...expected });
    expect(slack.requests.length).toBeLessThanOrEqual(1);
  });

  it('lets no secret into an error or onto the console, even if the answer quotes it', async () => {
    const printed = (['debug', 'info', 'warn', 'error'] as const).map((level) => vi.spyOn(console, level));
    const quoted = `${slack.webhook()} ${slack.token}`;
    const sender = destination(by);
    const errors = [];
    for (const status of [200, 400, 429, 502]) {
      for (const body of [quoted, JSON.stringify({ ok: false, error: quoted })]) {
        slack.fault = () => ({ status, body });
        errors.push(await sender.send(opened).catch((error) => error));
      }
    }
    await slack.stop();
    errors.push(await sender.send(opened).catch((error) => error));

    expect(errors.filter((error) => error instanceof Error)).toHaveLength(9);
    expect(inspect(errors, { depth: 10, showHidden: true })).not.toMatch(/S3cret/);
    expect(printed.flatMap((spy) => spy.mock.calls)).toEqual([]);
  });

  it('falls back to bare text if the blocks are refused, and blames the message if that is too', async () => {
    const refusal =
      by === 'bot'
        ? { status: 200, body: '{"ok":false,"error":"invalid_blocks"}' }
        : { status: 400, body: 'invalid_blocks' };
    slack.fault = ({ blocks }) => blocks && refusal;
    await destination(by).send(opened);
    expect(slack.texts()).toEqual([
      expect.stringMatching(/^```\nStuck: Deployment\/web[^]*incidents show inc-web\n```$/),
    ]);

    slack.fault = () => refusal;
    await expect(destination(by).send(opened)).rejects.toMatchObject({ fault: 'message' });
  });
});

describe('with a bot token', () => {
  it('replies in the thread, shows giving up in the channel too, and edits the first message', async () => {
    const bot = destination('bot');
    const first = (await bot.send(opened))!;
    await bot.send({ kind: 'notice', notice: aNotice('acted', 'web'), late: false, replyTo: first });
    const gaveUp = aNotice('gave-up', 'web');
    await bot.send({ kind: 'notice', notice: gaveUp, late: false, replyTo: first });
    await bot.send({ kind: 'edit', notice: gaveUp, target: first });

    expect(slack.posts.map((post) => [post.text?.split(':')[0], post.thread_ts, post.reply_broadcast])).toEqual([
      ['Gave up', undefined, undefined],
      ['Acted', first.ts, undefined],
      ['Gave up', first.ts, true],
    ]);
  });

  it('posts in the channel if the thread is gone, and does not blame the destination for the edit', async () => {
    const [notice, gone] = [aNotice('resolved', 'web'), { channel: 'C0OPS', ts: '1.1' }];
    await destination('bot').send({ kind: 'notice', notice, late: false, replyTo: gone });
    expect(slack.texts()).toEqual([expect.stringContaining('Resolved: Deployment/web')]);
    for (const target of [gone, { channel: 'C0DELETED', ts: '1.1' }]) {
      await expect(destination('bot').send({ kind: 'edit', notice, target })).rejects.toMatchObject({
        fault: 'message',
      });
    }
  });
});

describe('checkSlack', () => {
  const check = (secret: string, channel?: string) => checkSlack({ secret, channel, apiUrl: slack.apiUrl });

  it('passes a live webhook and a good token, and posts nothing', async () => {
    expect(await check(slack.webhook())).toEqual({ ok: true, detail: 'the webhook is live' });
    expect(await check(slack.token, '#ops')).toMatchObject({ ok: true, detail: expect.stringContaining('Example') });
    expect(slack.posts).toEqual([]);
  });

  it('gives the fix for each failure, and never the secret', async () => {
    slack.scopes = 'channels:read';
    const results = [
      await check(`${slack.webhook()}x`),
      await check(`${slack.token}x`, '#ops'),
      await check(slack.token, '#ops'),
      await check(slack.token),
      await check('S3cret'),
    ];
    expect(results.map(({ ok, fix }) => !ok && fix)).toEqual(
      ['new incoming webhook', 'reinstall', 'chat:write', 'channel', 'store a webhook'].map((fix) =>
        expect.stringContaining(fix),
      ),
    );
    expect(JSON.stringify(results)).not.toContain('S3cret');
  });
});

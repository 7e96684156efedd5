import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { answerRequest } from '../../../functions/buttons/endpoint.ts';
import { Presses } from '../../../shared/adapters/slack/presses.ts';
import { listenForPresses } from '../../../shared/adapters/slack/socket.ts';
import { Rig } from '../../support/engine-rig.ts';
import { FakeSlack, FAULTS, SIGNING_SECRET, signedRequest } from '../../support/fake-slack.ts';
import { recordingLog } from '../../support/notices.ts';

let slack: FakeSlack;
beforeEach(async () => void (slack = await FakeSlack.start()));
afterEach(() => slack.stop());

async function awaitingApproval() {
  const rig = new Rig([{ name: 'ask', when: { restarts: 2 }, then: { action: 'delete-pod', approval: 'required' } }]);
  rig.cluster.workload('Deployment', 'web', 'crash');
  await rig.run('3m', 10_000);
  const { id, approval } = await rig.incident();
  slack.groups.SONCALL = ['UBOB'];
  const options = {
    settings: { users: ['UADA'], groups: ['SONCALL'], botToken: { env: 'BOT' } },
    readSecret: async () => slack.token,
    ...{ table: rig.table, clock: rig.clock, log: recordingLog(), apiUrl: slack.apiUrl },
  };
  const endpoint = { signingSecret: async () => SIGNING_SECRET, presses: new Presses(options), clock: Date.now };
  return {
    rig,
    options,
    press: (user: string, button = 'approve') => slack.pressOf(user, button, { incident: id, request: approval.id }),
    send: async (request: object) => (await answerRequest(endpoint, request as any)).statusCode,
    async writes() {
      await rig.run('1m');
      return rig.writes().length;
    },
  };
}

describe('the function URL', () => {
  it.each(['UADA', 'UBOB'])('takes a yes from %s, and says so to everybody', async (user) => {
    const { press, send, writes } = await awaitingApproval();
    expect([await send(signedRequest(press(user))), await writes()]).toEqual([200, 1]);
    expect(slack.answers).toMatchObject([{ response_type: 'in_channel', text: expect.stringContaining(user) }]);
  });

  it('changes nothing for a bad, stale, borrowed or missing signature', async () => {
    const { rig, press, send, writes } = await awaitingApproval();
    const good = signedRequest(press('UADA'));
    const forged = [
      signedRequest(press('UADA'), { secret: 'guess' }),
      signedRequest(press('UADA'), { at: Date.now() - 6 * 60_000 }),
      { ...good, headers: signedRequest(press('UEVE')).headers },
      { ...good, headers: { ...good.headers, 'x-slack-signature': 'v0=' } },
      { ...good, headers: {} },
    ];
    expect(await Promise.all(forged.map(send))).toEqual(Array(5).fill(401));
    expect(await send({ ...good, body: 'x'.repeat(300_000) })).toBe(413);
    expect([await rig.table.list('click'), await writes(), slack.requests]).toEqual([[], 0, []]);
  });

  it.each(['approve', 'reject', 'acknowledge', 'pause'])(
    'takes no %s from anybody else, and tells only them',
    async (button) => {
      const { rig, press, send } = await awaitingApproval();
      await send(signedRequest(press('UEVE', button)));
      expect(await rig.table.list('click')).toEqual([]);
      expect(slack.answers).toMatchObject([{ response_type: 'ephemeral', text: expect.stringContaining('not among') }]);
    },
  );

  it('lets nobody in by a group that it cannot read', async () => {
    const { press, send, writes } = await awaitingApproval();
    slack.fault = (_, path) => (path.includes('usergroups') ? FAULTS['500'] : undefined);
    await send(signedRequest(press('UBOB')));
    expect([await writes(), slack.answers[0].text]).toEqual([0, expect.stringContaining('could not check')]);
  });

  it('does not pause again for a replay, once somebody has resumed', async () => {
    const { rig, press, send, writes } = await awaitingApproval();
    const pause = signedRequest(press('UADA', 'pause'));
    await send(pause).then(writes);
    await rig.setPaused(false);
    await send(pause).then(writes);
    await send(signedRequest(press('UADA')));
    expect([await writes(), slack.answers.length]).toEqual([1, 2]);
  });

  it('answers only to Slack', async () => {
    const [{ press, send }, other] = [await awaitingApproval(), await FakeSlack.start()];
    onTestFinished(() => other.stop());
    await send(signedRequest({ ...press('UADA'), response_url: other.webhook() }));
    expect(other.requests).toEqual([]);
  });
});

describe('Socket Mode', () => {
  const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 30_000, interval: 20 });

  function listen(token: string, options: any) {
    const controller = new AbortController();
    const done = listenForPresses(token, { ...options, signal: controller.signal });
    onTestFinished(() => (controller.abort(), done));
  }

  it('connects again when Slack hangs up, and takes presses by the same rules', async () => {
    const { options, press, writes } = await awaitingApproval();
    const connections = (count: number) =>
      until(() => options.log.lines.filter((line) => line.includes('listening')).length === count);
    listen(slack.appToken, options);
    await connections(1);
    slack.push(press('UEVE'));
    await until(() => slack.answers.length === 1 && slack.acknowledged.length === 1);
    expect(await writes()).toBe(0);

    for (const socket of slack.sockets.clients) socket.terminate();
    await connections(2);
    slack.push(press('UADA'));
    await until(() => slack.answers.length === 2);
    expect(await writes()).toBe(1);
  });

  it('says that a token is refused, without quoting it', async () => {
    const { options } = await awaitingApproval();
    listen(`${slack.appToken}x`, options);
    await until(() => options.log.lines.length > 0);
    expect(options.log.lines[0]).toMatch(/invalid_auth; check the app-level token/);
    expect(options.log.lines.join()).not.toContain('S3cret');
  });
});

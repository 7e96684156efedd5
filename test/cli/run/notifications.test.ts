import { describe, it, type TestContext, vi } from 'vitest';
import { readNoticeSetUp } from '../../../cli/run/notice-set-up.ts';
import { startNotifications } from '../../../cli/run/notifications.ts';
import type { Notice } from '../../../shared/model/notice.ts';
import { notices } from '../../../shared/model/records.ts';
import { FakeSlack, FAULTS } from '../../support/fake-slack.ts';
import { MemoryTable } from '../../support/memory-table.ts';
import { aNotice, recordingLog } from '../../support/notices.ts';

const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 30_000, interval: 20 });

async function setUp({ onTestFinished }: TestContext) {
  const [slack, table, log] = [await FakeSlack.start(), new MemoryTable(), recordingLog()];
  onTestFinished(() => slack.stop());
  async function start(env: Record<string, string>) {
    const controller = new AbortController();
    const { poke, done } = startNotifications({
      table,
      setUp: await readNoticeSetUp(undefined, env),
      log,
      signal: controller.signal,
    });
    const stop = () => (controller.abort(), done);
    onTestFinished(stop);
    async function store(...made: Notice[]) {
      await table.transact(made.map((notice) => notices.put(notice.id, notice, undefined)));
      poke();
    }
    return { stop, store };
  }
  return { slack, table, log, start };
}

describe.concurrent('the notices of podmedic run', () => {
  it.for(Object.entries(FAULTS))(
    'survive %s and a restart, and delay no other destination',
    async ([, fault], context) => {
      const { slack, log, start } = await setUp(context);
      const env = {
        PODMEDIC_SLACK_WEBHOOK_URL: slack.webhook('ops'),
        PODMEDIC_SLACK_WEBHOOK_URL_TEAM: slack.webhook('team'),
      };
      slack.fault = (_, path) => (path.includes('ops') ? fault : undefined);
      const first = await start(env);
      await first.store(aNotice('opened', 'web', { destinations: ['slack', 'team'] }), aNotice('resolved', 'web'));
      await until(() => slack.texts('team').length === 1 && slack.requests.length >= 2);
      await first.stop();
      context.expect(slack.texts('ops')).toEqual([]);

      slack.fault = () => undefined;
      await start(env);
      await until(() => slack.texts('ops').length === 2);
      context.expect(slack.posts.map(({ text }) => text?.split(':')[0])).toEqual(['Stuck', 'Stuck', 'Resolved']);
      context.expect(log.lines.join()).toContain('cannot be delivered');
      context.expect(log.lines.join()).not.toContain('S3cret');
    },
  );

  it('go in a thread with a bot token, whose first message shows the state', async (context) => {
    const { slack, start } = await setUp(context);
    const { store } = await start({
      PODMEDIC_SLACK_BOT_TOKEN: slack.token,
      PODMEDIC_SLACK_CHANNEL: '#ops',
      PODMEDIC_SLACK_API_URL: slack.apiUrl,
    });
    await store(aNotice('opened', 'web'), aNotice('resolved', 'web'));
    await until(() => slack.posts[0]?.edits === 1);
    context.expect(slack.posts.map(({ text, thread_ts }) => [text?.split(':')[0], thread_ts])).toEqual([
      ['Resolved', undefined],
      ['Resolved', slack.posts[0]?.ts],
    ]);
  });

  it('do not pile up when there is no destination', async (context) => {
    const { table, start } = await setUp(context);
    await (await start({})).store(aNotice('opened', 'web'));
    await until(async () => (await table.list('notice')).length === 0);
    context.expect(await table.list('delivery')).toEqual([]);
  });

  it('stay in the outbox while the table refuses to queue them', async (context) => {
    const { slack, table, log, start } = await setUp(context);
    const transact = table.transact.bind(table);
    const full = vi
      .spyOn(table, 'transact')
      .mockImplementation((writes) =>
        writes[0]?.collection === 'delivery' ? Promise.reject(new Error('disk full')) : transact(writes),
      );
    const { store } = await start({ PODMEDIC_SLACK_WEBHOOK_URL: slack.webhook() });
    await store(aNotice('opened', 'web'));
    await until(() => log.lines.join().includes('disk full'));
    full.mockRestore();
    await store(aNotice('resolved', 'web'));
    await until(() => slack.posts.length === 2);
    context.expect(slack.posts[0]?.text).toMatch(/^Stuck/);
  });
});

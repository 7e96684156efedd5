import { describe, expect, it, vi } from 'vitest';
import { deliver } from '../../../shared/delivery/deliver.ts';
import { backlogAge } from '../../../shared/delivery/gauges.ts';
import { DeliveryError, type Message } from '../../../shared/model/ports/destination.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../../shared/model/time.ts';
import { aNotice } from '../../support/notices.ts';
import { postOffice, Recipient } from './post-office.ts';

const down = () => Promise.reject(new DeliveryError('answered 500', 'destination'));
const up = () => undefined;
const isAbout = (message: Message, id: string) => message.kind === 'notice' && message.notice.id === id;

describe('a destination that is down', () => {
  it('gets its notices in order within 20 s of coming back, and delays no other', async () => {
    const [ops, team] = [new Recipient('ops', { before: down }), new Recipient('team')];
    const { context, post, run } = postOffice(ops, team);
    await post(aNotice('opened', 'web'), aNotice('acted', 'web'), aNotice('resolved', 'web'));
    await run(HOUR);
    expect(team.got.map(({ at }) => at)).toEqual([1000, 2000, 3000]);
    expect(ops.got).toEqual([]);
    expect(await backlogAge(context.table, 'ops', context.clock())).toBe(HOUR);
    expect(context.log.lines.length).toBeLessThan(15);

    ops.before = up;
    await run(22 * SECOND);
    expect(ops.summary).toEqual(['opened web', 'acted web', 'resolved web']);
    expect(team.got).toHaveLength(3);
    expect(await backlogAge(context.table, 'ops', context.clock())).toBe(0);
  });

  it('is left alone for as long as it asks', async () => {
    const ops = new Recipient('ops', { before: () => Promise.reject(new DeliveryError('429', 'destination', 90_000)) });
    const { post, run } = postOffice(ops);
    await post(aNotice('opened', 'web'));
    await run(10 * SECOND);
    ops.before = up;
    await post(aNotice('opened', 'cart'));
    await run(HOUR);
    expect(ops.tries).toEqual([1000, 91_000, 92_000]);
  });

  it('gets a long backlog as one digest', async () => {
    const ops = new Recipient('ops', { before: down });
    const { post, run } = postOffice(ops);
    for (let n = 0; n < 150; n++) await post(aNotice('opened', `w${n}`)).then(() => run(10 * SECOND));
    ops.before = up;
    await run(HOUR);
    expect(ops.summary).toEqual(['digest of 150']);
  });

  it('is not sent what has waited for over a week', async () => {
    const ops = new Recipient();
    const { post, run, skip } = postOffice(ops);
    await post(aNotice('opened', 'old'));
    skip(2 * DAY);
    await post(aNotice('opened', 'newer'));
    skip(6 * DAY);
    await run(MINUTE);
    expect(ops.summary).toEqual(['opened newer']);
  });

  it('keeps the notice, and the words out of the log, if an adapter throws something else', async () => {
    const ops = new Recipient('ops', { before: () => Promise.reject(new TypeError('bad URL https://hook/s3cret')) });
    const { context, post, run } = postOffice(ops);
    await post(aNotice('opened', 'web'));
    await run(MINUTE);
    ops.before = up;
    await run(MINUTE);
    expect(ops.summary).toEqual(['opened web']);
    expect(context.log.lines.join()).toContain('unexpected TypeError');
    expect(context.log.lines.join()).not.toContain('s3cret');
  });
});

describe.each(['people', 'programs'] as const)('a message that is never taken, for %s', (audience) => {
  it('holds up no other when it is refused, and is given up on after an hour, with an error', async () => {
    const poison = aNotice('opened', 'web');
    const before = (message: Message) =>
      isAbout(message, poison.id) && Promise.reject(new DeliveryError('invalid_blocks', 'message'));
    const ops = new Recipient('ops', { audience, before });
    const { context, post, run } = postOffice(ops);
    await post(poison, aNotice('resolved', 'web'), aNotice('opened', 'cart'));
    await run(3 * SECOND);
    expect(ops.summary).toEqual(['resolved web', 'opened cart']);

    await run(58 * MINUTE);
    expect(await context.table.list('delivery', 'queue/')).toHaveLength(1);
    await run(10 * MINUTE);
    expect(await context.table.list('delivery', 'queue/')).toEqual([]);
    expect(context.log.lines.filter((line) => line.startsWith('error'))).toEqual([expect.stringContaining(poison.id)]);
  });

  it('lets other incidents by when it always gets a 500', async () => {
    const poison = aNotice('opened', 'web');
    const ops = new Recipient('ops', { audience, before: (message) => isAbout(message, poison.id) && down() });
    const { post, run } = postOffice(ops);
    await post(poison, aNotice('opened', 'cart'));
    await run(10 * SECOND);
    expect(ops.summary).toEqual(['opened cart']);
  });

  it('arrives after all if the refusals end', async () => {
    const ops = new Recipient('ops', { audience, before: () => Promise.reject(new DeliveryError('no', 'message')) });
    const { post, run } = postOffice(ops);
    await post(aNotice('opened', 'web'));
    await run(MINUTE);
    ops.before = up;
    await run(MINUTE);
    expect(ops.summary).toEqual(['opened web']);
  });
});

describe('repeats, disorder and several workers', () => {
  it('drops a repeat, before delivery and after', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    const notice = aNotice('opened', 'web');
    await Promise.all([post(notice), post(notice)]);
    await run(MINUTE);
    await post(notice);
    await run(MINUTE);
    expect(ops.summary).toEqual(['opened web']);
  });

  it('queues many notices in few writes, and still drops the repeats among them', async () => {
    const queue = new Recipient('queue', { audience: 'programs' });
    const { context, post, run } = postOffice(queue);
    const notices = Array.from({ length: 121 }, (_, n) => aNotice('opened', `w${n}`));
    const transact = vi.spyOn(context.table, 'transact');
    await post(...notices.slice(0, 120));
    expect(transact).toHaveBeenCalledTimes(3);
    await run(MINUTE);
    await post(...notices.slice(110), ...notices.slice(110));
    await run(MINUTE);
    expect(queue.notices).toEqual(notices);
  });

  it('puts notices that arrive together back in order', async () => {
    const ops = new Recipient();
    const { post, run } = postOffice(ops);
    const [opened, acted] = [aNotice('opened', 'web'), aNotice('acted', 'web')];
    await post(acted);
    await run(500);
    await post(opened);
    await run(MINUTE);
    expect(ops.summary).toEqual(['opened web', 'acted web']);
  });

  it('marks one that comes after newer news, and leaves the first message as it is', async () => {
    const ops = new Recipient('ops', { threadsIn: '#ops' });
    const { post, run } = postOffice(ops);
    const [acted, resolved] = [aNotice('acted', 'web'), aNotice('resolved', 'web')];
    await post(resolved).then(() => run(MINUTE));
    await post(acted).then(() => run(MINUTE));
    expect(ops.summary).toEqual(['resolved web', 'acted web']);
    expect(ops.got).toMatchObject([{ late: false }, { late: true }]);
  });

  it('sends each once with three workers at it', async () => {
    const queue = new Recipient('queue', { audience: 'programs', before: () => new Promise(setImmediate) });
    const { context, post } = postOffice(queue);
    const worker = async (name: string) => {
      for (let n = 0; n < 5; n++) await post(aNotice('opened', `${name}${n}`)).then(() => deliver(context, queue));
    };
    await Promise.all(['a', 'b', 'c'].map(worker));
    expect(queue.got).toHaveLength(15);
    expect(new Set(queue.summary).size).toBe(15);
  });

  it('waits out the lease of a worker that died, unless it is the only worker', async () => {
    for (const soleWorker of [false, true]) {
      const ops = new Recipient('ops', { before: () => new Promise(() => undefined) });
      const { context, post, run, skip } = postOffice(ops);
      await post(aNotice('opened', 'web'));
      skip(SECOND);
      void deliver(context, ops);
      await vi.waitUntil(() => ops.tries.length === 1, { interval: 1 });

      ops.before = up;
      await deliver({ ...context, soleWorker }, ops);
      expect(ops.got).toHaveLength(soleWorker ? 1 : 0);
      await run(MINUTE);
      expect(ops.summary).toEqual(['opened web']);
    }
  });

  it.each(['before', 'after'])('sends once if the table fails %s the write that records it', async (when) => {
    const ops = new Recipient();
    const { context, post, run } = postOffice(ops);
    const transact = context.table.transact.bind(context.table);
    ops.before = () =>
      vi.spyOn(context.table, 'transact').mockImplementationOnce(async (operations) => {
        if (when === 'after') await transact(operations);
        throw new Error('timed out');
      });
    await post(aNotice('opened', 'web'));
    await run(HOUR);
    expect(ops.summary).toEqual(['opened web']);
  });

  it('works on when its own records are damaged', async () => {
    const ops = new Recipient();
    const { context, post, run } = postOffice(ops);
    const damaged = { op: 'put', stamp: 's', data: { version: 99 } } as const;
    await context.table.transact([
      { ...damaged, collection: 'destination', id: 'ops' },
      { ...damaged, collection: 'thread', id: 'ops/inc-web' },
      { ...damaged, collection: 'delivery', id: 'queue/ops/a' },
    ]);
    await post(aNotice('opened', 'web'));
    await run(MINUTE);
    expect(ops.summary).toEqual(['opened web']);
  });
});

describe('threads', () => {
  const first = { channel: 'C1', ts: 'ts1' };

  it('replies under the first message, and then edits it once to the newest state', async () => {
    const ops = new Recipient('ops', { threadsIn: '#ops' });
    const { post, run } = postOffice(ops);
    await post(
      aNotice('opened', 'web'),
      aNotice('acted', 'web'),
      aNotice('resolved', 'web'),
      aNotice('opened', 'cart'),
    );
    await run(HOUR);
    expect(ops.summary).toEqual(['opened web', 'acted web', 'resolved web', 'opened cart', 'edit resolved web']);
    expect(ops.got).toMatchObject([
      { replyTo: undefined },
      { replyTo: first },
      { replyTo: first },
      { replyTo: undefined },
      { target: first },
    ]);
  });

  it('edits the first message when the news went out in a digest', async () => {
    const ops = new Recipient('ops', { threadsIn: '#ops' });
    const { post, run } = postOffice(ops);
    await post(aNotice('opened', 'web')).then(() => run(MINUTE));
    await post(...['web', 'cart'].map((name) => aNotice('resolved', name, { storm: true })));
    await run(HOUR);
    expect(ops.summary).toEqual(['opened web', 'digest of 2', 'edit resolved web']);
  });

  it('starts a new thread after the destination is pointed at another channel', async () => {
    const ops = new Recipient('ops', { threadsIn: '#ops' });
    const { post, run } = postOffice(ops);
    await post(aNotice('opened', 'web')).then(() => run(MINUTE));
    ops.threadsIn = '#other';
    await post(aNotice('resolved', 'web')).then(() => run(MINUTE));
    expect(ops.got).toMatchObject([{ replyTo: undefined }, { replyTo: undefined }]);
  });

  it('does not go on trying to edit a message that is gone', async () => {
    const before = ({ kind }: Message) => kind === 'edit' && Promise.reject(new DeliveryError('gone', 'message'));
    const ops = new Recipient('ops', { threadsIn: '#ops', before });
    const { post, run } = postOffice(ops);
    await post(aNotice('opened', 'web'), aNotice('resolved', 'web'));
    await run(HOUR);
    expect(ops.tries).toHaveLength(3);
  });

  it('gives a quiet notice to programs, and people at most an edit', async () => {
    const [bot, hook] = [new Recipient('bot', { threadsIn: '#ops' }), new Recipient('hook')];
    const queue = new Recipient('queue', { audience: 'programs' });
    const { post, run } = postOffice(bot, hook, queue);
    await post(
      aNotice('opened', 'web'),
      aNotice('gave-up', 'web', { quiet: true }),
      aNotice('acted', 'cart', { quiet: true }),
    );
    await run(HOUR);
    expect(bot.summary).toEqual(['opened web', 'edit gave-up web']);
    expect(hook.summary).toEqual(['opened web']);
    expect(queue.summary).toEqual(['opened web', 'gave-up web', 'acted cart']);
  });
});

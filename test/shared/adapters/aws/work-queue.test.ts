import { describe, expect, it } from 'vitest';
import { SqsWorkQueue } from '../../../../shared/adapters/aws/sqs-work-queue.ts';

const messages = (count: number) =>
  Array.from(
    { length: count },
    (_, index) => ({ version: 1, type: 'overdue', cluster: 'prod', workload: `w${index}` }) as const,
  );

function setUp(failedIds: (call: number) => string[] = () => []) {
  const calls: any[][] = [];
  const send = async ({ input }) => ({
    Failed: failedIds(calls.push(input.Entries)).map((Id) => ({ Id, Code: 'InternalError' })),
  });
  return { calls, queue: new SqsWorkQueue({ send } as any, 'url') };
}

describe('the work queue', () => {
  it('sends ten to a call, grouped by cluster, and never early', async () => {
    const { calls, queue } = setUp();
    await queue.send(messages(21), 1001);
    expect(calls.map((entries) => entries.length)).toEqual([10, 10, 1]);
    expect(calls[2][0]).toMatchObject({ DelaySeconds: 2, MessageGroupId: 'prod' });
  });

  it('sends no negative delay, and no empty batch', async () => {
    const { calls, queue } = setUp();
    await queue.send([]);
    await queue.send(messages(1), -5000);
    expect(calls).toMatchObject([[{ DelaySeconds: 0 }]]);
  });

  it('sends again only the entries that failed inside a successful reply', async () => {
    const { calls, queue } = setUp((call) => (call === 1 ? ['1'] : []));
    await queue.send(messages(3));
    expect(calls[1].map(({ MessageBody }) => JSON.parse(MessageBody).workload)).toEqual(['w1']);
  });

  it('sends no character that SQS refuses', async () => {
    const { calls, queue } = setUp();
    await queue.send([{ ...messages(1)[0], workload: 'a\ufffe\uffff\u0000\ud800🙂' }]);
    expect(calls[0][0].MessageBody).toContain('"a\ufffd\ufffd\\u0000\\ud800🙂"');
  });

  it('throws if an entry keeps failing', async () => {
    await expect(setUp(() => ['0']).queue.send(messages(1))).rejects.toThrow('cannot send to url: InternalError');
  });
});

import { expect, it } from 'vitest';
import { MINUTE } from '../../../shared/model/time.ts';
import { aNotice } from '../../support/notices.ts';
import { postOffice, Recipient } from './post-office.ts';

async function routed(destinations: string[]) {
  const recipients = [
    new Recipient('ops'),
    new Recipient('team', { takes: 'picked' }),
    new Recipient('team-b', { takes: 'picked' }),
    new Recipient('topic', { takes: 'all', audience: 'programs' }),
  ];
  const { context, post, run } = postOffice(...recipients);
  await post(aNotice('opened', 'web', { destinations }));
  await run(MINUTE);
  return { to: recipients.flatMap(({ name, got }) => got.map(() => name)), log: context.log.lines.join('\n') };
}

it.each([
  [[], ['ops', 'topic']],
  [['team'], ['team', 'topic']],
  [
    [' Team', 'team', 'ops'],
    ['ops', 'team', 'topic'],
  ],
  [
    ['taem', 'team-b'],
    ['team-b', 'topic'],
  ],
  [['taem'], ['ops', 'topic']],
  [['topic'], ['ops', 'topic']],
])('sends a notice that names %j to %j', async (names, expected) => {
  expect((await routed(names)).to).toEqual(expected);
});

it('warns of a name that is not configured', async () => {
  expect((await routed(['taem'])).log).toMatch(/not configured.*"taem".*"ops, team, team-b"/);
});

it('neither uses nor logs a URL in place of a name', async () => {
  const { to, log } = await routed(['https://hooks.example/services/s3cret']);
  expect(to).toEqual(['ops', 'topic']);
  expect(log).toContain('(not a name)');
  expect(log).not.toContain('s3cret');
});

import { expect, it } from 'vitest';
import { parseDestinationsFile } from '../../../shared/model/notice-settings.ts';
import { linksOf } from '../../../shared/notices/links-of.ts';
import { messageContent } from '../../../shared/notices/message-content.ts';
import { slackMessage } from '../../../shared/notices/slack.ts';
import { blockKitProblems, buttonsOf, liveMarkup } from '../../support/block-kit.ts';
import { aNotice, NOTICE_TIME } from '../../support/notices.ts';

const links = [
  { name: 'Logs', url: 'https://logs.example/{namespace}?pod={pod}' },
  { name: 'Argo CD', url: 'https://argo.example/applications/{application}' },
];
const contentOf = (notice: any, presentation: object = {}) =>
  messageContent({ kind: 'notice', notice, late: false }, NOTICE_TIME, presentation);

it('escapes each value, and leaves out a link that lacks one', () => {
  const notice = aNotice('opened', 'web', { incident: { pods: ['a|b> <!here>&x=/../#'] } });
  const message = slackMessage(contentOf(notice, { links }));
  expect(liveMarkup(message)).toEqual([
    '<https://logs.example/shop?pod=a%7Cb%3E%20%3C%21here%3E%26x%3D%2F..%2F%23|Logs>',
  ]);
  expect(linksOf({ ...notice, application: '..' }, { links })).toHaveLength(1);
  expect(linksOf({ ...notice, application: 'shop' }, { links })).toHaveLength(2);
});

it.each([
  ['https://wiki.example/cart', true],
  ['https://a.docs.example/cart', true],
  ['http://wiki.example/cart', false],
  ['https://wiki.example.evil.example/', false],
  ['https://wiki.example@evil.example/', false],
  ['https://evil.example\\.docs.example/', false],
  ['https://evildocs.example/', false],
  ['javascript:alert(1)', false],
])("shows the workload's runbook %s: %s", (runbook, isShown) => {
  const notice = aNotice('opened', 'web', { runbook });
  expect(linksOf(notice, { runbookHosts: ['wiki.example', '*.docs.example'] })).toHaveLength(Number(isShown));
  expect(linksOf(notice, {})).toEqual([]);
});

it('offers buttons only where somebody may press them, and approval only while it is asked for', () => {
  const approval = { id: 'r1', key: 'k', description: 'delete Pod/web-1', targets: 1, askedAt: '2026-03-01T03:00:00Z' };
  const asking = aNotice('approval-needed', 'web', { incident: { approval } });
  function offered(notice: object, hasButtons = true) {
    const message = slackMessage(contentOf(notice, { hasButtons }));
    expect(blockKitProblems(message)).toEqual([]);
    return buttonsOf(message).map(({ action_id }) => action_id);
  }
  expect(offered(asking)).toEqual(['approve', 'reject', 'acknowledge', 'pause']);
  expect(offered(aNotice('opened', 'web'))).toEqual(['acknowledge', 'pause']);
  expect([offered(asking, false), offered(aNotice('resolved', 'web'))]).toEqual([[], []]);
});

it('does not show a Job that was failed in green', () => {
  expect(contentOf(aNotice('resolved', 'web')).tone).toBe('good');
  expect(contentOf(aNotice('resolved', 'job', { incident: { resolution: 'contained' } })).tone).toBe('caution');
});

it.each([
  ['links: {name: Logs, url: "https://{namespace}.example/"}', 'must not choose the host'],
  ['links: {name: Logs, url: "https://a.example/{namespce}"}', 'did you mean "namespace"'],
  ['destinations: [{name: a, type: pagerduty, secret: key}]', 'give "env"'],
  ['destinations: [{name: a, type: pager-duty, env: KEY}]', 'pagerduty'],
  ['- {name: a, type: teams, env: KEY, impact: dwon}', 'did you mean "down"'],
  ['destination: []', 'did you mean "destinations"'],
  ['slackButtons: {users: alice, env: TOKEN}', 'member ID'],
  ['slackButtons: {groups: S123, env: TOKEN}', 'bot token'],
])('says what is wrong with %s', (text, problem) => {
  expect(() => parseDestinationsFile(text, 'destinations.yaml')).toThrow(problem);
});

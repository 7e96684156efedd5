import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { notifyEnvironment, parseNotifyEnvironment } from '../../../shared/deploy/notify-function.ts';
import { destinationsSchema, isDefault } from '../../../shared/model/destination.ts';
import { parseDestinationsFile } from '../../../shared/model/notice-settings.ts';
import { codeBlocks } from '../../support/code-blocks.ts';

const slack = (name: string, more = {}) => ({ name, type: 'slack', secret: 'slack/ops', ...more }) as const;

it.each([
  [[slack('ops', { secret: 'https://hooks.example/S3cret' })], '0.secret', 'give its name here'],
  [[slack('ops', { secret: undefined, parameter: 'xoxb-S3cret' })], '0.parameter', 'give its name here'],
  [[slack('ops', { parameter: '/both' })], '0', 'not both'],
  [[slack('ops'), slack('ops')], '1.name', 'its own name'],
  [[slack('On Call')], '0.name', 'lower-case'],
  [[{ name: 'a', type: 'sns', topicArn: 'arn:aws:sns:eu-west-1:123456789012:t.fifo' }], '0.topicArn', 'not FIFO'],
])('refuses %j', (config, path, message) => {
  const issues = destinationsSchema.safeParse(config).error?.issues ?? [];
  expect(issues.map((issue) => [issue.path.join('.'), issue.message])).toEqual([
    [path, expect.stringContaining(message)],
  ]);
});

it.each([
  [[undefined, undefined], ['d0']],
  [
    [undefined, true, true],
    ['d1', 'd2'],
  ],
  [[false, undefined], []],
])('takes the defaults of %j to be %j', (marks, expected) => {
  const all = marks.map((mark, n) => slack(`d${n}`, { default: mark }));
  expect(all.filter((one) => isDefault(one, all)).map(({ name }) => name)).toEqual(expected);
});

it('reaches the notify function as the stack set it', () => {
  const settings = {
    name: 'podmedic',
    tableName: 't',
    topicArn: 'arn',
    destinations: [slack('ops', { channel: '#ops' })],
  };
  expect(parseNotifyEnvironment(notifyEnvironment(settings))).toEqual(settings);
  expect(() => parseNotifyEnvironment({ ...notifyEnvironment(settings), PODMEDIC_DESTINATIONS: '[' })).toThrow(
    /PODMEDIC_DESTINATIONS: not JSON/,
  );
});

it('accepts the sample in the docs, and the example', () => {
  const [sample] = codeBlocks('docs/notices.md', 'yaml');
  expect(parseDestinationsFile(sample, 'sample').destinations).toHaveLength(3);
  expect(
    parseDestinationsFile(readFileSync('examples/destinations.yaml', 'utf8'), 'example').destinations,
  ).toHaveLength(4);
});

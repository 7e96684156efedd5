import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SNSClient } from '@aws-sdk/client-sns';
import { SSMClient } from '@aws-sdk/client-ssm';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { loadDestinations } from '../../../functions/notify/destinations.ts';
import { notify } from '../../../functions/notify/notify.ts';
import { heartbeatId, heartbeats } from '../../../shared/model/cluster-records.ts';
import type { DestinationConfig } from '../../../shared/model/destination.ts';
import { EXPORTER_DETAIL_TYPES, exporterSource } from '../../../shared/model/exporter-event.ts';
import { outcomeEventOf } from '../../../shared/model/outcome-event.ts';
import { iso, MINUTE } from '../../../shared/model/time.ts';
import { FakeSlack, FAULTS } from '../../support/fake-slack.ts';
import { MemoryTable } from '../../support/memory-table.ts';
import { aNotice, NOTICE_TIME, recordingLog } from '../../support/notices.ts';

let slack: FakeSlack;
beforeEach(async () => void (slack = await FakeSlack.start()));
afterEach(() => slack.stop());
afterEach(() => void vi.restoreAllMocks());

const arn = (topic: string, region = 'eu-west-1') => `arn:aws:sns:${region}:123456789012:${topic}`;
const outcome = (...notice: Parameters<typeof aNotice>) => outcomeEventOf(aNotice(...notice));
const awsError = (name: string, message = name) => Object.assign(new Error(message), { name });
const OPS: DestinationConfig = { name: 'ops', type: 'slack', secret: 'slack/ops' };

async function setUp(...configs: DestinationConfig[]) {
  let now = NOTICE_TIME;
  const clock = () => now;
  const aws = {
    secrets: { 'slack/ops': slack.webhook() } as Record<string, string>,
    snsError: undefined as Error | undefined,
  };
  const published: any[] = [];
  const secret = (id: string, absent: string) => aws.secrets[id] ?? Promise.reject(awsError(absent));
  vi.spyOn(SecretsManagerClient.prototype, 'send').mockImplementation(async ({ input }: any) => ({
    SecretString: await secret(input.SecretId, 'ResourceNotFoundException'),
  }));
  vi.spyOn(SSMClient.prototype, 'send').mockImplementation(async ({ input }: any) => ({
    Parameter: { Value: input.WithDecryption && (await secret(input.Name, 'ParameterNotFound')) },
  }));
  vi.spyOn(SNSClient.prototype, 'send').mockImplementation(async function ({ input }: any) {
    if (aws.snsError) throw aws.snsError;
    published.push({ region: await this.config.region(), ...input });
  });
  const settings = {
    name: 'p',
    tableName: 't',
    topicArn: arn('outcomes'),
    destinations: configs,
    slackApiUrl: slack.apiUrl,
  };
  const metrics: string[] = [];
  const context = {
    table: new MemoryTable(),
    destinations: await loadDestinations(settings, clock),
    log: recordingLog(),
    record: (...measured: unknown[]) => void metrics.push(measured.join(' ')),
    clock,
    sleep: async (duration: number) => void (now += duration),
  };
  async function invoke(...bodies: unknown[]): Promise<string[]> {
    const Records = bodies.map((body, n) => ({
      messageId: `m${n}`,
      body: typeof body === 'string' ? body : JSON.stringify(body),
    }));
    return (await notify(context, { Records } as any)).batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
  }
  const on = (topic: string) => published.filter(({ TopicArn }) => TopicArn.endsWith(`:${topic}`));
  return { ...context, aws, invoke, metrics, on };
}

it('gives the topic every outcome, and people what is not quiet, once each and in order', async () => {
  const { invoke, on } = await setUp(OPS);
  const events = [outcome('opened', 'web'), outcome('acted', 'web', { quiet: true }), outcome('resolved', 'web')];
  expect(await invoke(...events.toReversed(), events[0])).toEqual([]);
  expect(await invoke(...events)).toEqual([]);

  expect(on('outcomes').map(({ Message }) => JSON.parse(Message))).toEqual(events.map(({ detail }) => detail));
  expect(slack.posts.map(({ text }) => text?.split(':')[0])).toEqual(['Stuck', 'Resolved']);
  const { MessageStructure, Subject, MessageAttributes } = on('outcomes')[1];
  expect([MessageStructure, Subject]).toEqual([
    undefined,
    '[podmedic] Acted: Deployment/web in shop on prod (app-error)',
  ]);
  expect(MessageAttributes).toMatchObject({
    type: { DataType: 'String', StringValue: 'acted' },
    namespace: { StringValue: 'shop' },
    quiet: { StringValue: 'true' },
  });
});

it('writes each topic its own format, in its own region, and a storm as one digest for people', async () => {
  const { invoke, on } = await setUp(
    { name: 'mail', type: 'sns', topicArn: arn('mail'), default: true },
    { name: 'chat', type: 'sns', topicArn: arn('chat', 'us-east-2'), format: 'amazon-q', default: true },
    { name: 'team', type: 'sns', topicArn: arn('team'), format: 'json' },
  );
  await invoke(...['a', 'b', 'c'].map((name) => outcome('opened', name, { storm: true })));
  expect([on('outcomes').length, on('mail').length]).toEqual([3, 0]);
  await invoke({ type: 'deliver' });

  expect(on('mail')).toMatchObject([{ Message: expect.stringMatching(/^Storm: 3 workloads on prod/) }]);
  expect(on('mail')[0].MessageAttributes.type).toEqual({
    DataType: 'String.Array',
    StringValue: '["digest","opened"]',
  });
  expect(on('chat').map(({ region, Message }) => [region, JSON.parse(Message)])).toMatchObject([
    ['us-east-2', { version: '1.0', source: 'custom', content: { description: expect.stringContaining('a, b, c') } }],
  ]);
  expect(on('team')).toEqual([]);
});

it('fails only the messages that are malformed, even if all are', async () => {
  const { invoke, on } = await setUp();
  const broken = { ...outcome('opened', 'cart'), detail: { version: 1, type: 'opened' } };
  expect(await invoke('{', outcome('opened', 'web'), broken, { source: 'other' }, '[]')).toEqual([
    'm0',
    'm2',
    'm3',
    'm4',
  ]);
  expect(await invoke('null')).toEqual(['m0']);
  expect(on('outcomes')).toHaveLength(1);
});

it('fails a notice that it could not store, so that SQS brings it again', async () => {
  const { invoke, table } = await setUp();
  table.transact = () => Promise.reject(new Error('throttled'));
  expect(await invoke(outcome('opened', 'web'))).toEqual(['m0']);
});

it('announces nothing that is replayed from an archive', async () => {
  const { invoke, on } = await setUp();
  expect(await invoke({ ...outcome('opened', 'web'), 'replay-name': 'audit' }, { type: 'deliver' })).toEqual([]);
  expect(on('outcomes')).toEqual([]);
});

it('counts and records a heartbeat under the cluster in its source', async () => {
  const { invoke, metrics, table, sleep, clock } = await setUp();
  const heartbeat = {
    source: exporterSource('prod'),
    'detail-type': EXPORTER_DETAIL_TYPES.heartbeat,
    detail: { version: 1, cluster: 'other' },
  };
  await invoke(heartbeat);
  await sleep(MINUTE);
  await invoke(heartbeat);
  expect(metrics).toEqual(['ExporterHeartbeats 1 prod', 'ExporterHeartbeats 1 prod']);
  expect((await heartbeats.get(table, heartbeatId('prod')))?.data.at).toBe(iso(clock()));
});

it('fails no record while Slack is down, measures the backlog, and delivers on the schedule', async () => {
  const { invoke, on, metrics, sleep } = await setUp(OPS);
  slack.fault = () => FAULTS['500'];
  expect(await invoke(outcome('opened', 'web'))).toEqual([]);
  expect(on('outcomes')).toHaveLength(1);
  await sleep(10 * MINUTE);
  await invoke({ type: 'measure' });
  expect(metrics).toEqual(
    expect.arrayContaining([
      'DeliveryFailures 1 ops',
      expect.stringMatching(/^NoticeBacklogAge 60\d$/),
      'IncidentsOpen 0',
    ]),
  );

  slack.fault = () => undefined;
  await invoke({ type: 'deliver' });
  expect(slack.texts()).toEqual([expect.stringContaining('Delayed: this happened 10m')]);
  expect(metrics.at(-1)).toBe('NoticesDelivered 1 ops');
});

it('keeps the notices until a missing secret is there, and names it', async () => {
  const { invoke, aws, log } = await setUp({ name: 'ops', type: 'slack', parameter: '/slack/bot', channel: '#ops' });
  await invoke(outcome('opened', 'web'));
  expect(log.lines).toEqual([expect.stringContaining('the SSM parameter /slack/bot does not exist')]);
  aws.secrets['/slack/bot'] = slack.token;
  await invoke({ type: 'deliver' });
  expect(slack.posts).toMatchObject([{ channel: 'C0OPS' }]);
});

it.each([
  [awsError('ThrottledException'), 'cannot be delivered'],
  [awsError('InvalidParameterException', 'Invalid parameter: TopicArn'), 'cannot be delivered'],
  [awsError('InvalidParameterException', 'Invalid parameter: Subject'), 'set aside'],
])('loses nothing to %s from SNS, and does not keep Slack waiting', async (error, logged) => {
  const { invoke, aws, on, log } = await setUp(OPS);
  aws.snsError = error;
  await invoke(outcome('opened', 'web'));
  expect([slack.posts.length, log.lines[0]]).toEqual([1, expect.stringContaining(logged)]);
  aws.snsError = undefined;
  await invoke({ type: 'deliver' });
  expect(on('outcomes')).toHaveLength(1);
});

import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { heartbeatEvent, troubleEvent } from '../../../exporter/events.ts';
import { files } from '../../../scripts/generators/exporter-event.ts';
import { readExporterEvent } from '../../../shared/model/exporter-event.ts';
import { codeBlocks } from '../../support/code-blocks.ts';

const PATH = 'schemas/exporter-event.schema.json';
const published = readFileSync(PATH, 'utf8');
const isValid = new Ajv2020({ validateFormats: false }).compile(JSON.parse(published));

const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'cart-5979', uid: 'u2', controller: true };
const hint = { kind: 'Pod', namespace: 'shop', name: 'cart-5979-pgv7z', uid: 'u1', owner } as const;
const trouble = { symptom: 'crash-loop', container: 'app', restarts: 5, since: 0, waiting: false } as const;

const delivered = (detail: object, type = 'Trouble Report', source = 'podmedic.exporter/prod') =>
  JSON.parse(JSON.stringify({ version: '0', id: 'e1', source, 'detail-type': type, detail }));
const sent = ({ detail, detailType, source }: any) => delivered(detail, detailType, source);

it('publishes the current schema (npm run generate)', () => expect(published).toBe(files()[PATH]));

it('reads what this exporter sends, which fits the schema', () => {
  const events = [
    sent(troubleEvent('prod', { hint, change: 'troubled', trouble })),
    sent(troubleEvent('prod', { hint, change: 'gone' })),
    sent(heartbeatEvent('prod', { namespace: 'podmedic', name: 'exporter-1', troubled: 0, queued: 0 })),
  ];
  expect(events.map((event) => isValid(event))).toEqual([true, true, true]);
  const report = { type: 'hint', cluster: 'prod', hint };
  expect(events.map(readExporterEvent)).toEqual([report, report, { type: 'heartbeat', cluster: 'prod' }]);
});

it("reads the docs' example", () => {
  const example = JSON.parse(codeBlocks('docs/exporter.md', 'json')[0]);
  expect([isValid(example), readExporterEvent(example).type]).toEqual([true, 'hint']);
});

it.each([
  [
    'version 1, as released',
    { version: 1, change: 'troubled', kind: 'Pod', namespace: 'shop', name: 'web', uid: 'u1' },
  ],
  ['an earlier version, with only a name', { namespace: 'shop', name: 'web' }],
  [
    'a later version',
    { version: 3, change: 'flapping', kind: 'Pod', namespace: 'shop', name: 'web', owner: [], zone: 'a' },
  ],
])('takes the hint from %s', (_, detail) => {
  expect(readExporterEvent(delivered(detail))).toMatchObject({
    type: 'hint',
    hint: { kind: 'Pod', namespace: 'shop', name: 'web' },
  });
});

it.each([
  ['a kind that only a later version knows', delivered({ version: 3, kind: 'Node', name: 'node-1' })],
  ['a type that only a later version knows', delivered({ version: 3 }, 'Node Report')],
  ['a replay', { ...delivered({ version: 1, ...hint }), 'replay-name': 'audit' }],
])('ignores %s', (_, event) => expect(readExporterEvent(event).type).toBe('ignored'));

it.each([
  ['a path for a name', delivered({ version: 1, ...hint, name: '../secrets' }), 'name'],
  ['no namespace', delivered({ version: 1, name: 'web' }), 'namespace'],
  ['another source', delivered(hint, 'Trouble Report', 'aws.ec2'), 'source'],
  ['no cluster', delivered(hint, 'Trouble Report', 'podmedic.exporter/'), 'source'],
  ['an unknown type', delivered({ version: 1, ...hint }, 'Other'), 'detail-type'],
])('calls an event with %s malformed', (_, event, field) => {
  expect(readExporterEvent(event)).toEqual({ type: 'malformed', reason: expect.stringContaining(field) });
});

it('takes the cluster from the source alone, whatever the detail holds', () => {
  const detail = fc.dictionary(fc.constantFrom('cluster', 'source', 'version', 'uid', 'owner'), fc.jsonValue());
  fc.assert(
    fc.property(detail, (extra) => {
      expect(readExporterEvent(delivered({ ...hint, ...extra }))).toMatchObject({ type: 'hint', cluster: 'prod' });
    }),
    { seed: 3 },
  );
});

it.each([
  ['changed', true],
  ['troubled', false],
] as const)('carries how the object stood in a report that it is %s', (change, isFollowUp) => {
  const status = { fingerprint: '5d0c41e7a9b3', symptom: 'crash-loop', restarts: 7, isFollowUp };
  const event = sent(troubleEvent('prod', { hint, change, trouble, status }));
  expect([isValid(event), readExporterEvent(event)]).toEqual([
    true,
    { type: 'hint', cluster: 'prod', hint: { ...hint, status } },
  ]);
});

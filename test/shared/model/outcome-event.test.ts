import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, it } from 'vitest';
import { files } from '../../../scripts/generators/outcome-event.ts';
import { incidentNoticeSchema } from '../../../shared/model/notice.ts';
import { OUTCOME_DETAIL_TYPES, outcomeEventOf } from '../../../shared/model/outcome-event.ts';
import { codeBlocks } from '../../support/code-blocks.ts';
import { aNotice } from '../../support/notices.ts';

const PATH = 'schemas/outcome-event.schema.json';
const published = readFileSync(PATH, 'utf8');
const isValid = new Ajv2020({ validateFormats: false }).compile(JSON.parse(published));
const docs = readFileSync('docs/events.md', 'utf8');

it('publishes the current schema (npm run generate)', () => expect(published).toBe(files()[PATH]));

it.each(incidentNoticeSchema.shape.type.options)('accepts %s in its envelope, with a field added later', (type) => {
  const event = outcomeEventOf(aNotice(type, 'web'));
  expect(isValid({ ...event, id: 'e1', account: '123456789012', detail: { ...event.detail, later: 1 } })).toBe(true);
});

it('refuses another version, or an event with no incident', () => {
  const event = outcomeEventOf(aNotice('opened', 'web'));
  expect(isValid({ ...event, detail: { ...event.detail, version: 2 } })).toBe(false);
  expect(isValid({ ...event, detail: { ...event.detail, incident: undefined } })).toBe(false);
});

it('is documented: each type, and an example that is valid', () => {
  for (const [type, detailType] of Object.entries(OUTCOME_DETAIL_TYPES)) {
    expect(docs).toContain(`| \`${detailType}\` | \`${type}\` |`);
  }
  expect(isValid(JSON.parse(codeBlocks('docs/events.md', 'json')[0]))).toBe(true);
});

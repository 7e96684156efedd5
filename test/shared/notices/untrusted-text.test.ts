import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SNS_FORMATS } from '../../../shared/model/destination.ts';
import { type IncidentNotice, incidentNoticeSchema, noticeSchema } from '../../../shared/model/notice.ts';
import type { Message } from '../../../shared/model/ports/destination.ts';
import { messageContent } from '../../../shared/notices/message-content.ts';
import { bareSlackMessage, slackMessage } from '../../../shared/notices/slack.ts';
import { snsMessage } from '../../../shared/notices/sns.ts';
import { tidy } from '../../../shared/notices/tidy.ts';
import { blockKitProblems, liveMarkup, textsOf } from '../../support/block-kit.ts';
import { aNotice, HOSTILE_LINES, LEAKS, NOTICE_TIME } from '../../support/notices.ts';

const single = (notice: IncidentNotice): Message => ({ kind: 'notice', notice: tidy(notice), late: false });

function expectValidAndInert(message: Message) {
  const report = messageContent(message, NOTICE_TIME);
  for (const payload of [slackMessage(report), bareSlackMessage(report)]) {
    expect(blockKitProblems(payload)).toEqual([]);
    expect(liveMarkup(payload)).toEqual([]);
  }
  for (const format of SNS_FORMATS) {
    const { subject, body, attributes } = snsMessage(message, format, NOTICE_TIME);
    expect(subject).toMatch(/^[^\p{Cc}\p{Cs}]+$/u);
    expect(subject.length).toBeLessThan(100);
    expect(Object.keys(attributes).length).toBeLessThanOrEqual(10);
    expect(Object.values(attributes).flat()).not.toContain('');
    // A topic for programs is never sent a digest.
    if (format === 'json' && message.kind === 'digest') continue;
    expect(Buffer.byteLength(body + JSON.stringify(attributes))).toBeLessThan(262_144);
    if (format === 'text') expect(body).not.toMatch(/<[!@#]|[^\P{Cc}\n]/u);
    if (format !== 'amazon-q') continue;
    const { title, description } = JSON.parse(body).content;
    expect(title.length).toBeLessThanOrEqual(250);
    expect(description.length).toBeLessThanOrEqual(8000);
    expect(`${title} ${description.replace(/^```$/gm, '')}`).not.toMatch(/[<`]|\]\(|(^|\s)@\w/);
  }
}

describe('a log with mentions, backticks, links, secrets and a line of 1 MB', () => {
  const lines = [...HOSTILE_LINES, 'x'.repeat(1 << 20)].map((text) => ({ source: 'log', text }) as const);
  const message = single(aNotice('opened', 'web', { lines }));

  it('gives valid messages that ping nobody', () => expectValidAndInert(message));

  it('leaks nothing, and can still be read', () => {
    const slack = JSON.stringify(slackMessage(messageContent(message, NOTICE_TIME)));
    const bodies = [slack, ...SNS_FORMATS.map((format) => snsMessage(message, format, NOTICE_TIME).body)];
    for (const body of bodies) {
      for (const secret of Object.values(LEAKS)) expect(body).not.toContain(secret);
      expect(body).toContain('db.example:5432');
      expect(body.length).toBeLessThan(5000);
    }
  });
});

it('leaves a command as it must be typed', () => {
  const command = `kubectl get pod web -o jsonpath='{.spec.containers[*].image}' && crane digest a@sha256:1 > out`;
  const texts = textsOf(slackMessage(messageContent(single(aNotice('opened', 'web', { incident: { command } })), 0)));
  const shown = texts.map((text) => text.replaceAll('&gt;', '>').replaceAll('&amp;', '&'));
  expect(shown).toContain(`\`\`\`\n${command}\n\`\`\``);
});

it('keeps to every limit, and stays inert, whatever is in any field', () => {
  const pieces = [
    '<!here>',
    '@channel',
    ' @all',
    '```',
    '`',
    '&',
    '<',
    '>',
    '*',
    '](',
    '\n',
    '\u001b[1m',
    '😀',
    '\ud83d',
    'a',
  ];
  const text = fc
    .tuple(fc.array(fc.constantFrom(...pieces), { maxLength: 5 }), fc.constantFrom(1, 1, 7, 700))
    .map(([parts, times]) => parts.join('').repeat(times));
  const fields = 'id cluster namespace workload cause summary advice command policy wouldDo'.split(' ');
  const notice = fc
    .record({
      type: fc.constantFrom(...incidentNoticeSchema.shape.type.options),
      incident: fc.record(Object.fromEntries(fields.map((field) => [field, text]))),
      texts: fc.array(text, { maxLength: 25, size: 'max' }),
    })
    .map(({ type, incident, texts }) =>
      aNotice(type, 'web', {
        incident: { ...incident, held: { code: texts[0] ?? '', reason: texts[1] ?? '' } },
        lines: texts.map((line) => ({ source: 'log', text: line })),
        actions: texts.map((line) => ({ action: line, target: line, description: line })),
      }),
    );
  const property = fc.property(fc.array(notice, { minLength: 1, maxLength: 15, size: 'max' }), ([first, ...others]) => {
    expect(noticeSchema.safeParse(tidy(first!)).error).toBeUndefined();
    expectValidAndInert(single(first!));
    expectValidAndInert({ kind: 'digest', notices: [first!, ...others].map(tidy) as IncidentNotice[] });
  });
  fc.assert(property, { seed: 5, numRuns: 60 });
});

it('keeps to the limits with 5,000 workloads in 50 clusters', () => {
  const notices = Array.from({ length: 5000 }, (_, n) =>
    aNotice('opened', `workload-${n}`, { incident: { cluster: `c${n % 50}`, namespace: `team-${n % 700}` } }),
  );
  expectValidAndInert({ kind: 'digest', notices });
});

it('shows the first problems of a rejected policy file, as text', () => {
  const problems = Array.from({ length: 9 }, (_, n) => `policies.yaml:${n}: "<!channel>" is no action`).join('\n');
  const notice = tidy({
    version: 1,
    id: 'a',
    at: '2026-03-01T03:00:00Z',
    type: 'policies-rejected',
    message: problems,
  });
  const message = { kind: 'notice', notice, late: false } as const;
  expectValidAndInert(message);
  expect(snsMessage(message, 'text', NOTICE_TIME).body).toMatch(/policies.yaml:5: .*\n {4}and 3 more lines/);
});

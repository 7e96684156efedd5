import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MalformedError } from '../../../../shared/adapters/kubernetes/http/json-scan.ts';
import {
  ListSplitter,
  MAX_OBJECT_LENGTH,
  WatchSplitter,
} from '../../../../shared/adapters/kubernetes/http/json-streams.ts';
import { parseMembers } from '../../../../shared/adapters/kubernetes/http/parse-object.ts';
import { realisticPod } from '../../../support/kubernetes/pods.ts';
import { LONG_FORM } from '../../../support/long-form.ts';

const RUNS = { seed: 7, numRuns: LONG_FORM ? 50_000 : 300 };

const TRICKY = ['"', '\\', '{', '}', '[', ']', ',', ':', '\n', 'é', '😀', 'a', '"items":[', '\\"', '\u0000'];
const string = fc.string({ unit: fc.constantFrom(...TRICKY), maxLength: 6 });
// JSON.parse in Node.js 24.16 reads an escaped key as an earlier one that its source text begins with: after a key \",
// the key "" comes out as \" too. The bar keeps a key from being the start of another's source.
const freeKey = string.map((text) => (text.includes('\\') ? `${text}|` : text));
const key = fc.oneof(freeKey, fc.constantFrom('metadata', 'items', 'status', 'type', 'object'));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    string,
    fc.constantFrom(null, true, false, 0, -1.5e-7, 1e21),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    fc.tuple(fc.integer({ min: 10, max: 35 }), string).map(([depth, leaf]) => nested(depth, leaf)),
  ),
}));
const object = fc.dictionary(key, value, { maxKeys: 4, noNullPrototype: true });
const indent = fc.constantFrom(undefined, 2, '\t', '\r\n');
const sizes = fc.array(fc.integer({ min: 1, max: 80 }), { minLength: 1, maxLength: 8 });

function nested(depth: number, leaf: unknown) {
  return depth === 0 ? leaf : { a: nested(depth - 1, leaf), b: [] };
}

function feed(splitter: { push(text: string): void }, text: string, lengths = [text.length]) {
  for (let at = 0, turn = 0; at < text.length; turn++)
    splitter.push(text.slice(at, (at += lengths[turn % lengths.length])));
}

function splitList(text: string, lengths?: number[], piece = 1) {
  const items: unknown[] = [];
  const splitter = new ListSplitter((item) => items.push(parseMembers(item)), piece);
  feed(splitter, text, lengths);
  return { ...splitter.end(), items };
}

function splitWatch(text: string, lengths?: number[], events: unknown[] = []) {
  const splitter = new WatchSplitter(({ type, object }) => events.push({ type, object: parseMembers(object) }));
  feed(splitter, text, lengths);
  splitter.end();
  return events;
}

const damage = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom('', ...TRICKY, ' ', '1', 'null')), {
  minLength: 1,
  maxLength: 3,
});
const damaged = (text: string, edits: [number, number, string][]) =>
  edits.reduce(
    (now, [place, cut, put]) => now.slice(0, place % now.length) + put + now.slice((place % now.length) + cut),
    text,
  );

describe('a list', () => {
  const list = fc
    .tuple(fc.array(object, { maxLength: 4 }), value, fc.shuffledSubarray([0, 1, 2], { minLength: 3 }), indent)
    .map(([items, extra, order, space]) => {
      const members = [
        ['items', items],
        ['metadata', { continue: 'next', extra, resourceVersion: '42' }],
        ['extra', extra],
      ];
      return { items, text: JSON.stringify(Object.fromEntries(order.map((index) => members[index])), null, space) };
    });

  it('reads as JSON.parse reads it, whatever its field order, white space and chunks', () => {
    fc.assert(
      fc.property(list, sizes, fc.constantFrom(1, 8, 40), ({ items, text }, lengths, piece) => {
        expect(splitList(text, lengths, piece)).toEqual({ items, resourceVersion: '42', continueToken: 'next' });
      }),
      RUNS,
    );
  });

  it('is refused wherever it is cut short', () => {
    fc.assert(
      fc.property(list, fc.nat(), ({ text }, cut) => {
        expect(() => splitList(text.slice(0, cut % text.length))).toThrow(MalformedError);
      }),
      RUNS,
    );
  });

  it('when damaged, is refused as malformed or read as JSON.parse reads it', () => {
    fc.assert(
      fc.property(list, damage, sizes, ({ text }, edits, lengths) => {
        const broken = damaged(text, edits);
        const attempt = (read: () => any) => {
          try {
            return read().items;
          } catch (error) {
            return error;
          }
        };
        const [ours, theirs] = [attempt(() => splitList(broken, lengths)), attempt(() => JSON.parse(broken))];
        if (ours instanceof Error) expect(ours).toBeInstanceOf(MalformedError);
        else if (Array.isArray(theirs)) expect(ours).toEqual(theirs);
      }),
      RUNS,
    );
  });

  it.each([
    ['{"items":null,"metadata":{"continue":""}}', []],
    ['{"it\\u0065ms":[{"a":1}]}', [{ a: 1 }]],
    ['{"items":[{"key\\\\":{"inner\\\\":1}}]}', [{ 'key\\': { 'inner\\': 1 } }]],
    [' {\n"items" : [ { } , {"a" : "\\\\"} ] }\n', [{}, { a: '\\' }]],
  ])('reads %j', (text, items) => expect(splitList(text)).toEqual({ items }));

  it.each([
    '',
    '<html>Sign in</html>',
    '{}',
    '{"kind":"Status"}',
    '{"items":3}',
    '{"items":[1]}',
    '{"items":[]}{}',
    '[]',
  ])('does not take %j for an empty cluster', (text) => expect(() => splitList(text)).toThrow(MalformedError));

  it.each([
    ['a million levels', `${'{"a":['.repeat(500_000)}${']}'.repeat(500_000)}`],
    ['a million strings', `{"a":[${'"",'.repeat(1_000_000)}""]}`],
    ['a million escapes', `{"a":"${'\\"'.repeat(1_000_000)}"}`],
  ])('gets past an object with %s', (_, huge) => {
    const keys: string[] = [];
    const splitter = new ListSplitter((item) => keys.push(...item.keys()));
    feed(splitter, `{"items":[{"huge":${huge}},{"next":1}]}`, [65_536]);
    splitter.end();
    expect(keys).toEqual(['huge', 'next']);
  });
});

describe('a watch', () => {
  const events = fc.array(
    fc.record({ object, type: fc.constantFrom('ADDED', 'BOOKMARK', 'NEW') }, { noNullPrototype: true }),
    { minLength: 1, maxLength: 4 },
  );

  it('reads as JSON.parse reads each event, with or without line ends', () => {
    fc.assert(
      fc.property(events, indent, fc.constantFrom('\n', '\r\n', '', '\n\n'), sizes, (sent, space, gap, lengths) => {
        expect(splitWatch(sent.map((event) => JSON.stringify(event, null, space) + gap).join(''), lengths)).toEqual(
          sent,
        );
      }),
      RUNS,
    );
  });

  it('when damaged, delivers the events before the damage, and fails only as malformed', () => {
    fc.assert(
      fc.property(events, events, damage, sizes, (good, bad, edits, lengths) => {
        const linesOf = (some: unknown[]) => some.map((event) => `${JSON.stringify(event)}\n`).join('');
        const received: unknown[] = [];
        try {
          splitWatch(linesOf(good) + damaged(linesOf(bad), edits), lengths, received);
        } catch (error) {
          expect(error).toBeInstanceOf(MalformedError);
        }
        expect(received.slice(0, good.length)).toEqual(good);
      }),
      RUNS,
    );
  });

  it('hands on an event with its last character, and not before', () => {
    const text = JSON.stringify({ type: 'ADDED', object: realisticPod('web') });
    const types: string[] = [];
    const splitter = new WatchSplitter(({ type }) => types.push(type));
    feed(splitter, text.slice(0, -1), [100]);
    expect(types).toEqual([]);
    splitter.push('}');
    expect(types).toEqual(['ADDED']);
  });

  it('does not quote what it cannot parse, which may be a secret', () => {
    expect(() => splitWatch('{"type":"ADDED","object":{"spec":{"value":hunter2}}}\n')).toThrow(
      /^a value is not valid JSON$/,
    );
  });
});

it.each([
  ['list', () => new ListSplitter(() => undefined), '{"items":[{"a":"'],
  ['watch', () => new WatchSplitter(() => undefined), '{"object":{"a":"'],
])('refuses an endless object in a %s once it passes the limit', (_, create, start) => {
  expect(() => feed(create(), start + 'x'.repeat(MAX_OBJECT_LENGTH + 65_536), [65_536])).toThrow('larger than 16 MiB');
});

import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { decodeText } from '../../../shared/adapters/files/decode.ts';
import { parseYaml } from '../../../shared/model/yaml-input.ts';
import { problemsOf } from '../../support/policies.ts';

const read = (text: string, schema: z.ZodType = z.unknown()) => parseYaml(text, 'f.yaml', schema);
const problems = (text: string, schema?: z.ZodType) => problemsOf(() => read(text, schema));

describe('decodeText', () => {
  const text = 'a: é\n';
  const utf16 = (value: string) => Buffer.from(value, 'utf16le');
  it.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-8 with a BOM', Buffer.from(`\ufeff${text}`)],
    ['UTF-16 LE with a BOM', utf16(`\ufeff${text}`)],
    ['UTF-16 BE with a BOM', utf16(`\ufeff${text}`).swap16()],
  ])('reads %s', (_, bytes) => {
    expect(decodeText(bytes)).toBe(text);
  });

  it('lets no text in a file choose its encoding', () => {
    const page = '# <meta charset="windows-1252"> é';
    expect(decodeText(Buffer.from(page))).toBe(page);
  });

  it('leaves UTF-16 with no mark to be refused with its fix', () => {
    expect(() => parseYaml(decodeText(utf16(text)), 'a.yaml', z.unknown())).toThrow(
      'no byte order mark; save it as YAML, in UTF-8',
    );
  });
});

describe('a file as people save it', () => {
  it.each([
    ['a BOM', '\ufeffa: [1]\nb: x\n'],
    ['CRLF', 'a:\r\n  - 1\r\nb: x\r\n'],
    ['CR', 'a:\r  - 1\rb: x\r'],
    ['comments', '# top\na: [1] # one\n\n\t# indented with a tab\nb: x'],
    ['document markers', '# top\n---\na: [1]\nb: x\n---\n# nothing\n'],
    ['JSON indented with tabs', '{\n\t"a": [\n\t\t1\n\t],\n\t"b": "x"\n}\n'],
    ['a merge key', '<<: {a: [1], b: y}\nb: x'],
  ])('with %s', (_, text) => {
    expect(read(text)).toEqual({ a: [1], b: 'x' });
  });

  it('keeps the text of what would change as a number', () => {
    expect(read('[1.10, 007, 1e3, 12345678901234567890, True, 5, true]')).toEqual([
      '1.10',
      '007',
      '1e3',
      '12345678901234567890',
      'True',
      5,
      true,
    ]);
    expect(read('%YAML 1.1\n---\n[off, 17:30]')).toEqual(['off', '17:30']);
  });

  it('takes any number of small aliases', () => {
    expect(read(`- &a x\n${'- *a\n'.repeat(500)}`)).toEqual(Array(501).fill('x'));
  });
});

describe('a file that cannot be read', () => {
  const bomb = (open: string, close: string) =>
    Array.from(
      { length: 12 },
      (_, n) => `l${n}: &l${n} ${n ? `${open}${Array(9).fill(`*l${n - 1}`)}${close}` : '{a: lol}'}`,
    ).join('\n');

  it.each([
    ['empty', '', /^f.yaml:1: the file is empty; /],
    ['only comments', '# a\n---\n', /^f.yaml:1: the file is empty; /],
    ['over 1 MB', `a: 1\n#${'x'.repeat(1_000_000)}`, /^f.yaml:1: .*limit of 1 MB/],
    ['binary', 'PK\0\0', /^f.yaml:1: the file is not text/],
    ['an alias bomb', bomb('[', ']'), /^f.yaml:6: l5 is too large: over 50,000 values once any aliases/],
    [
      'a long text behind many aliases',
      `- &a ${'x'.repeat(90_000)}\n${'- *a\n'.repeat(99)}`,
      /^f.yaml:1: the file is too large/,
    ],
    ['more values than are worth parsing', `[${'x,'.repeat(400_000)}]`, /^f.yaml:1: the file is too large/],
    ['a merge bomb', bomb('{<<: [', ']}'), /^f.yaml:6: l5.* is too large/],
    ['an alias to itself', 'a: &a [*a]', /^f.yaml:1: a\[0\] is "\*a", .*no such anchor/],
    ['an unquoted pattern', 'a:\n  - *-prod', /^f.yaml:2: a\[0\] is "\*-prod", .*put a pattern in quotes/],
    ['a bare star', 'a: 1\nb: [*]', /^f.yaml:2: .*put the value in quotes/],
    ['a negation that YAML would drop', 'a: [!prod ]', /^f.yaml:1: .*remove the "!"/],
    ['nested deeply', `${'['.repeat(40)}${']'.repeat(40)}`, /^f.yaml:1: .*over 32 levels/],
    ['nested past the stack', '['.repeat(20_000), /^f.yaml:1: /],
    ['two documents', 'a: 1\n---\na: 2', /^f.yaml:2: "---" starts a second YAML document/],
    ['a tab', 'a:\n\tb: 1', /^f.yaml:2: "b: 1" is indented with a tab/],
    ['a no-break space', 'a:\n\u00a0\u00a0b: 1', /^f.yaml:2: "\\u\{a0\}\\u\{a0\}b: 1" .*retype the spaces/],
    ['a no-break space after a key', 'a:\u00a01\nb: 2', /^f.yaml:1: .*retype the spaces/],
    ['a tab among good lines', 'a:\n  - b: 1\n\tc: 2\n  - d: 3', /^f.yaml:3: .*with a tab/],
    ['a comment in JSON', '{\n\t"a": [1]\n\t// why\n}', /^f.yaml:3: .*start a comment with "#"/],
    ['a merge conflict', '<<<<<<< HEAD\na: 1', /^f.yaml:1: .*finish the merge/],
    ['a Markdown fence', 'a: 1\n```', /^f.yaml:2: .*Markdown fence/],
    ['curly quotes', 'a: 1\nb: “x”', /^f.yaml:2: b is "“x”", which has curly quotes; write "x"/],
    ['a duplicate key', 'a:\n  b: 1\n  b: 2', /^f.yaml:3: a.b is given again, as 2: a duplicate of line 2/],
    ['an open bracket', 'a: [1,\n\n', /^f.yaml:1: "a: \[1," .*close each "\["/],
    ['an unfilled template', 'a: {{ .Values.x }}', /^f.yaml:1: a has a key that is not a name/],
    ['a prototype key', '__proto__: {a: 1}', /^f.yaml:1: the file has a key that is not a name/],
  ])('%s', (_, text, expected) => {
    expect(problems(text)).toEqual([expect.stringMatching(expected)]);
  });
});

describe('a file that does not fit its schema', () => {
  const schema = z.strictObject({
    region: z.string(),
    size: z.number().max(3).optional(),
    mode: z.enum(['fast', 'careful']).optional(),
    items: z.array(z.union([z.string(), z.strictObject({ name: z.string() })])).optional(),
  });

  it('gets every problem at once, in order of line', () => {
    expect(problems('items:\n  - a\n  - {nmae: b}\n  - 3\nmode: carefull\nsize: 4\ncolour: red', schema)).toEqual([
      'f.yaml:1: region is missing; write text',
      'f.yaml:3: items[1].nmae (set to "b") is an unknown key; did you mean "name"?',
      'f.yaml:4: items[2] is 3; write text, or write a mapping with keys among name',
      'f.yaml:5: mode is "carefull"; did you mean "careful"?',
      'f.yaml:6: size is 4; write at most 3',
      'f.yaml:7: colour (set to "red") is an unknown key; remove it, or use region, size, mode or items',
    ]);
  });

  it('quotes no escape sequence, secret URL or long value', () => {
    const text = `region: [xoxb-SECRET]\nsize: "\\e[2J\\u202e\\x9b"\nmode: https://hooks.example.com/T1/SECRET\n"\\e[1m": ${'x'.repeat(999)}`;
    const message = problems(text, schema).join('');
    expect(message).not.toMatch(/\p{C}|SECRET|x{100}/u);
    expect(message).toContain('mode is "https://…"');
  });

  it('stops listing after a hundred', () => {
    const lines = problems(`region: a\nitems:\n${'- 1\n'.repeat(150)}`, schema);
    expect([lines.length, lines.at(-1)]).toEqual([101, 'and 50 more problems']);
  });
});

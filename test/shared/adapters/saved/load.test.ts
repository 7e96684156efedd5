import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadSaved } from '../../../../shared/adapters/saved/load.ts';
import { UserError } from '../../../../shared/model/errors.ts';
import { LONG_FORM } from '../../../support/long-form.ts';
import { mutated, ODD_VALUES } from '../../diagnosis/hostile.ts';
import { ago, event, node, NOW, pod } from '../../diagnosis/pods.ts';

const scratch = mkdtempSync(join(tmpdir(), 'podmedic-saved-'));
afterAll(() => rmSync(scratch, { recursive: true }));

async function* pieces(bytes: Uint8Array, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
const load = (input: string | Uint8Array, size = 65_536) => loadSaved(['-'], pieces(Buffer.from(input), size));
const podsIn = async (input: string | Uint8Array, size?: number) => (await load(input, size)).reader.list('Pod', {});

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
const yaml = (value: unknown) => stringify(value, { indentSeq: false, aliasDuplicateObjects: false });
const list = (...items: unknown[]) => ({ apiVersion: 'v1', items, kind: 'List' });
const named = (name: string, more = {}) =>
  JSON.parse(json(pod({ ...more, metadata: { name, uid: name, annotations: { note: 'é 🙂 "}]\\\n- x\n---' } } })));
const [a, b] = [named('a'), named('b')];
const bare = ({ kind, apiVersion, ...rest }: any) => rest;
const logOf = (name: string, text: string) =>
  `==== START logs for container app of pod shop/${name} ====\n${text}==== END logs for container app of pod shop/${name} ====\n`;
const utf16 = (text: string) => Buffer.from(text.replaceAll('\n', '\r\n'), 'utf16le');

const FORMS = {
  'a JSON List': json(list(a, b)),
  'compact JSON': JSON.stringify(list(a, b)),
  'a JSON array': json([a, b]),
  'JSON lines': `${JSON.stringify(a)}\n${JSON.stringify(b)}`,
  'watch events': json({ type: 'ADDED', object: a }) + json({ type: 'MODIFIED', object: b }),
  'a PodList, whose items have no kind': json({ kind: 'PodList', apiVersion: 'v1', items: [bare(a), bare(b)] }),
  'a List in a List': json(list(list(a), b)),
  'a YAML List': yaml(list(a, b)),
  'YAML documents': `# saved\n---\n${yaml(a)}---\n${yaml(b)}...\n`,
  'YAML files joined without a marker': yaml(list(a)) + yaml(list(b)),
  'flow-style YAML': `---\n${stringify(list(a, b), { collectionStyle: 'flow', aliasDuplicateObjects: false })}`,
  'warnings above JSON': `Warning: v1 Endpoints is deprecated\nE0601 12:00:00.1 1 memcache.go:287] {oops}\n${json(list(a, b))}`,
  'a warning above YAML': `Warning: v1 Endpoints is deprecated\n${yaml(list(a, b))}`,
  'a paste with its prompt and fences': `\`\`\`\n[me@host ~]$ kubectl get pods -o yaml\n${yaml(list(a, b))}\`\`\`\n`,
  'a table above JSON': `NAME   READY\na      1/1\n${json(list(a, b))}`,
  'byte order marks': `\ufeff${json(a)}\ufeff${json(b)}`,
  "PowerShell's UTF-16 JSON": utf16(`\ufeff${json(list(a, b))}`),
  'big-endian UTF-16 YAML': utf16(`\ufeff${yaml(list(a, b))}`).swap16(),
  "a dump's stream": `${json(list(a))}${logOf('a', json(named('forged')))}${json(list(b))}Cluster info dumped to standard output\n`,
  "a dump's stream in YAML": `${yaml(list(a))}${logOf('a', 'kind: Pod\n')}---\n${yaml(list(b))}`,
};

describe('loadSaved', () => {
  it.each(Object.entries(FORMS))('reads %s, however it is cut into pieces', async (_, input) => {
    for (const size of [7, 65_536]) expect(await podsIn(input, size)).toEqual([a, b]);
  });

  it('reads a YAML list that is too long to parse at once, and numbers its lines rightly', async () => {
    const many = Array.from({ length: 200 }, (_, place) => bare(named(`p${place}`)));
    const text = yaml({ apiVersion: 'v1', items: many, kind: 'PodList' });
    expect((await podsIn(text)).map(bare)).toEqual(many);
    const line = text.slice(0, text.indexOf('name: p150')).split('\n').length;
    await expect(load(text.replace('name: p150', 'name: a: b'))).rejects.toThrow(
      `standard input:${line}: the YAML is not valid`,
    );
  });

  it("takes an item's kind from its list, even if that comes last", async () => {
    const { reader } = await load(
      yaml({ apiVersion: 'apps/v1', items: [{ metadata: { name: 'r', namespace: 'shop' } }], kind: 'ReplicaSetList' }),
    );
    expect(await reader.get('ReplicaSet', 'shop', 'r')).toMatchObject({ apiVersion: 'apps/v1', kind: 'ReplicaSet' });
  });

  it('keeps the end of a log whose marker begins mid-line', async () => {
    const { reader } = await load(json(a) + logOf('a', `${'old\n'.repeat(300_000)}last words`));
    const log = await reader.logs(a.metadata, 'app', false);
    expect([log?.endsWith('old\nlast words'), log!.length < 300_000]).toEqual([true, true]);
  });

  it('gives a pod its own Events from either API, and not those of a namesake', async () => {
    const about = (name: string, uid?: string) => ({
      metadata: { name, namespace: 'shop' },
      target: { kind: 'Pod', namespace: 'shop', name: 'a', uid },
    });
    const core = ({ target, ...rest }: any) => ({ ...event('Old', 'core'), ...rest, involvedObject: target });
    const { target, metadata } = about('new', 'a');
    const newer = {
      apiVersion: 'events.k8s.io/v1',
      kind: 'Event',
      metadata,
      regarding: target,
      note: 'newer',
      deprecatedCount: 3,
    };
    const { reader } = await load(json(list(a, newer, core(about('namesake', 'other')), core(about('no-uid')))));
    expect(await reader.list('Event', { namespace: 'shop', fieldSelector: 'involvedObject.uid=a' })).toMatchObject([
      { message: 'newer', count: 3 },
      { metadata: { name: 'no-uid' } },
    ]);
  });

  it('tells an owner that is gone from a kind that was not saved', async () => {
    const { reader } = await load(json(list(a, { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'j' } })));
    await expect(reader.get('Job', 'shop', 'other')).resolves.toBeUndefined();
    await expect(reader.get('CronJob', 'shop', 'other')).rejects.toThrow('the input holds no cronjobs');
  });

  it('keeps the later of two copies', async () => {
    const version = (resourceVersion: string) => ({ ...a, metadata: { ...a.metadata, resourceVersion } });
    expect(await podsIn(json(list(version('10'), version('9'))))).toEqual([version('10')]);
  });

  it('takes the newest time that has passed, and not the end of a grace period', async () => {
    const leaving = pod({ metadata: { deletionTimestamp: ago(-3000), deletionGracePeriodSeconds: 3600 } });
    expect((await load(json(leaving))).newest).toBe(NOW - 600_000);
  });

  it.each([
    ['app=cart', ['a']],
    ['app!=cart', ['b']],
    ['app in (cart, web), !tier', ['a']],
    ['app notin (cart),app', []],
  ])('selects %s', async (labelSelector, names) => {
    const { reader } = await load(json(list({ ...a, metadata: { ...a.metadata, labels: { app: 'cart' } } }, b)));
    expect((await reader.list('Pod', { labelSelector })).map(({ metadata }) => metadata.name)).toEqual(names);
  });

  it('takes a missing Node for deleted only if the input seems to hold all Nodes', async () => {
    const saved = { apiVersion: 'v1', kind: 'Node', ...node('True', 900) };
    const lookUp = async (...items: unknown[]) =>
      (await load(json(list(a, ...items)))).reader.get('Node', '', 'node-2');
    await expect(lookUp(saved)).resolves.toBeUndefined();
    await expect(lookUp()).rejects.toThrow('not in the input');
    await expect(lookUp(saved, named('c', { ready: true, spec: { nodeName: 'node-3' } }))).rejects.toThrow();
    await expect(lookUp(saved, { ...event('BackOff', ''), source: { host: 'node-2' } })).rejects.toThrow();
  });

  it('reads a folder, past strays and a loop of links, but not past a broken data file', async () => {
    const folder = join(scratch, 'dump');
    const files = {
      'shop/pods.json': json(list(a)),
      'shop/none.json': json(list()),
      'shop/a/logs.txt': logOf('a', 'hi\n'),
      'notes.txt': '{ todo',
      'x.png': '{',
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    symlinkSync(folder, join(folder, 'loop'));
    const { reader, notes } = await loadSaved([folder]);
    expect([await reader.logs(a.metadata, 'app', false), notes]).toEqual([
      'hi\n',
      [expect.stringContaining('notes.txt')],
    ]);

    writeFileSync(join(folder, 'more.json'), '{"items": [');
    expect((await loadSaved([folder])).notes.join()).toMatch(/more\.json:1: .*cut short/);
    await expect(loadSaved([join(folder, 'more.json')])).rejects.toThrow(/more\.json:1: .*cut short/);
  });
});

describe('bad input', () => {
  const bomb = `a0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('')}`;

  it.each<any>([
    ['nothing', '', /no Kubernetes object.*kubectl get/],
    ['an empty List', json(list()), /no Kubernetes object/],
    ['other JSON', '{"name": "x"}', /no Kubernetes object/],
    ['only logs', logOf('a', 'hi\n'), /no Kubernetes object/],
    ['a table', 'NAME   READY   STATUS\ncart   0/1     CrashLoopBackOff\n', /table output.*-o json/],
    ['a table without headings', 'cart   0/1     CrashLoopBackOff   5   3m\n', /table output/],
    ["kubectl's error", 'error: You must be logged in to the server\n', /an error from kubectl/],
    ['an archive', gzipSync(json(a)), /compressed/],
    ['JSON that is cut short', json(list(a, b)).slice(0, -200), /cut short/],
    [
      'broken JSON',
      '{\n"items": [\n{\n"password": "hunter2" "x"}]}',
      /^standard input:4: the JSON is not valid here\. Save[^"]*$/,
    ],
    ['a list with an item that lost its opening', json(list(a, b)).replace('},\n    {\n', '},\n'), /JSON is not valid/],
    ['deep JSON', `{"a":${'['.repeat(100_000)}`, /nested more than 100/],
    ['deep YAML', `a: ${'['.repeat(100_000)}`, /YAML/],
    ['an alias bomb', bomb, /aliases/],
    ['an alias bomb on one line', `a: {${bomb.trim().replaceAll('\n', ',').replaceAll(': &', ':\t&')}}`, /aliases/],
    ['an alias bomb whose names begin with &', bomb.replace(/[&*]/g, '$&&'), /aliases/],
    [
      'an alias bomb with no space before its anchors',
      `a: {${bomb
        .trim()
        .replaceAll('\n', ',')
        .replace(/(a\d+): /g, '"$1":')}}`,
      /aliases/,
    ],
    ['YAML that contains itself', 'kind: Pod\nmetadata: &m\n  name: a\n  self: *m\n', /contains itself/],
    ['a huge object', `{"a": "${'x'.repeat(9 * 2 ** 20)}"}`, /larger than 8 MB/],
  ])('%s', async (_, input, message) => {
    const error = await load(input).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(message);
  });

  it('is refused by its size before any of it is read', async () => {
    const file = join(scratch, 'huge.json');
    writeFileSync(file, '{]');
    truncateSync(file, 513 * 2 ** 20);
    await expect(loadSaved([file])).rejects.toThrow('over the limit of 512 MB');
  });

  const readsOrExplains = async (input: string | Uint8Array, size: number) => {
    const saved = await load(input, size).catch((error) => void expect(error).toBeInstanceOf(UserError));
    for (const kind of ['Pod', 'Event', 'Job', 'Node'] as const) await saved?.reader.list(kind, {});
  };

  it('fuzzed bytes give objects or a UserError', async () => {
    const insertion = fc.oneof(
      fc.constantFrom('', '"', '\\', '{', ']', '\n', '\n---\n', '- ', '*a', '&a ', '!!x ', ': ', '\0', '==== END '),
      fc.string(),
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(40), insertion), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(
      fc.constantFrom(...Object.values(FORMS)),
      edits,
      fc.integer({ min: 50, max: 5000 }),
      (form, changes, size) => {
        const bytes = changes.reduce((input, [at, cut, text]) => {
          const place = at % input.length;
          return Buffer.concat([input.subarray(0, place), Buffer.from(text), input.subarray(place + cut)]);
        }, Buffer.from(form));
        return readsOrExplains(bytes, size);
      },
    );
    await fc.assert(property, { seed: 7, numRuns: LONG_FORM ? 20_000 : 400 });
  }, 600_000);

  it('fuzzed fields give objects or a UserError', async () => {
    const sample = JSON.parse(
      readFileSync(join(import.meta.dirname, '../../../fixtures/cases/reports/48/objects.json'), 'utf8'),
    );
    const changes = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...ODD_VALUES)), { maxLength: 20 });
    const property = fc.asyncProperty(changes, (edits) =>
      readsOrExplains(JSON.stringify(mutated(sample, edits)), 65_536),
    );
    await fc.assert(property, { seed: 7, numRuns: LONG_FORM ? 5000 : 150 });
  }, 600_000);
});

import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { openStateFolder } from '../../../../shared/adapters/files/state-folder.ts';
import { evidenceContract, someEvidence } from '../../../contract/evidence.ts';
import { key, put, tableContract } from '../../../contract/table.ts';
import { OPENED, record, recordedAttempt, recordedIncident } from '../../../support/history.ts';
import { MemoryEvidence } from '../../../support/memory-evidence.ts';
import { MemoryTable } from '../../../support/memory-table.ts';

const root = mkdtempSync(join(tmpdir(), 'podmedic-state-'));
afterAll(() => rmSync(root, { recursive: true }));
const newDir = () => mkdtempSync(join(root, 'state-'));
const open = (dir = newDir()) => openStateFolder(dir, { create: true });
const contentOf = async (dir: string) =>
  (await (await open(dir)).table.list('workload')).map(({ id, data }) => `${id}=${data}`);

describe('the state folder', () => {
  tableContract(async () => (await open()).table);
  evidenceContract(async () => (await open()).evidence);
});

describe('the stores in memory, which the other tests use', () => {
  tableContract(async () => new MemoryTable());
  evidenceContract(async () => new MemoryEvidence());
});

it('loses no update between two writers, and shows each what the other wrote', async () => {
  const dir = newDir();
  const tables = [(await open(dir)).table, (await open(dir)).table];
  const count = async (table: (typeof tables)[number]) => {
    for (let done = 0; done < 15;) {
      const [item] = await table.list('workload');
      if (await table.transact([put('n', Number(item?.data ?? 0) + 1, { expect: item?.stamp ?? null, wakeAt: 1 })]))
        done++;
    }
  };
  await Promise.all(tables.map(count));
  expect(await contentOf(dir)).toEqual(['n=30']);
  await tables[0]!.due('workload', 1);
  await tables[1]!.transact([put('later', 1, { wakeAt: 0 })]);
  expect(await tables[0]!.due('workload', 1)).toEqual(['later', 'n']);
});

it('commits nothing for a writer that stalled, and whose lock another has taken and used', async () => {
  const [dir, elsewhere] = [newDir(), newDir()];
  const { table } = await open(dir);
  await table.transact([put('n', 'first')]);
  const { stamp } = (await table.get(key('n')))!;
  cpSync(dir, elsewhere, { recursive: true });
  await (await open(elsewhere)).table.transact([put('n', 'theirs', { expect: stamp })]);

  // It is turned into text after its condition has been checked, which is when the other's commit lands.
  let stalls = false;
  const ours = { toJSON: () => (stalls && cpSync(elsewhere, dir, { recursive: true }), 'ours') };
  const committed = table.transact([put('n', ours, { expect: stamp })]);
  stalls = true;
  expect(await committed).toBe(false);
  expect(await contentOf(dir)).toEqual(['n=theirs']);
});

it('finishes a transaction whose writer died after committing it', async () => {
  const [dir, crashed] = [newDir(), newDir()];
  const { table } = await open(dir);
  await table.transact([put('a', 1), put('b', 1)]);
  cpSync(dir, crashed, { recursive: true });
  await table.transact([put('a', 2), { op: 'delete', ...key('b') }, put('c', 2)]);
  cpSync(join(dir, 'journal.json'), join(crashed, 'journal.json'));

  expect(await contentOf(crashed)).toEqual(['a=2', 'c=2']);
  await (await open(crashed)).table.transact([put('d', 3)]);
  expect(await contentOf(crashed)).toEqual(['a=2', 'c=2', 'd=3']);
});

describe('transactions that wait together', () => {
  it('share one commit, in which each sees those before it', async () => {
    const dir = newDir();
    const { table } = await open(dir);
    await table.transact([put('old', 1)]);
    const { stamp } = await table.get(key('old'));
    const first = put('a', 1, { expect: null });
    const results = await Promise.all([
      table.transact([first, { op: 'delete', ...key('old'), expect: stamp }]),
      table.transact([put('refused', 1), { op: 'check', ...key('old'), expect: stamp }]),
      table.transact([put('a', 2, { expect: first.stamp }), put('b', 2)]),
    ]);
    expect(results).toEqual([true, false, true]);
    expect(await contentOf(dir)).toEqual(['a=2', 'b=2']);
    expect(Object.keys(JSON.parse(readFileSync(join(dir, 'journal.json'), 'utf8')).writes)).toHaveLength(3);
  });

  it('all fail if the commit does, and leave the next to work', async () => {
    const dir = newDir();
    const { table } = await open(dir);
    mkdirSync(join(dir, 'journal.json'));
    const results = await Promise.allSettled([1, 2].map((n) => table.transact([put('a', n, { expect: null })])));
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    rmSync(join(dir, 'journal.json'), { recursive: true });
    expect(await table.transact([put('a', 3, { expect: null })])).toBe(true);
  });
});

describe('damage', () => {
  const filled = async () => {
    const dir = newDir();
    const { table } = await open(dir);
    for (const id of ['a', 'b', 'c']) await table.transact([put(id, 1)]);
    const files = readdirSync(dir, { recursive: true }).map((name) => join(dir, String(name)));
    return { dir, files: files.filter((file) => statSync(file).isFile()) };
  };

  it('to any one file loses nothing', async () => {
    const { dir, files } = await filled();
    expect(files).toHaveLength(8);
    for (const file of files) {
      const whole = readFileSync(file);
      for (const length of [0, whole.length >> 1]) {
        truncateSync(file, length);
        expect(await contentOf(dir)).toEqual(['a=1', 'b=1', 'c=1']);
        writeFileSync(file, whole);
      }
    }
  });

  it('to both copies of a record is an error that names the file, and is not taken for absence', async () => {
    const { dir, files } = await filled();
    for (const file of files.filter((path) => readFileSync(path, 'utf8').includes('"id":"a"'))) truncateSync(file, 9);
    const { table } = await open(dir);
    await expect(table.get(key('a'))).rejects.toThrow(/workload-\w+\.json and its spare copy are both damaged/);
    const beside = table.transact([put('d', 1, { expect: null })]);
    await expect(table.transact([put('a', 2, { expect: null })])).rejects.toThrow('damaged');
    expect(await beside).toBe(true);
    expect((await table.get(key('b')))?.data).toBe(1);
  });
});

it('refuses a second run while the first lives, and lets it in after one that was killed', async () => {
  const dir = newDir();
  const release = await (await open(dir)).lockForRun();
  await expect((await open(dir)).lockForRun()).rejects.toThrow('another "podmedic run" is using it');
  await release();

  mkdirSync(join(dir, 'run.lock'));
  utimesSync(join(dir, 'run.lock'), new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));
  await (
    await (await open(dir)).lockForRun()
  )();
  expect(existsSync(join(dir, 'run.lock'))).toBe(false);
});

it('clears what has expired, and nothing else', async () => {
  const dir = newDir();
  const folder = await open(dir);
  const now = Date.now();
  await folder.table.transact([
    put('old', 1, { expiresAt: now }),
    put('young', 1, { expiresAt: now + 1 }),
    put('kept', 1),
  ]);
  for (const name of ['a/old.json', 'b/young.json']) await folder.evidence.save(name, someEvidence);
  writeFileSync(join(dir, 'notes.tmp'), '');
  for (const file of [folder.evidence.locate('a/old.json'), join(dir, 'notes.tmp')]) utimesSync(file, 1000, 1000);
  await folder.clearExpired(now, 86_400_000);
  expect(await contentOf(dir)).toEqual(['kept=1', 'young=1']);
  expect([readdirSync(join(dir, 'evidence')), existsSync(join(dir, 'notes.tmp'))]).toEqual([['b'], true]);
});

describe('the evidence of an incident', () => {
  const [HOUR, DAY] = [3_600_000, 86_400_000];
  const keyOf = (name: string) => `i/${name}.json`;
  async function leftOf(ages: Record<string, number>, listed: string[], fields = {}) {
    const dir = newDir();
    const folder = await open(dir);
    const evidence = listed.map((name) => ({ key: keyOf(name), savedAt: OPENED }));
    await record(folder.table, recordedIncident({ id: 'i', evidence, ...fields }));
    mkdirSync(join(dir, 'evidence/i'), { recursive: true });
    for (const [name, age] of Object.entries(ages)) {
      const [path, savedAt] = [folder.evidence.locate(keyOf(name)), new Date(Date.now() - age)];
      writeFileSync(path, '{}');
      utimesSync(path, savedAt, savedAt);
    }
    await folder.clearExpired(Date.now(), 90 * DAY);
    return Object.keys(ages).filter((name) => existsSync(folder.evidence.locate(keyOf(name))));
  }

  it.each([
    ['is open', {}, ['first', 'change', 'latest']],
    ['is over', { status: 'resolved', resolvedAt: OPENED }, ['latest']],
    ['is from a newer podmedic', { version: 2 }, ['latest']],
  ])('that %s, after the retention', async (_, fields, left) => {
    const ages = { first: 99 * DAY, second: 98 * DAY, change: 97 * DAY, latest: 2 * DAY };
    const attempts = [recordedAttempt({ evidence: keyOf('change'), change: { field: 'replicas', from: 3, to: 0 } })];
    expect(await leftOf(ages, Object.keys(ages), { attempts, ...fields })).toEqual(left);
  });

  it('keeps all that an earlier release saved until it expires, named or not', async () => {
    const heap = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`heap-${at}`, 2 * HOUR]));
    const ages = { first: DAY, ...heap, attempt: DAY, latest: DAY, unsaved: 0 };
    const attempts = [recordedAttempt({ evidence: keyOf('attempt') })];
    expect(await leftOf(ages, ['first', 'latest'], { attempts })).toEqual(Object.keys(ages));
  });
});

it('clears what a killed write has left, evidence too, but no write under way and no file of a user', async () => {
  const dir = newDir();
  const folder = await open(dir);
  for (const incident of ['a', 'b']) mkdirSync(join(dir, 'evidence', incident), { recursive: true });
  const left = ['journal.json', 'records/x.json.spare', 'evidence/a/x.json'].map((name) => `${name}.0123abcd.tmp`);
  const ofUser = ['notes.0123abcd.tmp', 'evidence/b/notes.txt', 'evidence/b/notes.0123abcd.tmp'];
  const underWay = ['journal.json.4567abcd.tmp', 'evidence/b/x.json.4567abcd.tmp'];
  const all = [...left, ...ofUser, ...underWay];
  for (const name of all) writeFileSync(join(dir, name), '{"log');
  for (const name of [...left, ...ofUser]) utimesSync(join(dir, name), 1000, 1000);
  await folder.clearExpired(Date.now(), 86_400_000);
  expect(all.filter((name) => existsSync(join(dir, name)))).toEqual([...ofUser, ...underWay]);
  expect(readdirSync(join(dir, 'evidence'))).toEqual(['b']);
});

it('goes on clearing evidence when something else removes it too', async () => {
  const dir = newDir();
  const folders = [await open(dir), await open(dir)];
  for (const name of ['a/1.json', 'a/2.json', 'b/1.json']) {
    await folders[0].evidence.save(name, someEvidence);
    utimesSync(folders[0].evidence.locate(name), 1000, 1000);
  }
  await Promise.all(folders.map((folder) => folder.clearExpired(Date.now(), 86_400_000)));
  expect(readdirSync(join(dir, 'evidence'))).toEqual([]);
});

it('reads no file outside its folder, whatever the key', async () => {
  await expect((await open()).evidence.load('../journal.json')).rejects.toThrow('not the key');
});

it.each<[string, (dir: string) => string, RegExp]>([
  ['a missing folder', (dir) => join(dir, 'typo'), /there is no state folder .*typo/],
  ['some other folder', (dir) => (writeFileSync(join(dir, 'x'), ''), dir), /is not a state folder/],
  ['a file', (dir) => (writeFileSync(join(dir, 'x'), ''), join(dir, 'x')), /a file stands where a folder should/],
  [
    'a newer format',
    (dir) => (writeFileSync(join(dir, 'podmedic-state.json'), '{"version":2}'), dir),
    /upgrade podmedic/,
  ],
])('does not read %s as an empty state', async (_, arrange, message) => {
  await expect(openStateFolder(arrange(newDir()), { create: false })).rejects.toThrow(message);
});

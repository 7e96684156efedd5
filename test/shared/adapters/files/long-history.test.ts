// A folder with enough incidents to have an index, written as an earlier release left it.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { RecordFiles } from '../../../../shared/adapters/files/record-files.ts';
import { openStateFolder } from '../../../../shared/adapters/files/state-folder.ts';
import { findIncident, incidentPage } from '../../../../shared/engine/operator/history.ts';
import type { Incident } from '../../../../shared/model/incident.ts';
import { incidents } from '../../../../shared/model/records.ts';
import { DAY, HOUR, MINUTE } from '../../../../shared/model/time.ts';
import { put } from '../../../contract/table.ts';
import { pastIncident, pathOfIncident, writeOldIncidents } from '../../../support/old-history.ts';

const NEWEST = Date.parse('2026-03-01');
const all = Array.from({ length: 600 }, (_, age) => pastIncident(age, NEWEST - age * HOUR));
const ids = all.map(({ id }) => id);
const oldest = all.at(-1);
const reopened: Incident = { ...oldest, status: 'open', resolvedAt: undefined };

const dir = mkdtempSync(join(tmpdir(), 'podmedic-history-'));
const index = join(dir, 'index');
const open = () => openStateFolder(dir, { create: false });
const openTable = async () => (await open()).table;

async function listed(limit?: number, status?: string) {
  const isWanted = (heading: { status: string }) => heading.status === (status ?? heading.status);
  const { records, unreadable } = await incidentPage(await openTable(), isWanted, limit);
  return [...unreadable.map(() => 'unreadable'), ...records.map(({ id }) => id)];
}

async function readsOf(work: () => Promise<unknown>) {
  const read = vi.spyOn(RecordFiles.prototype, 'read');
  await work();
  const reads = read.mock.calls.length;
  read.mockRestore();
  return reads;
}

/** A file that was written a moment ago is never taken on trust. */
function writeLongAgo(some: Incident[]) {
  writeOldIncidents(dir, some);
  for (const { id } of some) utimesSync(pathOfIncident(dir, id), 1000, 1000);
}

function remove({ id }: Incident) {
  for (const ending of ['', '.spare']) rmSync(pathOfIncident(dir, id) + ending, { force: true });
}

/** The commit of a release whose journal does not say what it follows. */
function commitAsEarlierRelease(incident: Incident, wakeAt?: number) {
  const text = JSON.stringify({ collection: 'incident', id: incident.id, stamp: 'old', data: incident, wakeAt });
  const writes = { [basename(pathOfIncident(dir, incident.id))]: text };
  writeFileSync(join(dir, 'journal.json'), JSON.stringify({ id: randomUUID(), writes }));
}

beforeAll(async () => {
  writeLongAgo(all);
  await listed(1);
});
afterEach(() => {
  rmSync(join(dir, 'journal.json'), { force: true });
  remove(oldest);
  writeLongAgo([oldest]);
});
afterAll(() => rmSync(dir, { recursive: true }));

it('reads one record more than the page holds, and one to find a part of an id', async () => {
  expect(await listed(20)).toEqual(ids.slice(0, 20));
  expect(await readsOf(() => listed(20))).toBe(21);
  const table = await openTable();
  expect((await findIncident(table, oldest.id.slice(-6))).id).toBe(oldest.id);
  // The other read is of the part as a whole id.
  expect(await readsOf(() => findIncident(table, oldest.id.slice(-6)))).toBe(2);
});

describe('the index hides nothing', () => {
  it('that was added or removed behind its back', async () => {
    const added = pastIncident(-1, NEWEST - 30 * MINUTE);
    writeOldIncidents(dir, [added]);
    remove(oldest);
    expect(await listed()).toEqual([ids[0], added.id, ...ids.slice(1, -1)]);
    remove(added);
  });

  it('that was changed behind its back', async () => {
    expect(await listed(5, 'open')).toEqual([]);
    remove(oldest);
    writeLongAgo([reopened]);
    expect(await listed(5, 'open')).toEqual([oldest.id]);
  });

  it('that a writer committed and did not live to copy', async () => {
    commitAsEarlierRelease(reopened);
    expect(await listed(5, 'open')).toEqual([oldest.id]);
  });

  it('that has since been damaged', async () => {
    for (const ending of ['', '.spare']) writeFileSync(pathOfIncident(dir, oldest.id) + ending, '{');
    expect(await listed(5, 'open')).toEqual(['unreadable']);
  });

  it.each<[string, (text: string) => string]>([
    ['cut short', (text) => text.slice(0, text.length / 2)],
    ['changed in one digit', (text) => text.replace('"openedAts":[1', '"openedAts":[2')],
    ['of a later format', (text) => text.replace('"version":1', '"version":2')],
  ])('when a part is %s, and is made again', async (_, spoil) => {
    const digits = basename(pathOfIncident(dir, ids[0])).slice('incident-'.length, 'incident-00'.length);
    const part = join(index, `incidents-${digits}.txt`);
    writeFileSync(part, spoil(readFileSync(part, 'utf8')));
    expect(await readsOf(async () => expect(await listed(20)).toEqual(ids.slice(0, 20)))).toBeGreaterThan(21);
    expect(await readsOf(() => listed(20))).toBe(21);
  });

  it('when it cannot be written', async () => {
    renameSync(index, `${index}-aside`);
    writeFileSync(index, '');
    expect(await listed(20)).toEqual(ids.slice(0, 20));
    await (await open()).clearExpired(0, DAY);
    rmSync(index);
    renameSync(`${index}-aside`, index);
  });
});

describe('what `run` asks for', () => {
  it('reads no record that is unchanged, and looks at none again after another process has written', async () => {
    const [ours, theirs] = [await open(), await openTable()];
    expect(await readsOf(() => ours.clearExpired(0, DAY))).toBeLessThanOrEqual(2);
    await theirs.transact([put(oldest.id, reopened, { wakeAt: 5 }, 'incident')]);
    const listing = vi.spyOn(RecordFiles.prototype, 'names');
    expect(await ours.table.due('incident', 5)).toEqual([oldest.id]);
    await theirs.transact([put(oldest.id, reopened, {}, 'incident')]);
    expect([await ours.table.due('incident', 5), listing.mock.calls]).toEqual([[], []]);
    listing.mockRestore();
  });

  it('finds a wake time in a commit that it missed, and in one by an earlier release', async () => {
    const [ours, theirs] = [await openTable(), await openTable()];
    expect(await ours.due('incident', 9)).toEqual([]);
    await theirs.transact([put(oldest.id, reopened, { wakeAt: 9 }, 'incident')]);
    await theirs.transact([incidents.delete('another')]);
    expect([await ours.due('incident', 5), await ours.due('incident', 9)]).toEqual([[], [oldest.id]]);
    commitAsEarlierRelease(reopened, 5);
    expect(await ours.due('incident', 5)).toEqual([oldest.id]);
  });

  it('clears an incident when its time is up', async () => {
    await (await open()).clearExpired(Date.parse(oldest.resolvedAt) + 90 * DAY, DAY);
    expect(await listed()).toEqual(ids.slice(0, -1));
  });
});

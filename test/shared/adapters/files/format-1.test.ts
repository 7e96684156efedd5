// test/fixtures/state-v1 is a state folder of format 1. It is never made again: every later release must open it.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { openStateFolder } from '../../../../shared/adapters/files/state-folder.ts';
import { budgets, healthyRevisions, outages } from '../../../../shared/engine/state/collections.ts';
import { incidents, notices, pauses, workloads } from '../../../../shared/model/records.ts';

it('opens every record and all evidence of format 1, whole', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'podmedic-format-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  cpSync('test/fixtures/state-v1', dir, { recursive: true });
  const { table, evidence } = await openStateFolder(dir, { create: false });

  for (const collection of [workloads, incidents, pauses, budgets, outages, healthyRevisions, notices]) {
    const stored = (await table.list(collection.name)).map(({ data }) => data);
    expect(stored).not.toEqual([]);
    expect((await collection.list(table)).map(({ data }) => data)).toMatchObject(stored);
  }
  const recorded = (await incidents.list(table)).map(({ data }) => data);
  expect(recorded.map(({ workload, status }) => `${workload} ${status}`).sort()).toEqual([
    'Deployment/cart resolved',
    'Deployment/web gave-up',
    'Job/report resolved',
  ]);
  for (const { id, evidence: saved } of recorded)
    expect(await evidence.load(saved[0]!.key)).toMatchObject({ incident: id });
});

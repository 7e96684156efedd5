import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parsePolicies } from '../../shared/policy/parse.ts';
import { MemoryEvidence } from '../support/memory-evidence.ts';
import { MemoryTable } from '../support/memory-table.ts';
import { Playback } from './playback.ts';
import { loadRecording } from './recording.ts';
import { incidentsIn, POLICY_FILE, unfinished } from './story.ts';

async function play(edit = (policies: string) => policies) {
  const recording = loadRecording(Date.parse('2030-01-01T00:00:00Z'));
  const playback = new Playback(recording);
  const [table, evidence] = [new MemoryTable(), new MemoryEvidence()];
  const set = parsePolicies(edit(readFileSync(POLICY_FILE, 'utf8')), 'policies.yaml');
  const ignore = () => undefined;
  await playback.treat({ table, evidence, policies: () => set, log: { info: ignore, warn: ignore, error: ignore } });
  return { recording, playback, evidence, incidents: await incidentsIn(table) };
}

it('makes the writes that podmedic made on the real cluster, and comes to the same ends', async () => {
  const { recording, playback, evidence, incidents } = await play();
  expect(playback.writes().sort(), 'if this is meant, run: npm start -- --record').toEqual(recording.writes.toSorted());
  expect(playback.writes().join()).not.toContain('toolbox');
  expect(incidents).toHaveLength(6);
  expect(unfinished(incidents)).toEqual([]);

  const saved = JSON.stringify([...evidence.saved.values()]);
  expect(saved).toContain('no table orders_v2');
  expect(saved).not.toContain('not-a-real-password');
});

it('decides afresh, and can tell when the recording does not follow from its decisions', async () => {
  const { playback } = await play((policies) => policies.replace('mode: enforce', 'mode: dry-run'));
  expect(playback.writes()).toEqual([]);
  expect(playback.isFaithful()).toBe(false);
});

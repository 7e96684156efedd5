// The demo with no cluster.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pc from 'picocolors';
import { chaptersOf } from '../../cli/diagnose/alike-findings.ts';
import { examine } from '../../cli/diagnose/survey.ts';
import { renderText } from '../../cli/diagnose/text.ts';
import { readPolicyFile } from '../../shared/adapters/files/policy-file.ts';
import { openStateFolder } from '../../shared/adapters/files/state-folder.ts';
import type { LogFields } from '../../shared/model/ports/telemetry.ts';
import { shelvesOf } from '../support/shelves.ts';
import { Playback } from './playback.ts';
import { loadRecording } from './recording.ts';
import * as story from './story.ts';

const SPEED = 5;

async function diagnose({ cluster }: Playback) {
  const { now } = cluster;
  const source = {
    reader: cluster,
    shelves: shelvesOf((kind) => cluster.all(kind)),
    selector: undefined,
    isEager: false,
    now,
    notes: [],
  };
  const { findings, rootWorkloads } = await examine(source, []);
  const width = process.stdout.isTTY ? Math.max(process.stdout.columns, 60) : Infinity;
  process.stdout.write(renderText(chaptersOf(findings, rootWorkloads), now, { colour: pc.isColorSupported, width }));
}

export async function replay(why: string) {
  console.log(pc.yellow(`This is a REPLAY, since ${why}.`));
  console.log(`A recording of a real cluster is played to podmedic's own engine, sped up.`);
  const state = mkdtempSync(join(tmpdir(), 'podmedic-demo-'));
  process.on('exit', () => rmSync(state, { recursive: true, force: true }));
  const playback = new Playback(loadRecording(Date.now()));
  story.introduce();

  story.beforeDiagnosis();
  await diagnose(playback);

  story.beforeTreatment();
  const { table, evidence } = await openStateFolder(state, { create: true });
  const { set } = await readPolicyFile(story.POLICY_FILE);
  const say = (message: string, fields: LogFields = {}) =>
    story.narrate(playback.cluster.now - playback.treatedFrom, message, fields);
  const log = { info: say, warn: say, error: say };
  await playback.treat({ table, evidence, policies: () => set, log }, (duration) =>
    process.stdout.isTTY ? sleep(duration / SPEED) : undefined,
  );
  if (!playback.isFaithful()) {
    throw new Error('the engine no longer does what the recording shows; make a new one with "npm start -- --record"');
  }
  await story.showRecord(state, await story.incidentsIn(table));
  console.log(pc.yellow('That was a replay. No cluster was touched.'));
}

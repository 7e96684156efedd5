import { statSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { UserError } from '../../model/errors.ts';
import { jsonText } from '../../model/json-text.ts';
import type { EvidenceStore } from '../../model/ports/evidence-store.ts';
import type { Table } from '../../model/ports/table.ts';
import { HOUR } from '../../model/time.ts';
import { clearEvidence } from './clear-evidence.ts';
import { codeOf, namesIn, readIfPresent, removeIfOlder, replaceFile, TEMPORARY_ENDING } from './durable.ts';
import { FileEvidence } from './evidence-files.ts';
import { explained } from './folder-errors.ts';
import { lockForRun } from './locks.ts';
import { FileTable, INDEX_FOLDER } from './table.ts';

const FORMAT_FILE = 'podmedic-state.json';
const FORMAT = 1;
const DELETES_AT_ONCE = 25;

export interface StateFolder {
  readonly table: Table;
  readonly evidence: EvidenceStore;
  /** Refuses a second `run`. `onTakenOver` is called if one gets the lock all the same. Returns the way to release it. */
  lockForRun(onTakenOver?: () => void): Promise<() => Promise<void>>;
  clearExpired(now: number, evidenceRetention: number): Promise<void>;
}

/** Reading needs an existing folder, since a misspelt one would look like a quiet night. An empty one will do. */
async function checkIsStateFolder(folder: string): Promise<void> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new UserError(`there is no state folder ${folder}; give the one that "podmedic run" uses with --state`);
  });
  if (names.some((name) => name !== 'lost+found') && !names.includes(FORMAT_FILE) && !names.includes('records')) {
    throw new UserError(`${folder} is not a state folder; give the one that "podmedic run" uses with --state`);
  }
}

async function prepare(folder: string, create: boolean): Promise<void> {
  if (!create) await checkIsStateFolder(folder);
  // Evidence holds logs: it is for its owner alone, and not for Git.
  else if (await mkdir(folder, { recursive: true, mode: 0o700 })) await writeFile(join(folder, '.gitignore'), '*\n');

  const path = join(folder, FORMAT_FILE);
  const version = jsonText.pipe(z.object({ version: z.number() })).safeParse(readIfPresent(path)).data?.version;
  if (version !== undefined && version > FORMAT) {
    throw new UserError(
      `the state folder ${folder} has format ${version}, and this podmedic reads ${FORMAT}; upgrade podmedic`,
    );
  }
  await mkdir(join(folder, 'records'), { recursive: true });
  if (version === undefined) await replaceFile(path, `${JSON.stringify({ version: FORMAT })}\n`);
}

/** What a process that was killed in the middle of a write has left. */
async function clearTemporaryFiles(folder: string, before: number): Promise<void> {
  const isOurs = new RegExp(`(\\.json(\\.spare)?|^incidents-..\\.txt)${TEMPORARY_ENDING.source}`);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  for (const name of namesIn(folder)) {
    if (name.endsWith('.tmp') && isOurs.test(name)) await removeIfOlder(join(folder, name), before);
  }
}

export async function openStateFolder(dir: string, { create }: { create: boolean }): Promise<StateFolder> {
  if (dir === '') throw new UserError('--state is empty; give a folder');
  const folder = resolve(dir);
  await explained('open the state folder', folder, () => prepare(folder, create));
  const table = new FileTable(folder);
  const evidence = new FileEvidence(join(folder, 'evidence'));
  return {
    table,
    evidence,
    lockForRun: (onTakenOver = () => undefined) => explained('lock', folder, () => lockForRun(folder, onTakenOver)),
    async clearExpired(now, evidenceRetention) {
      const deletes = await table.expired(now);
      while (deletes.length > 0) await table.transact(deletes.splice(0, DELETES_AT_ONCE));
      await clearEvidence(table, evidence, { now, retention: evidenceRetention });
      for (const place of ['.', 'records', INDEX_FOLDER]) await clearTemporaryFiles(join(folder, place), now - HOUR);
    },
  };
}

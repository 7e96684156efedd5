import { statSync } from 'node:fs';
import { mkdir, opendir, readdir, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../model/errors.ts';
import { type Evidence, evidenceSchema } from '../../model/evidence.ts';
import { jsonText } from '../../model/json-text.ts';
import type { EvidenceStore } from '../../model/ports/evidence-store.ts';
import { readIfPresent, replaceFile, syncFolder, TEMPORARY_ENDING } from './durable.ts';
import { explained } from './folder-errors.ts';

const KEY = /^[a-z\d][a-z\d.-]*\/[a-z\d][a-z\d.-]*\.json$/i;

export interface EvidenceFile {
  readonly key: string;
  readonly savedAt: number;
}

export class FileEvidence implements EvidenceStore {
  constructor(private readonly folder: string) {}

  save(key: string, evidence: Evidence): Promise<void> {
    return explained('write to', this.folder, async () => {
      const path = this.pathOf(key);
      await mkdir(dirname(path), { recursive: true });
      await replaceFile(path, JSON.stringify(evidence, null, 1));
      await Promise.all([dirname(path), this.folder].map(syncFolder));
    });
  }

  discard(key: string): Promise<void> {
    return explained('write to', this.folder, () => rm(this.pathOf(key), { force: true }));
  }

  load(key: string): Promise<Evidence | undefined> {
    return explained('read', this.folder, () => {
      const text = readIfPresent(this.pathOf(key));
      const evidence = jsonText.pipe(evidenceSchema).safeParse(text).data;
      if (text === undefined || evidence) return Promise.resolve(evidence);
      throw new UserError(
        `${this.locate(key)} is damaged, or from a newer podmedic; it is plain JSON, so open it directly`,
      );
    });
  }

  locate(key: string): string {
    return join(this.folder, key);
  }

  /** The ids of the incidents that have evidence, a few at a time, as there may be 100,000. */
  async *incidents(): AsyncGenerator<string> {
    const folder = await opendir(this.folder).catch(() => []);
    for await (const { name } of folder) yield name;
  }

  /** Half-written evidence holds logs too, and is among these. A file of the user's is not. */
  async filesOf(incident: string): Promise<EvidenceFile[]> {
    const names = await readdir(join(this.folder, incident)).catch(() => []);
    const keys = names
      .map((name) => `${incident}/${name}`)
      .filter((key) => KEY.test(key.replace(TEMPORARY_ENDING, '')));
    const files: EvidenceFile[] = [];
    for (const key of keys) {
      const savedAt = statSync(this.locate(key), { throwIfNoEntry: false })?.mtimeMs;
      if (savedAt !== undefined) files.push({ key, savedAt });
    }
    return files;
  }

  /** The incident's folder goes with its last file. */
  async remove(incident: string, files: readonly EvidenceFile[]): Promise<void> {
    for (const { key } of files) await rm(this.locate(key), { force: true });
    if (files.length > 0) await rmdir(join(this.folder, incident)).catch(() => undefined);
  }

  private pathOf(key: string): string {
    if (!KEY.test(key)) throw new UserError(`${JSON.stringify(key)} is not the key of any evidence`);
    return this.locate(key);
  }
}

import { mkdir, readdir, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../model/errors.ts';
import { type Evidence, evidenceSchema } from '../../model/evidence.ts';
import { jsonText } from '../../model/json-text.ts';
import type { EvidenceStore } from '../../model/ports/evidence-store.ts';
import { readIfPresent, removeIfOlder, replaceFile, syncFolder, TEMPORARY_ENDING } from './durable.ts';
import { explained } from './folder-errors.ts';

const KEY = /^[a-z\d][a-z\d.-]*\/[a-z\d][a-z\d.-]*\.json$/i;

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

  async clearOlderThan(instant: number): Promise<void> {
    for (const incident of await readdir(this.folder).catch(() => [])) {
      const folder = join(this.folder, incident);
      const names = await readdir(folder).catch(() => []);
      let left = names.length;
      // Half-written evidence holds logs too.
      for (const name of names.filter((it) => KEY.test(`${incident}/${it.replace(TEMPORARY_ENDING, '')}`))) {
        if (!(await removeIfOlder(join(folder, name), instant))) continue;
        if (--left === 0) await rmdir(folder).catch(() => undefined);
      }
    }
  }

  private pathOf(key: string): string {
    if (!KEY.test(key)) throw new UserError(`${JSON.stringify(key)} is not the key of any evidence`);
    return this.locate(key);
  }
}

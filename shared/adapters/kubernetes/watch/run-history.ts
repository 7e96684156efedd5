// The successful runs of each CronJob, without which a long or a failed Job could not be told from a healthy one.
import * as z from 'zod';
import { type Run, runOf } from '../../../diagnosis/runs.ts';
import { listOf, maybe, text } from '../../../model/kubernetes/lenient.ts';
import { parseJson, type RawObject, textMember } from '../http/json-scan.ts';

const ownersSchema = listOf(z.object({ kind: text, uid: z.string() }));
const timesSchema = maybe(z.object({ startTime: text, completionTime: text }));

export class RunHistory {
  /** By the UID of the CronJob, and then of the Job. */
  readonly #runs = new Map<string, Map<string, Run>>();

  of(cronJobUid: string): Run[] {
    return [...(this.#runs.get(cronJobUid)?.values() ?? [])];
  }

  clear(): void {
    this.#runs.clear();
  }

  /** Notes a Job that has succeeded or has been deleted, and returns the UID of its CronJob if it has one. */
  see(job: RawObject, metadata: RawObject, deleted: boolean): string | undefined {
    const owner = ownersSchema
      .parse(parseJson(metadata.get('ownerReferences')))
      ?.find(({ kind }) => kind === 'CronJob');
    if (!owner) return undefined;
    const uid = textMember(metadata, 'uid') ?? '';
    const run = deleted ? undefined : runOf({ status: timesSchema.parse(parseJson(job.get('status'))) });
    const runs = this.#runs.get(owner.uid) ?? new Map<string, Run>();
    if (run) runs.set(uid, run);
    else runs.delete(uid);
    if (runs.size > 0) this.#runs.set(owner.uid, runs);
    else this.#runs.delete(owner.uid);
    return owner.uid;
  }
}

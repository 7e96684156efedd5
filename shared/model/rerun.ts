// How a Job that podmedic ran again is tied to the one that failed. An owner reference would not do: when the failed
// Job's time to live ends, the garbage collector would stop the rerun with it.
import * as z from 'zod';
import { ANNOTATIONS } from './annotations.ts';
import { jsonText } from './json-text.ts';
import type { KubeObject } from './kubernetes/meta.ts';

/** On a rerun: the UID of the first Job of its line. */
export const RERUN_LABEL = 'podmedic/rerun-of';

const lineageSchema = z.object({
  version: z.literal(1),
  first: z.object({ name: z.string(), uid: z.string() }),
  /** Counted from 1. */
  number: z.number(),
  /** That of the first Job, which keeps a rerun in its incident although a fix has changed its template. */
  revision: z.string(),
});
export type RerunLineage = z.infer<typeof lineageSchema>;

/** Undefined for anything but a rerun. */
export function lineageOf({ kind, metadata }: KubeObject): RerunLineage | undefined {
  const note = kind === 'Job' ? metadata.annotations?.[ANNOTATIONS.rerunOf] : undefined;
  return note === undefined ? undefined : jsonText.pipe(lineageSchema).safeParse(note).data;
}

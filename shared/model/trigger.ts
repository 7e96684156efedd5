import * as z from 'zod';

const value = z.union([z.string(), z.number(), z.boolean()]).nullable();

/** The release or config edit with which trouble began. Findings and incidents call it `change`. */
export const triggerSchema = z.object({
  /** Of the workload, or of the ConfigMap or Secret. */
  kind: z.string(),
  name: z.string(),
  at: z.iso.datetime(),
  revision: z.number().nullable(),
  /** Null where no older revision is known to have been good. `fields` then compares with the one before. */
  lastGood: z.number().nullable(),
  lastGoodServes: z.boolean(),
  /** Redacted. Null stands for a field that is absent. */
  fields: z.array(z.object({ path: z.string(), from: value, to: value })),
  /** The Helm release, Argo CD application or Flux object that the workload belongs to. */
  managedBy: z.object({ kind: z.string(), namespace: z.string().nullable(), name: z.string() }).nullable(),
});
export type Trigger = z.infer<typeof triggerSchema>;

/** The two pod templates that a release's trigger compares. Not redacted. */
export interface Templates {
  readonly troubled: unknown;
  readonly earlier: unknown;
}

import * as z from 'zod';
import { evidenceLineSchema } from './diagnosis.ts';
import { eventSchema } from './kubernetes/event.ts';
import { objectSchema } from './kubernetes/meta.ts';
import { triggerSchema } from './trigger.ts';

/** What was seen of one pod or Job when an incident opened, or just before an action. Everything is redacted. */
export const evidenceSchema = z.object({
  version: z.literal(1),
  incident: z.string(),
  cluster: z.string(),
  savedAt: z.iso.datetime(),
  /** "opened", or the action that followed. */
  occasion: z.string(),
  diagnosis: z.object({
    symptom: z.string(),
    cause: z.string(),
    subcause: z.string().optional(),
    remedy: z.string().optional(),
    container: z.string().nullable(),
    summary: z.string(),
    since: z.iso.datetime(),
    restarts: z.number(),
    exitCode: z.number().optional(),
    evidence: z.array(evidenceLineSchema),
  }),
  /** The pod or Job first, then its owners, its namespace, and any other pods that the action touches. */
  objects: z.array(objectSchema),
  /** In an incident's first evidence: what the trouble began with, and for a release both pod templates. */
  change: triggerSchema.optional(),
  templates: z.object({ troubled: z.unknown(), earlier: z.unknown() }).optional(),
  events: z.array(eventSchema),
  logs: z.array(
    z.object({
      pod: z.string(),
      container: z.string(),
      current: z.string().optional(),
      previous: z.string().optional(),
    }),
  ),
  notes: z.array(z.string()),
});
export type Evidence = z.infer<typeof evidenceSchema>;

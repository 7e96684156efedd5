import * as z from 'zod';
import { hintSchema } from './hint.ts';
import { URGENCIES } from './urgency.ts';

const common = { version: z.literal(1), cluster: z.string() };

/** What the functions put on a work queue themselves. Exporters' events reach it in EventBridge's envelope. */
export const workMessageSchema = z.discriminatedUnion('type', [
  /** A sweep found trouble. With `hops`, the cap on requests has put a hint off. */
  z.object({
    ...common,
    type: z.literal('hint'),
    hint: hintSchema,
    hops: z.int().min(1).optional(),
    urgency: z.enum(URGENCIES).optional(),
  }),
  /** The schedule found the workload overdue. */
  z.object({ ...common, type: z.literal('overdue'), workload: z.string() }),
  /** A pass asked to be woken. `hops` counts the invocations in a row that led to it. */
  z.object({ ...common, type: z.literal('wake'), workload: z.string(), hops: z.int().min(1) }),
]);
export type WorkMessage = z.infer<typeof workMessageSchema>;

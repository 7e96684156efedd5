// The collections that only the engine reads.
import * as z from 'zod';
import { budgetSchema } from '../../model/budget.ts';
import { scopeSchema } from '../../model/incident.ts';
import { Collection } from '../../model/records.ts';

/** By cluster name. */
export const budgets = new Collection('budget', budgetSchema);

const outageSchema = z.object({
  version: z.literal(1),
  /** When the trouble began, when podmedic first saw it, and when it last did. */
  since: z.number(),
  firstSeen: z.number(),
  lastSeen: z.number(),
});
export type Outage = z.infer<typeof outageSchema>;

/** By workload id: the workloads that are in trouble with an outage cause. */
export const outages = new Collection('outage', outageSchema);

const lastLookSchema = z.object({
  version: z.literal(1),
  scope: scopeSchema,
  /** About how many requests the look took. */
  cost: z.number(),
  /** For a large workload: no hint starts another look before this, by our clock. */
  notBefore: z.number().optional(),
  /** By `sourceOf`: how many of its objects were in trouble, and their fingerprints. */
  sources: z.record(z.string(), z.object({ count: z.number(), fingerprints: z.array(z.string()) })),
  /** Present while it is at rest: a hash of the policies that it met, and the restarts at which a pod may become due. */
  rest: z.object({ policies: z.string(), dueAtRestarts: z.number().optional() }).optional(),
});
export type LastLook = z.infer<typeof lastLookSchema>;

/** By workload id, for those that are large or at rest. The wake time is that of its next routine look. */
export const lastLooks = new Collection('look', lastLookSchema);

/** By `CLUSTER/NAMESPACE/OWNER_UID/REVISION`, where the owner is the pods' direct one. */
export const healthyRevisions = new Collection('healthy', z.object({ version: z.literal(1), seenAt: z.number() }));

/** By `CLUSTER/BLOCKER`: when a workload that was stuck on something outside the cluster got going again. */
export const clearedBlockers = new Collection('blocker', z.object({ version: z.literal(1), clearedAt: z.number() }));

// The collections that only the engine reads.
import * as z from 'zod';
import { budgetSchema } from '../../model/budget.ts';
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

/** By `CLUSTER/NAMESPACE/OWNER_UID/REVISION`, where the owner is the pods' direct one. */
export const healthyRevisions = new Collection('healthy', z.object({ version: z.literal(1), seenAt: z.number() }));

/** By `CLUSTER/BLOCKER`: when a workload that was stuck on something outside the cluster got going again. */
export const clearedBlockers = new Collection('blocker', z.object({ version: z.literal(1), clearedAt: z.number() }));

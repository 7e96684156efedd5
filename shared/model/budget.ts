// A cluster's actions in the last hour. They are counted by the minute, so that the record stays small, and each
// minute counts until an hour after its last action, so that no hour ever holds more than the limit.
import * as z from 'zod';
import { HOUR, MINUTE } from './time.ts';

const entrySchema = z.object({
  policy: z.string(),
  at: z.number(),
  count: z.number(),
  namespace: z.string().optional(),
  /** The end of the workload's UID. */
  workload: z.string().optional(),
});
type Entry = z.infer<typeof entrySchema>;

export const budgetSchema = z.object({
  version: z.literal(1),
  spent: z.array(entrySchema),
  /** The last claim on a Node. Until its taint has landed, this is all that another Node's pass can see of it. */
  lastNode: z.object({ uid: z.string(), at: z.number() }).optional(),
});
export type Budget = z.infer<typeof budgetSchema>;

export const UNSPENT: Budget = { version: 1, spent: [] };

/** So that the record fits the table. Beyond this, actions count against the limit but against nobody's share. */
const MOST_ENTRIES = 1200;

const SMALLEST_SHARED_BY_NAMESPACES = 4;

export interface Spender {
  readonly policy: string;
  readonly namespace: string;
  readonly workload: string;
}

export const spenderOf = (policy: string, { namespace, uid }: { namespace: string; uid: string }): Spender => ({
  policy,
  namespace,
  workload: uid.slice(-12),
});

const isFor = (entry: Entry, { policy, namespace, workload }: Partial<Spender>, at: number): boolean =>
  entry.policy === policy &&
  entry.namespace === namespace &&
  entry.workload === workload &&
  Math.floor(entry.at / MINUTE) === Math.floor(at / MINUTE);

export function spend(budget: Budget, spender: Spender, now: number): Budget {
  const recent = budget.spent.filter(({ at }) => at + HOUR > now);
  const by = recent.length < MOST_ENTRIES ? spender : { policy: spender.policy };
  const bucket = recent.find((entry) => isFor(entry, by, now));
  const entry = { ...bucket, ...by, at: Math.max(now, bucket?.at ?? 0), count: (bucket?.count ?? 0) + 1 };
  return { ...budget, spent: [...recent.filter((other) => other !== bucket), entry] };
}

export function refund(budget: Budget, spender: Spender, spentAt: number): Budget {
  const bucket =
    budget.spent.find((entry) => isFor(entry, spender, spentAt)) ??
    budget.spent.find((entry) => isFor(entry, { policy: spender.policy }, spentAt));
  const rest = budget.spent.map((entry) => (entry === bucket ? { ...entry, count: entry.count - 1 } : entry));
  return { ...budget, spent: rest.filter(({ count }) => count > 0) };
}

/** Whose actions stand in the way: everybody's, the namespace's or the workload's own. */
export type Share = 'all' | 'namespace' | 'workload';

/**
 * The last third of the budget is kept for workloads that have had few actions, and the last sixth for such namespaces.
 * The more a spender has had, the more of that it must leave, so that many can follow it.
 */
function exhausted(used: Readonly<Record<Share, number>>, limit: number): Share | undefined {
  const left = limit - used.all;
  if (left <= 0) return 'all';
  if (left <= Math.min(4 * used.workload, Math.ceil(limit / 3))) return 'workload';
  const keptForNamespaces = limit < SMALLEST_SHARED_BY_NAMESPACES ? 0 : Math.ceil(limit / 6);
  return left <= Math.min(2 * used.namespace, keptForNamespaces) ? 'namespace' : undefined;
}

/** Why one more action does not fit among `spent` now, and when it will. */
export function shortage(
  spent: readonly Entry[],
  limit: number,
  { namespace, workload }: Spender,
  now: number,
): { share: Share; until: number } | undefined {
  const used = { all: 0, namespace: 0, workload: 0 };
  const tally = (entry: Entry, count: number): void => {
    used.all += count;
    if (entry.namespace === namespace) used.namespace += count;
    if (entry.namespace === namespace && entry.workload === workload) used.workload += count;
  };
  const oldestFirst = spent.filter(({ at }) => at + HOUR > now).sort((a, b) => a.at - b.at);
  for (const entry of oldestFirst) tally(entry, entry.count);
  const share = exhausted(used, limit);
  if (!share) return undefined;

  for (const entry of oldestFirst) {
    tally(entry, -entry.count);
    if (!exhausted(used, limit)) return { share, until: entry.at + HOUR };
  }
  return { share, until: Infinity };
}

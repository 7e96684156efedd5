import * as z from 'zod';
import { count, maybe } from './lenient.ts';
import { type KubeObject, objectSchema } from './meta.ts';
import { labelSelectorSchema, meets, requirementsOf } from './selector.ts';

const numberOrPercent = maybe(z.union([z.number(), z.string()]));

export const disruptionBudgetSchema = objectSchema.extend({
  spec: maybe(
    z.looseObject({
      minAvailable: numberOrPercent,
      maxUnavailable: numberOrPercent,
      selector: labelSelectorSchema,
    }),
  ),
  status: maybe(z.looseObject({ expectedPods: count })),
});
export type DisruptionBudget = z.infer<typeof disruptionBudgetSchema>;

/** An empty selector covers every pod of the namespace, and an absent one covers none. */
export function covers({ spec }: DisruptionBudget, { metadata: { labels = {} } }: KubeObject): boolean {
  return spec?.selector !== undefined && requirementsOf(spec.selector).every((one) => meets(labels, one));
}

/** Kubernetes rounds both kinds of percentage up. */
const podsIn = (amount: number | string, all: number): number =>
  typeof amount === 'number' ? amount : Math.ceil((Number.parseInt(amount, 10) * all) / 100);

/** How many of `expected` pods the budget wants to stay up. */
export function podsToKeep({ spec }: DisruptionBudget, expected: number): number {
  if (spec?.maxUnavailable !== undefined) return expected - podsIn(spec.maxUnavailable, expected);
  return podsIn(spec?.minAvailable ?? 0, expected);
}

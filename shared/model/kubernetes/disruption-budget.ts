import * as z from 'zod';
import { count, listOf, maybe, text, textMap, texts } from './lenient.ts';
import { type KubeObject, objectSchema } from './meta.ts';

const numberOrPercent = maybe(z.union([z.number(), z.string()]));

export const disruptionBudgetSchema = objectSchema.extend({
  spec: maybe(
    z.looseObject({
      minAvailable: numberOrPercent,
      maxUnavailable: numberOrPercent,
      selector: maybe(
        z.looseObject({
          matchLabels: textMap,
          matchExpressions: listOf(z.looseObject({ key: z.string(), operator: text, values: texts })),
        }),
      ),
    }),
  ),
  status: maybe(z.looseObject({ expectedPods: count })),
});
export type DisruptionBudget = z.infer<typeof disruptionBudgetSchema>;

/** An empty selector covers every pod of the namespace, and an absent one covers none. */
export function covers({ spec }: DisruptionBudget, { metadata: { labels = {} } }: KubeObject): boolean {
  if (!spec?.selector) return false;
  const { matchLabels = {}, matchExpressions = [] } = spec.selector;
  const meetsExpressions = matchExpressions.every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const isListed = value !== undefined && values.includes(value);
    if (operator === 'In') return isListed;
    if (operator === 'NotIn') return !isListed;
    return (value !== undefined) === (operator === 'Exists');
  });
  return meetsExpressions && Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
}

/** Kubernetes rounds both kinds of percentage up. */
const podsIn = (amount: number | string, all: number): number =>
  typeof amount === 'number' ? amount : Math.ceil((Number.parseInt(amount, 10) * all) / 100);

/** How many of `expected` pods the budget wants to stay up. */
export function podsToKeep({ spec }: DisruptionBudget, expected: number): number {
  if (spec?.maxUnavailable !== undefined) return expected - podsIn(spec.maxUnavailable, expected);
  return podsIn(spec?.minAvailable ?? 0, expected);
}

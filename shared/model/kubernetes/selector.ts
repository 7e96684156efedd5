import * as z from 'zod';
import { listOf, maybe, text, textMap, texts } from './lenient.ts';

type Labels = Readonly<Record<string, string>>;

const requirementSchema = z.looseObject({ key: z.string(), operator: text, values: texts });
export type Requirement = z.infer<typeof requirementSchema>;

export const labelSelectorSchema = maybe(
  z.looseObject({ matchLabels: textMap, matchExpressions: listOf(requirementSchema) }),
);

export const nodeSelectorSchema = maybe(
  z.looseObject({
    nodeSelectorTerms: listOf(
      z.looseObject({ matchExpressions: listOf(requirementSchema), matchFields: listOf(requirementSchema) }),
    ),
  }),
);

export function meets(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  const isListed = value !== undefined && values.includes(value);
  if (operator === 'In') return isListed;
  if (operator === 'NotIn') return !isListed;
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  return (value !== undefined) === (operator === 'Exists');
}

export const requirementsOf = ({
  matchLabels = {},
  matchExpressions = [],
}: z.infer<typeof labelSelectorSchema> = {}): Requirement[] => [
  ...Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
  ...matchExpressions,
];

/** One term is enough, and a selector with none rules nothing out. */
export function admitsNode(
  selector: z.infer<typeof nodeSelectorSchema>,
  { name, labels = {} }: { name: string; labels?: Labels },
): boolean {
  const terms = selector?.nodeSelectorTerms ?? [];
  return (
    terms.length === 0 ||
    terms.some(
      ({ matchExpressions = [], matchFields = [] }) =>
        matchExpressions.every((one) => meets(labels, one)) &&
        matchFields.every((one) => meets({ 'metadata.name': name }, one)),
    )
  );
}

/** As in `zone=a` or `zone NotIn a, b`. */
export const describeRequirement = ({ key, operator = '', values = [] }: Requirement): string =>
  operator === 'In' && values.length === 1
    ? `${key}=${values.join()}`
    : `${key} ${operator} ${values.join(', ')}`.trim();

export const equalitySelector = (required: Labels): string | undefined =>
  Object.entries(required)
    .map(([key, value]) => `${key}=${value}`)
    .join(',') || undefined;

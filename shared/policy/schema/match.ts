import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { crossChecked, oneOrMany, typedText } from '../../model/input/fields.ts';
import { kindNamed, WORKLOAD_KINDS } from '../kinds.ts';
import { coversPatterns } from '../pattern.ts';

export const EMPTY_FILTER = 'which leaves nothing to choose by; list at least one, or remove the key to match them all';

function patternFix(text: string, what: string): string {
  if (/[,\s]/.test(text.trim())) return `which is not one ${what}; write several as a list, as in [a, b]`;
  if (/[?^$+|\\()[\]{}!]|\.\*/.test(text)) return 'but "*" is the only wildcard; write a pattern such as "shop-*"';
  if (/^\w+\/[^/]+$/.test(text)) return `which is not a ${what}; write only the part after the "/"`;
  return `which no ${what} can be; ${/[A-Z]/.test(text) ? 'use lower case' : 'check its characters'}`;
}

/** A pattern that nothing could fit is refused: in an `except…` list it would protect nothing, and look as if it did. */
const pattern = (what: string, shape: RegExp): z.ZodType<string> =>
  typedText(
    z
      .string({ error: `write a ${what}, or a pattern with "*"` })
      .max(253)
      .regex(shape, { error: ({ input }) => patternFix(String(input), what) }),
  );

const DNS_LABEL = /^[a-z0-9*][a-z0-9*-]*$/;
const namespacePattern = pattern('namespace', DNS_LABEL).meta({ id: 'namespace' });
export const containerPattern = pattern('container name', DNS_LABEL).meta({ id: 'container' });

export const labelKey = z
  .string()
  .max(317)
  .regex(/^([a-z0-9][a-z0-9.-]*\/)?[A-Za-z0-9][\w.-]*$/, {
    error: 'write the name of one label, such as app.kubernetes.io/name, with no wildcard',
  });

/** Any other word may be a custom resource's kind, and so may one such as MLDeployment. */
function misspeltKind(text: string): string | undefined {
  const typed = text.toLowerCase();
  return Object.keys(WORKLOAD_KINDS).find((kind) => {
    const wanted = kind.toLowerCase();
    if (typed.endsWith(wanted) || typed.includes('*')) return false;
    const slips = wanted.length > 7 ? 2 : wanted.length > 3 ? 1 : 0;
    return kindNamed(typed) === kind || distance(typed, wanted) <= slips;
  });
}

const kindPattern = z
  .string({ error: 'write a kind, such as Deployment or Job' })
  .max(63, { abort: true })
  .regex(/^[A-Za-z*][A-Za-z0-9*]*$/, { error: 'write one kind without its API group, such as Job', abort: true })
  .refine((text) => !misspeltKind(text), {
    error: ({ input }) => `did you mean "${misspeltKind(String(input)) ?? ''}"?`,
  });

const patternMap = (value: z.ZodType<string>): z.ZodType<Record<string, string[]>> =>
  z
    .record(labelKey, oneOrMany(value, 'give a value, or "*" for any value'), {
      error: ({ code }) => (code === 'invalid_type' ? 'write labels and values, as in {tier: web}' : undefined),
    })
    .refine((map) => Object.keys(map).length > 0, { error: EMPTY_FILTER })
    .meta({ minProperties: 1 });

const labels = patternMap(pattern('label value', /^[\w.*-]*$/));
const namePattern = pattern('workload name', /^(?!.*-\.)[a-z0-9*][a-z0-9.*-]*$/);

export const matchSchema = crossChecked(
  z.strictObject({
    clusters: oneOrMany(pattern('cluster name', /^[^\s,?^$|\\]+$/), EMPTY_FILTER)
      .optional()
      .describe('Cluster names or patterns.'),
    namespaces: oneOrMany(namespacePattern, EMPTY_FILTER).optional().describe('Namespaces or patterns.'),
    exceptNamespaces: oneOrMany(namespacePattern).optional().describe('Namespaces or patterns to leave out.'),
    kinds: oneOrMany(kindPattern, EMPTY_FILTER).optional().describe('The kind of the pod, or of any of its owners.'),
    names: oneOrMany(namePattern, EMPTY_FILTER).optional().describe('Names or patterns, tested against the top owner.'),
    labels: labels.optional().describe("The pod's labels. Each takes a value, a pattern or a list of them."),
    exceptNames: oneOrMany(namePattern).optional().describe('Names or patterns of top owners to leave out.'),
    exceptLabels: labels.optional().describe('Leaves out a pod that has any of these labels, or whose owner has.'),
    namespaceLabels: labels.optional().describe("The namespace's labels."),
    annotations: patternMap(typedText(z.string({ error: 'write a value, or "*" for any value' }).max(1000)))
      .optional()
      .describe('Annotations, each on the pod or on one of its owners.'),
  }),
  ({ namespaces = ['*'], exceptNamespaces = [], names = ['*'], exceptNames = [] }, report) => {
    if (coversPatterns(exceptNames, names)) report(['exceptNames'], 'which leaves no name to match; narrow it');
    if (!coversPatterns(exceptNamespaces, namespaces)) return;
    report(
      ['exceptNamespaces'],
      'which leaves no namespace to match; narrow it, or switch the policy off with mode: off',
    );
  },
);

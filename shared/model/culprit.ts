import * as z from 'zod';

/** The object to mend. A registry, which is no Kubernetes object, has the kind `Registry` and its host as its name. */
export const culpritSchema = z.object({
  kind: z.string(),
  namespace: z.string().nullable(),
  name: z.string(),
  field: z.string().nullable(),
});
export type Culprit = z.infer<typeof culpritSchema>;

/** What a rule blames: another object, or a field of the workload's own pod template. */
export type Blame = Culprit | { readonly ownField: string };

export function culpritOf(
  blame: Blame | undefined,
  { kind, namespace, name }: { kind: string; namespace: string; name: string },
): Culprit | null {
  return blame && 'ownField' in blame ? { kind, namespace, name, field: blame.ownField } : (blame ?? null);
}

export const nameOfCulprit = ({ kind, namespace, name }: Culprit): string =>
  `${kind}/${name}${namespace ? ` in ${namespace}` : ''}`;

interface Blamed {
  readonly cluster?: string;
  readonly namespace?: string;
  readonly workload?: string;
  readonly culprit?: Culprit | null;
}

/** Findings and incidents with the same root are linked. A workload that is its own culprit has none. */
export function rootOf({ cluster = '', namespace, workload, culprit }: Blamed): string | undefined {
  if (!culprit) return undefined;
  const isItself = culprit.namespace === namespace && `${culprit.kind}/${culprit.name}` === workload;
  return isItself ? undefined : `${cluster} ${nameOfCulprit(culprit)}`;
}

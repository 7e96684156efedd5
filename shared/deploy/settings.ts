// What an operator may set, in the config file and in the construct's props alike, and the defaults.
import * as z from 'zod';
import { type ActionName, ACTIONS, touchesCluster } from '../model/action-traits.ts';
import { flagSchema, oneOrMany, typedText, wholeNumber } from '../model/input/fields.ts';
import { NAMESPACE_NAME } from '../model/kubernetes/meta.ts';
import { MODES } from '../model/policy.ts';
import { REQUESTS_PER_SECOND } from '../model/request-limit.ts';

export const DEFAULT_IMAGE = 'public.ecr.aws/docker/library/node:24-slim';
export const DEFAULT_NAMESPACE = 'podmedic';
/** The actions that touch only pods and Jobs. Those that change a workload are granted on request. */
export const DEFAULT_ACTIONS: readonly ActionName[] = ['delete-pod', 'evict-pod', 'fail-job', 'fail-pod'];

/** So many clusters fit one stack, even if each has a network of its own. */
export const CLUSTERS_PER_STACK = 16;

/** As `oneOrMany`, for a list that has rules of its own. */
export const listOf = <T>(list: z.ZodType<T[]>): z.ZodType<T[]> =>
  z.preprocess((value): unknown => (value === undefined ? value : [value ?? []].flat()), list);

/** A key whose entries are all commented out is an empty mapping. */
export const mappingOf = <T>(mapping: z.ZodType<T>): z.ZodType<T> => z.preprocess((value) => value ?? {}, mapping);

export const textSchema = typedText(z.string());

/** It names the stack, the event bus and Kubernetes objects, so it keeps to what all three allow. */
export const nameSchema = z
  .string()
  .regex(/^[a-z]([a-z0-9-]{0,22}[a-z0-9])?$/, 'use up to 24 lower-case letters, digits and hyphens, a letter first')
  .refine((name) => name !== 'default', "that is the name of the account's own event bus; pick another");

export const clusterNameSchema = textSchema.pipe(
  z
    .string()
    .refine((name) => !name.startsWith('arn:'), { error: 'give only the name, after "cluster/"', abort: true })
    .refine((name) => !name.includes(','), { error: 'write several as a list, as in [a, b]', abort: true })
    .regex(/^[0-9A-Za-z][\w-]{0,99}$/, 'give the name as "aws eks list-clusters" prints it'),
);

export const namespaceSchema = z
  .string()
  .regex(NAMESPACE_NAME, 'use up to 63 lower-case letters, digits and hyphens')
  .refine(
    (namespace) => namespace !== 'default' && !namespace.startsWith('kube-'),
    'give podmedic a namespace of its own: it restricts the pods there, and treats none of them',
  );

const tolerationSchema = z.strictObject({
  key: z.string().optional(),
  operator: z.enum(['Exists', 'Equal']).optional(),
  value: textSchema.optional(),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional(),
  tolerationSeconds: wholeNumber(0, 86_400).optional(),
});

export const imageSchema = z.string().regex(/^[\w][\w./:@-]*$/, 'give an image such as registry.example/node:24-slim');

const quantity = textSchema.pipe(
  z.string().regex(/^\d+(\.\d+)?(m|[kMG]|[KMG]i)?$/, 'give a quantity such as 100m or 128Mi'),
);
const amounts = z.strictObject({ cpu: quantity.optional(), memory: quantity.optional() }).optional();

const podLabelsSchema = z
  .record(z.string(), textSchema)
  .refine(
    (labels) =>
      Object.entries(labels).every(
        ([key, value]) => /^([a-z0-9.-]+\/)?[A-Za-z0-9][\w.-]{0,62}$/.test(key) && /^[\w.-]{0,63}$/.test(value),
      ),
    'a label takes up to 63 letters, digits and _.- in its name and in its value',
  );

export const exporterOptionsSchema = z.strictObject({
  prebuiltImage: z
    .string()
    .regex(/^\w[\w./:-]*@sha256:[0-9a-f]{64}$/, 'pin it by digest, as in registry.example/podmedic-exporter@sha256:…')
    .describe("An image that holds the exporter's code, in place of `image` and the ConfigMap.")
    .optional(),
  resources: z.strictObject({ requests: amounts, limits: amounts }).optional(),
  labels: podLabelsSchema.optional(),
  image: imageSchema.describe('Any image with Node.js 24 on its PATH.').optional(),
  imagePullSecrets: oneOrMany(z.string().min(1)).optional(),
  nodeSelector: z.record(z.string(), textSchema).optional(),
  tolerations: oneOrMany(tolerationSchema).optional(),
  priorityClassName: z.string().min(1).optional(),
  env: z
    .record(z.string(), textSchema)
    .refine(
      (env) => Object.keys(env).every((name) => /^(?!PODMEDIC_(CLUSTER|EVENT_BUS|PORT)$)[A-Za-z_]\w*$/.test(name)),
      {
        error: 'use plain variable names, and leave PODMEDIC_CLUSTER, PODMEDIC_EVENT_BUS and PODMEDIC_PORT to podmedic',
      },
    )
    .optional(),
});
export type ExporterChoices = z.infer<typeof exporterOptionsSchema>;

/** Each may stand on a cluster, or at the top as the default for all. */
export const clusterOptionsShape = {
  maxMode: z.enum(MODES).describe('Caps every policy. Below "enforce", RBAC grants no write.').optional(),
  actions: oneOrMany(z.enum(ACTIONS)).describe('The actions that RBAC allows.').optional(),
  writeNamespaces: oneOrMany(
    z.string().regex(NAMESPACE_NAME, "give a namespace's exact name; RBAC has no patterns"),
    'name a namespace, or set "maxMode: dry-run"',
  )
    .describe('The only namespaces in which RBAC allows writes.')
    .optional(),
  admissionPolicy: flagSchema
    .describe('Has the cluster refuse any write that the enabled actions would not make.')
    .optional(),
  install: z.enum(['deploy', 'gitops']).describe('Who puts the exporter and RBAC in the cluster.').optional(),
  identity: z.enum(['irsa', 'pod-identity']).describe('How the exporter gets its role.').optional(),
  createOidcProvider: flagSchema.describe("Registers the cluster's issuer with IAM if nothing has yet.").optional(),
  namespace: namespaceSchema.describe('Where the exporter runs.').optional(),
  exporter: mappingOf(exporterOptionsSchema).optional(),
  nestedStack: z
    .string()
    .regex(/^[A-Za-z0-9]{1,32}$/, 'use up to 32 letters and digits')
    .describe("Puts the cluster's resources in a nested stack of this name.")
    .optional(),
};
export type ClusterChoices = z.infer<z.ZodObject<typeof clusterOptionsShape>>;

export const clustersOf = <T extends { name: string }>(cluster: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .array(cluster)
    .min(1, 'name at least one EKS cluster')
    .superRefine((clusters, context) => {
      clusters.forEach(({ name }, index) => {
        if (clusters.findIndex((other) => other.name === name) === index) return;
        context.addIssue({ code: 'custom', path: [index], message: 'list each cluster once' });
      });
    });

/** As Lambda allows it for a queue. */
export const maxConcurrencySchema = wholeNumber(2, 1000);

export const maxRequestsSchema = wholeNumber(REQUESTS_PER_SECOND.least, REQUESTS_PER_SECOND.most);

/** The destination that `emails` makes. */
export const EMAIL_DESTINATION = 'email';
export const emailsSchema = listOf(z.array(z.email('give an e-mail address')).max(20));

/** Everything that decides what a cluster's objects look like. */
export const installationSchema = z.object({
  deployment: z.string(),
  cluster: z.string(),
  region: z.string(),
  roleArn: z.string(),
  namespace: z.string(),
  identity: clusterOptionsShape.identity.unwrap(),
  maxMode: z.enum(MODES),
  actions: z.array(z.enum(ACTIONS)),
  writeNamespaces: z.array(z.string()).optional(),
  admissionPolicy: z.boolean().optional(),
  exporter: exporterOptionsSchema,
});
export type Installation = z.infer<typeof installationSchema>;

type WithNoDefault = 'nestedStack' | 'writeNamespaces' | 'admissionPolicy';

export type ResolvedCluster = Required<Omit<ClusterChoices, WithNoDefault>> &
  Pick<ClusterChoices, WithNoDefault> & { readonly name: string };

export function resolveCluster(defaults: ClusterChoices, own: ClusterChoices & { name: string }): ResolvedCluster {
  const actions = own.actions ?? defaults.actions ?? DEFAULT_ACTIONS;
  return {
    name: own.name,
    maxMode: own.maxMode ?? defaults.maxMode ?? 'enforce',
    actions: ACTIONS.filter((action) => touchesCluster({ action }) && actions.includes(action)),
    install: own.install ?? defaults.install ?? 'deploy',
    identity: own.identity ?? defaults.identity ?? 'irsa',
    createOidcProvider: own.createOidcProvider ?? defaults.createOidcProvider ?? false,
    namespace: own.namespace ?? defaults.namespace ?? DEFAULT_NAMESPACE,
    exporter: { ...defaults.exporter, ...own.exporter },
    writeNamespaces: own.writeNamespaces ?? defaults.writeNamespaces,
    admissionPolicy: own.admissionPolicy ?? defaults.admissionPolicy,
    nestedStack: own.nestedStack ?? defaults.nestedStack,
  };
}

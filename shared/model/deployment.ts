// What the stack, the functions and the CLI agree on: names, settings and keys.
//
// A group is up to CLUSTERS_PER_GROUP clusters that one network reaches. It has a work queue, a remediate function
// that reads it, a sweep function on a one-minute schedule, and a rule that puts the whole of each event from its
// clusters' exporters on the queue. The table, the bucket, the bus and the notify function serve all groups.
import * as z from 'zod';
import { ACTIONS } from './action-traits.ts';
import { UserError } from './errors.ts';
import { jsonText } from './json-text.ts';
import { MODES } from './policy.ts';

export const DEFAULT_DEPLOYMENT_NAME = 'podmedic';
export const deploymentNameSchema = z.string().regex(/^[a-zA-Z][a-zA-Z0-9-]{0,39}$/);

/** So many clusters of the longest names still fit Lambda's 4 KB of environment, and one SSM parameter. */
export const CLUSTERS_PER_GROUP = 8;

export const clusterSettingsSchema = z.object({
  /** Its name in EKS. */
  name: z.string().min(1).max(100),
  /** Where the exporter runs. */
  namespace: z.string().min(1).max(63),
  maxMode: z.enum(MODES),
  /** What its RBAC allows. `notify` needs no right, and always works. */
  actions: z.array(z.enum(ACTIONS)),
});
export type ClusterSettings = z.infer<typeof clusterSettingsSchema>;

/** Keys are strings, and `wakeAt` a number. The index is global, sparse and KEYS_ONLY. */
export const TABLE_LAYOUT = {
  partitionKey: 'pk',
  sortKey: 'sk',
  timeToLive: 'ttl',
  dueIndex: { name: 'due', partitionKey: 'pk', sortKey: 'wakeAt' },
} as const;

export const EVIDENCE_PREFIX = 'evidence/';

interface ParameterNames {
  /** Owned by the stack: `main`, and one child for each group. The CLI reads them by path. */
  readonly description: string;
  readonly main: string;
  group(id: string): string;
  noticePart(id: string): string;
  readonly buttons: string;

  /** Holds the three below. CloudFormation owns nothing under it, so that no deploy undoes an edit. */
  readonly policyRoot: string;
  /** A small policy file as it is, or a pointer to the parts of a large one. */
  readonly policies: string;
  readonly policyParts: string;
  /** The checksum of the file that a deploy last stored. */
  readonly policySeed: string;
}

export function parameterNames(name: string): ParameterNames {
  const root = `/podmedic/${name}`;
  return {
    description: `${root}/deployment`,
    main: `${root}/deployment/main`,
    group: (id) => `${root}/deployment/group-${id}`,
    noticePart: (id) => `${root}/deployment/notices-${id}`,
    buttons: `${root}/deployment/slack-buttons`,

    policyRoot: `${root}/policies`,
    policies: `${root}/policies/current`,
    policyParts: `${root}/policies/parts`,
    policySeed: `${root}/policies/seeded`,
  };
}

/** The JSON in `parameterNames().main`. Further fields pass through. */
export const mainDescriptionSchema = z.looseObject({
  version: z.literal(1),
  tableName: z.string(),
  bucketName: z.string(),
  eventBusName: z.string(),
});
export type MainDescription = z.infer<typeof mainDescriptionSchema>;

/** The JSON in each `parameterNames().group(id)`. Further fields pass through. */
export const groupDescriptionSchema = z.looseObject({
  version: z.literal(1),
  clusters: z.array(clusterSettingsSchema.loose()),
});
export type GroupDescription = z.infer<typeof groupDescriptionSchema>;

export function parseParameter<T>(schema: z.ZodType<T>, parameter: string, value: string): T {
  const { data } = jsonText.pipe(schema).safeParse(value);
  if (data !== undefined) return data;
  throw new UserError(`${parameter} was edited, or is from a newer podmedic; use the version that deployed the stack`);
}

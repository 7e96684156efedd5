// podmedic.config.yaml: what the CDK app deploys, and what `manifests` and `doctor` read.
import * as z from 'zod';
import { DEFAULT_DEPLOYMENT_NAME } from '../model/deployment.ts';
import { destinationsSchema } from '../model/destination.ts';
import { parseDuration } from '../model/duration.ts';
import type { KeyAdvice } from '../model/input/validate.ts';
import { listed } from '../model/input/wording.ts';
import { presentationShape } from '../model/notice-settings.ts';
import { kmsKeyArnSchema } from '../model/secret-source.ts';
import { DAY, HOUR, MINUTE } from '../model/time.ts';
import { parseYaml } from '../model/yaml-input.ts';
import {
  clusterNameSchema,
  clusterOptionsShape,
  clustersOf,
  emailsSchema,
  exporterOptionsSchema,
  listOf,
  mappingOf,
  maxConcurrencySchema,
  maxRequestsSchema,
  nameSchema,
  resolveCluster,
  type ResolvedCluster,
  textSchema,
} from './settings.ts';

export const DEFAULT_CONFIG_FILE = 'podmedic.config.yaml';

const idOf = (prefix: string): z.ZodString =>
  z
    .string()
    .regex(new RegExp(`^${prefix}-([0-9a-f]{8}|[0-9a-f]{17})$`), `give an ID such as ${prefix}-0123456789abcdef0`);

const networkSchema = z
  .strictObject({
    vpc: idOf('vpc'),
    subnets: listOf(z.array(idOf('subnet')).min(1, 'name at least one private subnet').max(16)),
    securityGroups: listOf(z.array(idOf('sg')).min(1, 'leave it out to have one made').max(5)).optional(),
  })
  .describe('Puts the functions in a VPC, for a cluster whose endpoint is private or limited by address.');
export type NetworkConfig = z.infer<typeof networkSchema>;

const optionsShape = { ...clusterOptionsShape, network: networkSchema.optional() };

const clusterSchema = z.strictObject({ name: clusterNameSchema, ...optionsShape });

/** A bare name stands for a cluster with no settings of its own. */
const clustersSchema = clustersOf<z.infer<typeof clusterSchema>>(
  z.union([clusterNameSchema.transform((name) => ({ name })), clusterSchema]),
);

export const accountSchema = textSchema.pipe(
  z.string().regex(/^\d{12}$/, 'give all 12 digits, in quotes so that a leading zero stays'),
);
export const regionSchema = z.string().regex(/^[a-z]{2,4}(-[a-z]+)+-\d$/, 'give a region such as eu-west-1');

export const retentionProblem = (retention: number): string | undefined =>
  retention >= DAY && retention % DAY === 0 && retention <= 3650 * DAY
    ? undefined
    : 'give whole days, such as "30d", up to ten years';

export const sweepIntervalProblem = (interval: number): string | undefined =>
  interval >= MINUTE && interval % MINUTE === 0 && interval <= HOUR
    ? undefined
    : 'give whole minutes, such as "5m", up to an hour';

const LOG_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

export const logRetentionProblem = (retention: number): string | undefined =>
  LOG_DAYS.includes(retention / DAY)
    ? undefined
    : `CloudWatch takes only ${listed(LOG_DAYS.map((days) => `${days}d`))}`;

/** What is no duration at all gets the same advice, which suits these better than the general one. */
const durationWithin = (problemOf: (duration: number) => string | undefined): z.ZodType<number> =>
  textSchema.transform((text, context) => {
    const duration = parseDuration(text) ?? NaN;
    const message = problemOf(duration);
    if (message !== undefined) context.addIssue({ code: 'custom', message });
    return duration;
  });

const tagsSchema = z
  .record(z.string(), textSchema)
  .refine((tags) => Object.keys(tags).length <= 45, 'give at most 45 tags')
  .superRefine((tags, context) => {
    for (const [key, value] of Object.entries(tags)) {
      if (/^(?!aws:)[\p{L}\p{N} _.:/=+@-]{1,128}$/iu.test(key) && /^[\p{L}\p{N} _.:/=+@-]{1,256}$/u.test(value))
        continue;
      const message =
        'a tag takes letters, digits, spaces and _.:/=+-@; its value may not be empty, nor its key begin with "aws:"';
      context.addIssue({ code: 'custom', path: [key], input: value, message });
    }
  });

export const configSchema = z.strictObject({
  version: z.literal(1).optional(),
  name: nameSchema.describe('Names the stack, and tells deployments apart.').default(DEFAULT_DEPLOYMENT_NAME),
  account: accountSchema.describe('Refuses a deploy to any other account.').optional(),
  region: regionSchema.describe("The clusters' region.").optional(),
  clusters: listOf(clustersSchema),
  ...optionsShape,
  policies: z.string().min(1).describe('A policy file, relative to this one.').optional(),
  destinations: listOf(destinationsSchema).optional(),
  ...presentationShape,
  emails: emailsSchema.describe('Addresses that get notices and alarms.').optional(),
  retention: durationWithin(retentionProblem).describe('How long evidence and incidents are kept.').optional(),
  sweepInterval: durationWithin(sweepIntervalProblem).describe('Between two sweeps of a cluster.').optional(),
  logRetention: durationWithin(logRetentionProblem).describe("How long the functions' logs are kept.").optional(),
  maxConcurrency: maxConcurrencySchema.describe('How many functions one queue may keep busy.').optional(),
  maxRequestsPerSecond: maxRequestsSchema
    .describe("The most that the engine asks of each cluster's API server.")
    .optional(),
  kmsKeyArn: kmsKeyArnSchema.describe('Your key for the table, bucket, queues, topics and logs.').optional(),
  permissionsBoundary: z
    .string()
    .regex(/^(arn:[\w-]+:iam::(\d{12}|aws):policy\/)?[\w+=,.@/-]+$/, "give a managed policy's name or ARN")
    .describe('Set on every role.')
    .optional(),
  tags: mappingOf(tagsSchema).optional(),
  reuse: z
    .strictObject({
      table: z
        .string()
        .regex(/^[\w.-]{3,255}$/, "give the table's name")
        .optional(),
      bucket: z
        .string()
        .regex(/^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/, "give the bucket's name")
        .optional(),
    })
    .describe('The table and bucket that an earlier deployment left behind.')
    .optional(),
});
export type Config = z.infer<typeof configSchema>;

/** The whole file may be just the list. */
const fileSchema = z.union([
  configSchema,
  clustersSchema.transform((clusters): Config => ({ name: DEFAULT_DEPLOYMENT_NAME, clusters })),
]);

const keyAdvice: KeyAdvice = (key, known) => {
  if (!known.includes('maxMode')) return undefined;
  if (key === 'mode') return 'a mode belongs in the policy file; to cap it here, write "maxMode"';
  if (Object.hasOwn(networkSchema.shape, key)) return 'put it under "network"';
  if (Object.hasOwn(exporterOptionsSchema.shape, key)) return 'put it under "exporter"';
  return Object.hasOwn(configSchema.shape, key)
    ? 'it holds for the whole deployment, so put it at the top level'
    : undefined;
};

/** Throws a UserError that lists every problem with its line and field. */
export const parseConfig = (text: string, fileName: string): Config =>
  parseYaml(text, fileName, fileSchema, { keyAdvice, ifEmpty: 'write "clusters: [NAME]", or run "podmedic init"' });

export type ConfiguredCluster = ResolvedCluster & { readonly network: NetworkConfig | undefined };

export const configuredClusters = (config: Config): ConfiguredCluster[] =>
  config.clusters.map((cluster) => ({
    ...resolveCluster(config, cluster),
    network: cluster.network ?? config.network,
  }));

// Checks the construct's props by the config file's rules, and fills in the defaults.
import { readFileSync } from 'node:fs';
import { Token } from 'aws-cdk-lib';
import * as z from 'zod';
import { decodeText } from '../shared/adapters/files/decode.ts';
import { logRetentionProblem, retentionProblem, sweepIntervalProblem } from '../shared/deploy/config.ts';
import { DEFAULT_SWEEP_SECONDS, WORK_QUEUE } from '../shared/deploy/function-sizes.ts';
import {
  clusterNameSchema,
  clusterOptionsShape,
  clustersOf,
  EMAIL_DESTINATION,
  emailsSchema,
  maxConcurrencySchema,
  maxRequestsSchema,
  nameSchema,
  resolveCluster,
  type ResolvedCluster,
} from '../shared/deploy/settings.ts';
import { DEFAULT_DEPLOYMENT_NAME } from '../shared/model/deployment.ts';
import { type DestinationConfig, destinationsSchema } from '../shared/model/destination.ts';
import { messageOf, UserError } from '../shared/model/errors.ts';
import { type Presentation, presentationShape } from '../shared/model/notice-settings.ts';
import { type ButtonSettings, buttonsInUse } from '../shared/model/slack-buttons.ts';
import { REQUESTS_PER_SECOND } from '../shared/model/request-limit.ts';
import { DAY, SECOND } from '../shared/model/time.ts';
import { checkAgainstClusters } from '../shared/policy/enabled-actions.ts';
import { parsePolicies } from '../shared/policy/parse.ts';
import type { ClusterProps, NetworkProps, PodmedicProps } from './props.ts';

const DEFAULT_RETENTION_DAYS = 30;

export type PlannedCluster = ResolvedCluster & { readonly network: NetworkProps | undefined };

export interface StackPlan {
  readonly name: string;
  readonly clusters: readonly PlannedCluster[];
  readonly destinations: readonly DestinationConfig[];
  readonly presentation: Presentation;
  readonly buttons: ButtonSettings | undefined;
  readonly emails: readonly string[];
  readonly policies: string | undefined;
  readonly retentionDays: number;
  readonly sweepSeconds: number;
  readonly logRetentionDays: number;
  readonly maxConcurrency: number;
  readonly maxRequestsPerSecond: number;
}

const propsSchema = z.object({
  name: nameSchema.optional(),
  clusters: clustersOf(z.object({ name: clusterNameSchema, ...clusterOptionsShape })),
  ...clusterOptionsShape,
  destinations: destinationsSchema.optional(),
  ...presentationShape,
  emails: emailsSchema.optional(),
  maxConcurrency: maxConcurrencySchema.optional(),
  maxRequestsPerSecond: maxRequestsSchema.optional(),
});

/** These end up in construct IDs or in names that the CLI must know. */
const MUST_BE_LITERAL: readonly PropertyKey[] = ['name', 'namespace', 'nestedStack'];

function problemsOf(props: PodmedicProps): string[] {
  const issues = propsSchema.safeParse(props, { reportInput: true }).error?.issues ?? [];
  const problems = issues.flatMap(({ path, input, message }) => {
    const field = z.core.toDotPath(path);
    if (typeof input !== 'string' || !Token.isUnresolved(input)) return [`${field}: ${message}`];
    return MUST_BE_LITERAL.includes(path.at(-1) ?? '') ? [`${field}: give a literal, not a token`] : [];
  });
  const retention = props.retention && retentionProblem(props.retention.toMilliseconds());
  if (retention) problems.push(`retention: ${retention}`);
  const sweepInterval = props.sweepInterval && sweepIntervalProblem(props.sweepInterval.toMilliseconds());
  if (sweepInterval) problems.push(`sweepInterval: ${sweepInterval}`);
  const logRetention = props.logRetention && logRetentionProblem(props.logRetention.toMilliseconds());
  if (logRetention) problems.push(`logRetention: ${logRetention}`);
  if (props.emails?.length && props.destinations?.some(({ name }) => name === EMAIL_DESTINATION)) {
    problems.push(`destinations: the name "${EMAIL_DESTINATION}" is taken by emails; pick another`);
  }
  return problems;
}

function readPolicies(file: string, clusters: readonly PlannedCluster[]): string {
  let text: string;
  try {
    text = decodeText(readFileSync(file));
  } catch (error) {
    throw new UserError(`cannot read the policy file (${messageOf(error)}); check its path`, { cause: error });
  }
  const { refusals } = checkAgainstClusters(parsePolicies(text, file), clusters);
  if (refusals.length > 0) throw new UserError(refusals.map((refusal) => `${file}: ${refusal}`).join('\n'));
  return text;
}

export function planOf(props: PodmedicProps): StackPlan {
  const listed = props.clusters.map((cluster): ClusterProps =>
    typeof cluster === 'string' ? { name: cluster } : cluster,
  );
  const problems = problemsOf({ ...props, clusters: listed });
  if (problems.length > 0) throw new UserError(`Podmedic cannot use these props:\n  ${problems.join('\n  ')}`);
  const clusters = listed.map((cluster) => ({
    ...resolveCluster(props, cluster),
    network: cluster.network ?? props.network,
  }));
  const buttons = buttonsInUse(props.slackButtons);
  return {
    name: props.name ?? DEFAULT_DEPLOYMENT_NAME,
    clusters,
    destinations: props.destinations ?? [],
    presentation: { links: props.links, runbookHosts: props.runbookHosts, hasButtons: buttons !== undefined },
    buttons,
    emails: [...new Set(props.emails)],
    policies: props.policiesFile === undefined ? undefined : readPolicies(props.policiesFile, clusters),
    retentionDays: props.retention ? props.retention.toMilliseconds() / DAY : DEFAULT_RETENTION_DAYS,
    sweepSeconds: props.sweepInterval ? props.sweepInterval.toMilliseconds() / SECOND : DEFAULT_SWEEP_SECONDS,
    logRetentionDays: props.logRetention?.toDays() ?? DEFAULT_RETENTION_DAYS,
    maxConcurrency: props.maxConcurrency ?? WORK_QUEUE.maxConcurrency,
    maxRequestsPerSecond: props.maxRequestsPerSecond ?? REQUESTS_PER_SECOND.usual,
  };
}

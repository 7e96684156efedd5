import * as z from 'zod';
import { type ClusterSettings, clusterSettingsSchema, deploymentNameSchema } from '../model/deployment.ts';
import type { Environment } from '../model/environment.ts';
import { jsonText } from '../model/json-text.ts';
import { REQUESTS_PER_SECOND } from '../model/request-limit.ts';
import { parseFunctionEnvironment } from './function-environment.ts';

/** What the remediate and sweep functions of one group are told. */
export interface GroupSettings {
  readonly name: string;
  readonly tableName: string;
  readonly bucketName: string;
  readonly eventBusName: string;
  readonly queueUrl: string;
  readonly clusters: readonly ClusterSettings[];
  /** From the start of one sweep of a cluster to the next. */
  readonly sweepSeconds: number;
  /** How long a finished incident is kept. */
  readonly retentionDays: number;
  /** To each cluster, by all calls of the remediate function together. */
  readonly maxRequestsPerSecond: number;
}

/** Lambda allows 4 KB for all of a function's variables, so a cluster is one line of words. */
const packed = ({ name, namespace, maxMode, actions }: ClusterSettings): string =>
  [name, namespace, maxMode, ...actions].join(' ');

const packedSchema = z
  .string()
  .transform((line): unknown => {
    const [name, namespace, maxMode, ...actions] = line.split(' ');
    return { name, namespace, maxMode, actions };
  })
  .pipe(clusterSettingsSchema);

export function groupEnvironment(settings: GroupSettings): Record<string, string> {
  return {
    PODMEDIC_NAME: settings.name,
    PODMEDIC_TABLE: settings.tableName,
    PODMEDIC_BUCKET: settings.bucketName,
    PODMEDIC_EVENT_BUS: settings.eventBusName,
    PODMEDIC_QUEUE_URL: settings.queueUrl,
    PODMEDIC_CLUSTERS: JSON.stringify(settings.clusters.map(packed)),
    PODMEDIC_SWEEP_SECONDS: String(settings.sweepSeconds),
    PODMEDIC_RETENTION_DAYS: String(settings.retentionDays),
    PODMEDIC_MAX_REQUESTS: String(settings.maxRequestsPerSecond),
  };
}

const groupEnvironmentSchema = z.object({
  PODMEDIC_NAME: deploymentNameSchema,
  PODMEDIC_TABLE: z.string().min(1),
  PODMEDIC_BUCKET: z.string().min(1),
  PODMEDIC_EVENT_BUS: z.string().min(1),
  PODMEDIC_QUEUE_URL: z.string().min(1),
  PODMEDIC_CLUSTERS: jsonText.pipe(z.array(packedSchema).min(1)),
  PODMEDIC_SWEEP_SECONDS: z.coerce.number().positive(),
  PODMEDIC_RETENTION_DAYS: z.coerce.number().positive(),
  // Lambda updates a function's code and its environment one after the other.
  PODMEDIC_MAX_REQUESTS: z.coerce.number().positive().catch(REQUESTS_PER_SECOND.usual),
});

export function parseGroupEnvironment(env: Environment): GroupSettings {
  const data = parseFunctionEnvironment(groupEnvironmentSchema, env);
  return {
    name: data.PODMEDIC_NAME,
    tableName: data.PODMEDIC_TABLE,
    bucketName: data.PODMEDIC_BUCKET,
    eventBusName: data.PODMEDIC_EVENT_BUS,
    queueUrl: data.PODMEDIC_QUEUE_URL,
    clusters: data.PODMEDIC_CLUSTERS,
    sweepSeconds: data.PODMEDIC_SWEEP_SECONDS,
    retentionDays: data.PODMEDIC_RETENTION_DAYS,
    maxRequestsPerSecond: data.PODMEDIC_MAX_REQUESTS,
  };
}

import { S3Client } from '@aws-sdk/client-s3';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import { S3Evidence } from '../../shared/adapters/aws/s3-evidence.ts';
import { KubernetesCluster } from '../../shared/adapters/kubernetes/cluster.ts';
import { parseGroupEnvironment } from '../../shared/deploy/group-environment.ts';
import { Engine } from '../../shared/engine/engine.ts';
import type { ClusterSettings } from '../../shared/model/deployment.ts';
import { DAY } from '../../shared/model/time.ts';
import { openGroup } from '../common/group.ts';
import { cloudWatchMeter } from '../common/meter.ts';
import { oncePerKey } from '../common/once.ts';
import { createLogger } from '../common/telemetry.ts';
import { AlarmClock } from './alarm-clock.ts';
import { ClusterGate } from './cluster-gate.ts';
import { remediate } from './remediator.ts';
import { SharedRequestLimit } from './shared-limit.ts';

const settings = parseGroupEnvironment(process.env);
const group = openGroup(settings, createLogger('remediate'));
const evidence = new S3Evidence(new S3Client(clientConfig()), settings.bucketName);
const { meter } = cloudWatchMeter(settings.name);

const engineOf = oncePerKey(async ({ name, namespace, maxMode, actions }: ClusterSettings) => {
  const { table, policies, clock, log } = group;
  const connection = await group.connect(name);
  const limit = new SharedRequestLimit({ table, cluster: name, perSecond: settings.maxRequestsPerSecond, clock });
  const api = new KubernetesCluster(connection, limit);
  const cluster = { name, api, context: connection.context, ownNamespace: namespace, maxMode, actions };
  const retention = settings.retentionDays * DAY;
  return { limit, engine: new Engine({ cluster, table, evidence, policies, clock, log, meter, retention }) };
});

const engines = new Map(settings.clusters.map((cluster) => [cluster.name, () => engineOf(cluster)]));
const parts = { ...group, engines, gate: new ClusterGate(group.clock), alarms: new AlarmClock(group) };

export const handler = (event: SQSEvent): Promise<SQSBatchResponse> => remediate(parts, event);

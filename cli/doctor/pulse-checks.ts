// What the functions have recorded. These hold even where this machine cannot reach the cluster.
import type { Deployment } from '../../shared/adapters/aws/deployment.ts';
import { type Check, failed, passed } from '../../shared/deploy/cluster-checks.ts';
import { HEARTBEAT_INTERVAL } from '../../shared/deploy/exporter-runtime.ts';
import { exporterName } from '../../shared/deploy/names.ts';
import { heartbeatId, heartbeats, sweepId, sweeps } from '../../shared/model/cluster-records.ts';
import { formatDuration, MINUTE, SECOND } from '../../shared/model/time.ts';
import type { DeployedCluster } from './checkup.ts';

const ageOf = (timestamp: string | undefined): number =>
  timestamp === undefined ? Infinity : Date.now() - Date.parse(timestamp);
const ago = (age: number): string => `${formatDuration(age)} ago`;

export async function checkHeartbeat({ name, table }: Deployment, cluster: DeployedCluster): Promise<Check> {
  const age = ageOf((await heartbeats.get(table, heartbeatId(cluster.name)))?.data.at);
  if (age <= 5 * HEARTBEAT_INTERVAL) return passed('heartbeat', `the last arrived ${ago(age)}`);
  return failed(
    'heartbeat',
    age === Infinity ? 'none has ever arrived from the exporter' : `the last arrived ${ago(age)}`,
    `read "kubectl -n ${cluster.namespace} logs deploy/${exporterName(name)}"; if that shows no error, read the notify function's log`,
  );
}

export async function checkSweep({ table }: Deployment, cluster: DeployedCluster): Promise<Check> {
  const sweep = (await sweeps.get(table, sweepId(cluster.name)))?.data;
  if (sweep?.error !== undefined) {
    const fix =
      'mend what fails above; if nothing does, the functions have no route to the cluster: check its "network"';
    return failed('sweep', `the last one failed: ${sweep.error}`, fix);
  }
  const age = ageOf(sweep?.finishedAt);
  if (age <= 2 * cluster.group.sweepSeconds * SECOND + 5 * MINUTE)
    return passed('sweep', `the last finished ${ago(age)}`);
  return failed(
    'sweep',
    age === Infinity ? 'none has ever finished' : `the last finished ${ago(age)}`,
    "the first comes a minute after the deploy; past that, read the sweep function's log. In a VPC it needs a route to DynamoDB",
  );
}

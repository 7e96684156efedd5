// Shares the clusters out over stacks, networks and groups of functions.
import { NestedStack, Stack } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { CLUSTERS_PER_GROUP } from '../shared/model/deployment.ts';
import type { Alarms } from './alarms.ts';
import { ClusterLink } from './cluster-link.ts';
import { networkId, networkOf } from './network.ts';
import type { PlannedCluster } from './plan.ts';
import type { Setup } from './setup.ts';
import { type Shared, WorkerGroup } from './worker-group.ts';

export interface Fleet {
  readonly groups: WorkerGroup[];
  readonly links: ClusterLink[];
}

function groupBy<K>(
  clusters: readonly PlannedCluster[],
  keyOf: (cluster: PlannedCluster) => K,
): Map<K, PlannedCluster[]> {
  const groups = new Map<K, PlannedCluster[]>();
  for (const cluster of clusters) {
    const key = keyOf(cluster);
    groups.set(key, [...(groups.get(key) ?? []), cluster]);
  }
  return groups;
}

export function buildFleet(scope: Construct, shared: Shared, setup: Setup, alarms: Alarms): Fleet {
  const { plan, logs } = shared;
  const fleet: Fleet = { groups: [], links: [] };
  for (const [stackName, inStack] of groupBy(plan.clusters, (cluster) => cluster.nestedStack)) {
    const home = stackName === undefined ? scope : new NestedStack(scope, `Stack-${stackName}`);
    for (const [id, onNetwork] of groupBy(inStack, (cluster) => networkId(scope, cluster.network))) {
      const site = new Construct(home, id);
      const network = onNetwork[0]?.network && networkOf(site, onNetwork[0].network);
      const numbered = groupBy(onNetwork, (cluster) => Math.floor(onNetwork.indexOf(cluster) / CLUSTERS_PER_GROUP) + 1);
      for (const [number, clusters] of numbered) {
        const groupId = [stackName, id, number].filter((part) => part !== undefined).join('-');
        const workers = new WorkerGroup(site, `Group${number}`, { ...shared, groupId, clusters, network });
        // A link is not a child of its group, so that its logical IDs stay when the cluster changes groups.
        const links = clusters.map((cluster) => {
          const link = new ClusterLink(home, { deployment: plan.name, cluster, workers, network, setup, logs });
          alarms.watchCluster(link, cluster.name);
          return link;
        });
        // A function in a VPC takes 20 minutes to remove, so none is made before its subnets have passed.
        for (const { lambda } of network ? [workers.remediate, workers.sweep] : [])
          lambda.node.addDependency(...links.map(({ check }) => check));
        workers.startSweepsAfter(links.flatMap((link) => link.ready));
        alarms.watchWorkers(workers);
        fleet.groups.push(workers);
        fleet.links.push(...links);
      }
    }
  }
  return fleet;
}

/** The checks of the clusters that are not in a nested stack. */
export const checksIn = (stack: Stack, { links }: Fleet): Construct[] =>
  links.filter((link) => Stack.of(link) === stack).map((link) => link.check);

// What the deploy, `init` and `doctor` ask EKS about a cluster.
import { type Cluster, DescribeClusterCommand, type EKSClient } from '@aws-sdk/client-eks';
import type { ClusterFacts } from '../../deploy/cluster-checks.ts';
import { callAwsUnless } from './errors.ts';

function factsOf(name: string, cluster: Cluster): ClusterFacts {
  const [, partition = 'aws', , region = '', account = ''] = cluster.arn?.split(':') ?? [];
  const vpc = cluster.resourcesVpcConfig;
  return {
    name,
    partition,
    region,
    account,
    status: cluster.status ?? 'UNKNOWN',
    createdAt: cluster.createdAt?.getTime() ?? 0,
    authenticationMode: cluster.accessConfig?.authenticationMode ?? 'CONFIG_MAP',
    issuer: cluster.identity?.oidc?.issuer?.replace(/^https:\/\//, ''),
    publicAccess: vpc?.endpointPublicAccess ?? true,
    publicCidrs: vpc?.publicAccessCidrs ?? [],
    privateAccess: vpc?.endpointPrivateAccess ?? false,
    vpcId: vpc?.vpcId,
    subnetIds: vpc?.subnetIds ?? [],
    securityGroupId: vpc?.clusterSecurityGroupId,
    isAutoMode: cluster.computeConfig?.enabled === true,
  };
}

/** Undefined if there is no such cluster. */
export async function describeCluster(client: EKSClient, name: string): Promise<ClusterFacts | undefined> {
  const found = await callAwsUnless('ResourceNotFoundException', `describe the cluster ${name}`, () =>
    client.send(new DescribeClusterCommand({ name })),
  );
  return found?.cluster && factsOf(name, found.cluster);
}

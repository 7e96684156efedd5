// Names that the stack, the manifests and `doctor` must each arrive at without asking one another.
import { createHash } from 'node:crypto';
import type { Installation, ResolvedCluster } from './settings.ts';

export const digest = (content: string | Uint8Array, length: number): string =>
  createHash('sha256').update(content).digest('hex').slice(0, length);

/** The Deployment and its RBAC. */
export const exporterName = (deployment: string): string => `${deployment}-exporter`;

/**
 * EKS prefers a Pod Identity association to IRSA, and CloudFormation removes one only after the whole update. Under one
 * name for both, a change to IRSA would give the new pod credentials that its role no longer takes.
 */
export const exporterAccountName = (deployment: string, identity: ResolvedCluster['identity']): string =>
  identity === 'irsa' ? exporterName(deployment) : `${exporterName(deployment)}-${identity}`;

export const CLUSTER_CALLERS = ['remediate', 'sweep'] as const;
export type ClusterCaller = (typeof CLUSTER_CALLERS)[number];

/** The Kubernetes group that an access entry puts a function in. */
export const groupName = (deployment: string, caller: ClusterCaller): string => `podmedic:${deployment}:${caller}`;

/** IAM names are global, ignore case and end at 64 characters; cluster names are regional, and do neither. */
export function exporterRoleName(deployment: string, cluster: string, region: string): string {
  const stem = `${exporterName(deployment)}-${cluster}`.slice(0, 38);
  return `${stem}-${digest(`${deployment}/${cluster}`, 8)}-${region}`;
}

const PARTITIONS = [
  ['cn-', 'aws-cn'],
  ['us-gov-', 'aws-us-gov'],
  ['eusc-', 'aws-eusc'],
] as const;

export const partitionOf = (region: string): string =>
  PARTITIONS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? 'aws';

export interface Place {
  readonly deployment: string;
  readonly partition: string;
  readonly account: string;
  readonly region: string;
}

export function installationOf(
  cluster: ResolvedCluster,
  { deployment, partition, account, region }: Place,
): Installation {
  const { name, namespace, identity, maxMode, actions, writeNamespaces, admissionPolicy, exporter } = cluster;
  const roleArn = `arn:${partition}:iam::${account}:role/${exporterRoleName(deployment, name, region)}`;
  return {
    deployment,
    cluster: name,
    region,
    roleArn,
    namespace,
    identity,
    maxMode,
    actions,
    writeNamespaces,
    admissionPolicy,
    exporter,
  };
}

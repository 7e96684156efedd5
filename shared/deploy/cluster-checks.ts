// What an EKS cluster must be like for podmedic to work with it. The deploy and `doctor` ask the same questions.
import type { ResolvedCluster } from './settings.ts';

export interface Check {
  /** Stable, for scripts. */
  readonly id: string;
  readonly status: 'ok' | 'warn' | 'fail' | 'skipped';
  readonly detail: string;
  readonly fix?: string;
}

export const passed = (id: string, detail: string): Check => ({ id, status: 'ok', detail });
export const warned = (id: string, detail: string, fix: string): Check => ({ id, status: 'warn', detail, fix });
export const failed = (id: string, detail: string, fix?: string): Check => ({ id, status: 'fail', detail, fix });
export const skipped = (id: string, detail: string): Check => ({ id, status: 'skipped', detail });

/** From DescribeCluster. */
export interface ClusterFacts {
  readonly name: string;
  readonly partition: string;
  readonly region: string;
  readonly account: string;
  readonly status: string;
  /** Tells a cluster from an earlier one of the same name. */
  readonly createdAt: number;
  readonly authenticationMode: string;
  /** Without `https://`. */
  readonly issuer: string | undefined;
  readonly publicAccess: boolean;
  readonly publicCidrs: readonly string[];
  readonly privateAccess: boolean;
  readonly vpcId: string | undefined;
  readonly subnetIds: readonly string[];
  readonly securityGroupId: string | undefined;
  /** Its nodes have the Pod Identity Agent built in. */
  readonly isAutoMode: boolean;
}

export const providerArnOf = ({ partition, account }: ClusterFacts, issuer: string): string =>
  `arn:${partition}:iam::${account}:oidc-provider/${issuer}`;

/** Lambda's addresses outside a VPC cannot be listed, so any limit shuts them out. */
export const isOpenToLambda = (facts: ClusterFacts): boolean =>
  facts.publicAccess && (facts.publicCidrs.length === 0 || facts.publicCidrs.includes('0.0.0.0/0'));

export const missingCluster = (name: string, region: string): Check =>
  failed(
    'cluster',
    `there is no EKS cluster named ${name} in ${region}`,
    `compare the name with "aws eks list-clusters --region ${region}", or deploy to the cluster's own account and region`,
  );

export function checkStatus({ status }: ClusterFacts): Check {
  return status === 'ACTIVE' || status === 'UPDATING'
    ? passed('cluster', `it is ${status}`)
    : failed('cluster', `it is ${status}`, 'wait until it is ACTIVE, or remove it from the config');
}

export function checkAuthenticationMode({ name, region, authenticationMode }: ClusterFacts): Check {
  if (authenticationMode !== 'CONFIG_MAP')
    return passed('authentication-mode', `${authenticationMode} allows access entries`);
  return failed(
    'authentication-mode',
    'its authentication mode is CONFIG_MAP, which rules out access entries',
    `run "aws eks update-cluster-config --region ${region} --name ${name} --access-config ` +
      'authenticationMode=API_AND_CONFIG_MAP"; aws-auth goes on working, but the change cannot be undone',
  );
}

export interface Placement {
  readonly vpcId: string | undefined;
  /** podmedic makes the functions' security group, and has the cluster's admit it. */
  readonly ownSecurityGroup: boolean;
}

export function checkEndpoint(facts: ClusterFacts, { vpcId, ownSecurityGroup }: Placement): Check {
  const limited = `its public endpoint admits only ${facts.publicCidrs.slice(0, 5).join(', ')}`;
  if (vpcId === undefined) {
    if (isOpenToLambda(facts)) return passed('endpoint', 'its public endpoint is open to the functions');
    return failed(
      'endpoint',
      `${facts.publicAccess ? limited : 'its endpoint is private'}, and the functions would run outside any VPC`,
      `give the cluster "network: {vpc: ${facts.vpcId ?? 'VPC'}, subnets: [PRIVATE-SUBNETS]}" in the config`,
    );
  }
  if (ownSecurityGroup && (vpcId !== facts.vpcId || facts.securityGroupId === undefined)) {
    return failed(
      'endpoint',
      `podmedic cannot open the cluster's security group to functions in ${vpcId}`,
      'give "network.securityGroups" that the cluster admits on port 443',
    );
  }
  if (!facts.privateAccess && !isOpenToLambda(facts)) {
    return warned(
      'endpoint',
      `it has no private endpoint, and ${limited}`,
      "make sure that the subnets' NAT address is among those, or turn on the private endpoint",
    );
  }
  // While there is a public endpoint, the cluster's name resolves to it everywhere but in the cluster's own VPC.
  if (facts.publicAccess && vpcId !== facts.vpcId && !isOpenToLambda(facts)) {
    return warned(
      'endpoint',
      `${limited}, and that is what its name resolves to in ${vpcId}`,
      "make sure that the subnets' NAT address is among those, or forward DNS for it to the cluster's VPC",
    );
  }
  return passed('endpoint', `the functions reach it from ${vpcId}`);
}

/** `audiences` is undefined if IAM has no provider for the issuer. */
export function checkOidcProvider(
  { issuer }: ClusterFacts,
  audiences: readonly string[] | undefined,
  { createOidcProvider }: Pick<ResolvedCluster, 'createOidcProvider'>,
): Check {
  const id = 'oidc-provider';
  if (issuer === undefined)
    return failed(id, 'it has no OIDC issuer, which IRSA needs', 'set "identity: pod-identity"');
  if (audiences?.includes('sts.amazonaws.com')) return passed(id, 'IAM knows its issuer');
  if (audiences) {
    return failed(
      id,
      `IAM's provider for ${issuer} lacks the audience sts.amazonaws.com`,
      'add it with "aws iam add-client-id-to-open-id-connect-provider"',
    );
  }
  if (createOidcProvider) return passed(id, 'the deploy will register its issuer with IAM');
  return failed(
    id,
    `IAM has no OIDC provider for ${issuer}, so the exporter could not get its role`,
    'set "createOidcProvider: true" or "identity: pod-identity" in the config',
  );
}

import { EC2Client } from '@aws-sdk/client-ec2';
import { EKSClient } from '@aws-sdk/client-eks';
import { IAMClient } from '@aws-sdk/client-iam';
import { clientConfig } from '../../shared/adapters/aws/clients.ts';
import type { Answer } from '../../shared/adapters/aws/custom-resource.ts';
import { describeCluster } from '../../shared/adapters/aws/eks-facts.ts';
import { isAccessDenied } from '../../shared/adapters/aws/errors.ts';
import { createOidcProvider, oidcAudiences } from '../../shared/adapters/aws/oidc-provider.ts';
import { describeSubnets } from '../../shared/adapters/aws/vpc-facts.ts';
import {
  type Check,
  checkAuthenticationMode,
  checkEndpoint,
  checkOidcProvider,
  checkStatus,
  type ClusterFacts,
  missingCluster,
  providerArnOf,
} from '../../shared/deploy/cluster-checks.ts';
import type { ClusterCheckAttributes, ClusterCheckProperties } from '../../shared/deploy/custom-resources.ts';
import { checkSubnets } from '../../shared/deploy/subnet-checks.ts';
import { messageOf, UserError } from '../../shared/model/errors.ts';
import { checkId } from './check-id.ts';

const refusal = (cluster: string, failures: readonly Check[]): UserError =>
  new UserError(
    `podmedic cannot use the cluster ${cluster}: ` +
      failures.map(({ detail, fix = '' }) => `${detail}. Fix: ${fix}.`).join(' Also, '),
  );

/** A deployment goes on with the subnets that it has, and `doctor` judges those. The first release recorded only the VPC. */
function newSubnets({ VpcId, SubnetIds = [] }: ClusterCheckProperties, before?: ClusterCheckProperties): string[] {
  return before?.VpcId === VpcId ? SubnetIds.filter((id) => before?.SubnetIds?.includes(id) === false) : SubnetIds;
}

async function checkNewSubnets({ account }: ClusterFacts, vpcId: string | undefined, ids: string[]): Promise<Check[]> {
  if (vpcId === undefined || ids.length === 0) return [];
  try {
    return [checkSubnets(vpcId, ids, await describeSubnets(new EC2Client(clientConfig()), account, vpcId, ids))];
  } catch (error) {
    // A permissions boundary that was written for the first release does not allow this read.
    if (isAccessDenied(error) && messageOf(error).includes('permissions boundary')) return [];
    throw error;
  }
}

/** `before` is what an update replaces. */
export async function checkCluster(
  properties: ClusterCheckProperties,
  before: ClusterCheckProperties | undefined,
  answer: Answer,
): Promise<void> {
  const { Cluster: name, Identity, VpcId } = properties;
  const config = { ...clientConfig(), maxAttempts: 6 };
  const eks = new EKSClient(config);
  const facts = await describeCluster(eks, name);
  if (!facts) throw refusal(name, [missingCluster(name, await eks.config.region())]);

  const { issuer = 'none', securityGroupId = 'none' } = facts;
  const attributes = {
    Issuer: issuer,
    ProviderArn: providerArnOf(facts, issuer),
    SecurityGroupId: securityGroupId,
  } satisfies ClusterCheckAttributes;
  answer.attributes = attributes;

  const iam = new IAMClient(config);
  const irsa = Identity === 'irsa';
  const audiences = irsa ? await oidcAudiences(iam, facts) : undefined;
  const failures = [
    checkStatus(facts),
    checkAuthenticationMode(facts),
    checkEndpoint(facts, { vpcId: VpcId, ownSecurityGroup: properties.OwnSecurityGroup === 'true' }),
    ...(await checkNewSubnets(facts, VpcId, newSubnets(properties, before))),
    ...(irsa
      ? [checkOidcProvider(facts, audiences, { createOidcProvider: properties.CreateOidcProvider === 'true' })]
      : []),
  ].filter(({ status }) => status === 'fail');
  if (failures.length > 0) throw refusal(name, failures);
  if (irsa && !audiences) await createOidcProvider(iam, issuer);
  answer.physicalId = checkId(name, attributes);
}

import { gzipSync } from 'node:zlib';
import { CustomResource, Duration, Stack } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import {
  CLUSTER_CHECK,
  type ClusterCheckProperties,
  POLICY_SEED,
  type PolicySeedProperties,
} from '../shared/deploy/custom-resources.ts';
import { ACCESS } from '../shared/deploy/iam-access.ts';
import { UserError } from '../shared/model/errors.ts';
import { allow, clusterArn, statementsFor } from './iam.ts';
import { BundledFunction, type Logs } from './lambda.ts';
import type { PlannedCluster, StackPlan } from './plan.ts';

const TIMEOUT_SECONDS = 180;
/** EC2 cannot limit these to one VPC. */
const READ_ROUTES = ['ec2:DescribeSubnets', 'ec2:DescribeRouteTables', 'ec2:DescribeVpcEndpoints'];
/** An update carries the old and the new file in one request. */
const MAX_PACKED_POLICIES = 100_000;

/** Runs during a deploy, outside any VPC and with no access to any cluster: it checks clusters and seeds the policies. */
export class Setup extends Construct {
  private readonly serviceToken: string;

  constructor(scope: Construct, plan: StackPlan, logs: Logs) {
    super(scope, 'Setup');
    const stack = Stack.of(this);
    const irsa = plan.clusters.filter(({ identity }) => identity === 'irsa');
    const providerActions = [
      ...(irsa.length > 0 ? ['iam:GetOpenIDConnectProvider'] : []),
      ...(irsa.some((cluster) => cluster.createOidcProvider) ? ['iam:CreateOpenIDConnectProvider'] : []),
    ];
    const providers = ['oidc.eks.*', 'oidc-eks.*'].map((resourceName) =>
      stack.formatArn({ service: 'iam', region: '', resource: 'oidc-provider', resourceName }),
    );
    const handler = new BundledFunction(this, 'Handler', {
      kind: 'setup',
      description: 'podmedic: checks each cluster and stores the first policies, during a deploy',
      memoryMb: 256,
      timeoutSeconds: TIMEOUT_SECONDS,
      environment: { PODMEDIC_NAME: plan.name },
      statements: [
        // Any cluster: a list would outgrow the role, and a rollback checks clusters that are no longer on it.
        allow(['eks:DescribeCluster'], [clusterArn(this, '*')]),
        allow(['cloudformation:DescribeStacks'], [stack.stackId, nestedStacksOf(stack)]),
        ...(plan.clusters.some(({ network }) => network) ? [allow(READ_ROUTES, ['*'])] : []),
        ...(providerActions.length > 0 ? [allow(providerActions, providers)] : []),
        ...(plan.policies === undefined ? [] : statementsFor(this, ACCESS.policyWriter, { name: plan.name })),
      ],
      logs,
    });
    this.serviceToken = handler.lambda.functionArn;
    if (plan.policies !== undefined) this.seed(plan.policies);
  }

  /** Fails the deploy, with the fix, if podmedic could not work with the cluster. */
  check(scope: Construct, { name, identity, createOidcProvider, network }: PlannedCluster): CustomResource {
    const properties: ClusterCheckProperties = {
      Cluster: name,
      Identity: identity,
      CreateOidcProvider: createOidcProvider ? 'true' : 'false',
      VpcId: network?.vpc.vpcId,
      SubnetIds: network?.vpc.selectSubnets(network.subnets).subnetIds,
      OwnSecurityGroup: network && !network.securityGroups?.length ? 'true' : 'false',
    };
    const check = this.resource(scope, 'Check', CLUSTER_CHECK, properties);
    // Where the same app makes the VPC, its routes must be there to be read.
    if (network) check.node.addDependency(network.vpc.selectSubnets(network.subnets).internetConnectivityEstablished);
    return check;
  }

  private seed(text: string): void {
    // Encoded, because CloudFormation would replace non-ASCII characters and expand {{resolve:…}}.
    const properties: PolicySeedProperties = { Gzipped: gzipSync(text).toString('base64') };
    if (properties.Gzipped.length > MAX_PACKED_POLICIES) {
      throw new UserError(
        'the policy file is too large for a template; leave it out, and use "podmedic policies push"',
      );
    }
    this.resource(this, 'Policies', POLICY_SEED, properties);
  }

  private resource(scope: Construct, id: string, resourceType: string, properties: object): CustomResource {
    const serviceTimeout = Duration.seconds(TIMEOUT_SECONDS + 120);
    return new CustomResource(scope, id, { resourceType, serviceToken: this.serviceToken, serviceTimeout, properties });
  }
}

const nestedStacksOf = (stack: Stack): string =>
  stack.formatArn({ service: 'cloudformation', resource: 'stack', resourceName: `${stack.stackName}-*` });

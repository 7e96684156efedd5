// The checks of one cluster that AWS can answer: what it is like, and what podmedic has heard from it.
import { EC2Client } from '@aws-sdk/client-ec2';
import { DescribeAccessEntryCommand, DescribeAddonCommand, EKSClient } from '@aws-sdk/client-eks';
import { IAMClient } from '@aws-sdk/client-iam';
import { describeCluster } from '../../shared/adapters/aws/eks-facts.ts';
import { callAwsUnless } from '../../shared/adapters/aws/errors.ts';
import { oidcAudiences } from '../../shared/adapters/aws/oidc-provider.ts';
import { describeSubnets } from '../../shared/adapters/aws/vpc-facts.ts';
import {
  type Check,
  checkAuthenticationMode,
  checkEndpoint,
  checkOidcProvider,
  checkStatus,
  type ClusterFacts,
  failed,
  missingCluster,
  passed,
  type Placement,
  skipped,
  warned,
} from '../../shared/deploy/cluster-checks.ts';
import { CLUSTER_CALLERS, groupName } from '../../shared/deploy/names.ts';
import { checkSubnets } from '../../shared/deploy/subnet-checks.ts';
import { attempt } from './attempt.ts';
import type { CheckedCluster, Checkup, DeployedCluster } from './checkup.ts';
import { insideChecks, reinstall } from './inside-checks.ts';
import { checkHeartbeat, checkSweep } from './pulse-checks.ts';

function placementOf({ configured, deployed }: CheckedCluster): Placement {
  if (!configured) return { vpcId: deployed?.group.vpcId, ownSecurityGroup: false };
  const { network } = configured;
  return { vpcId: network?.vpc, ownSecurityGroup: network !== undefined && network.securityGroups === undefined };
}

async function checkNetwork({ aws, account }: Checkup, { configured }: CheckedCluster): Promise<Check[]> {
  if (!configured?.network) return [];
  const { vpc, subnets } = configured.network;
  return attempt('subnets', async () =>
    checkSubnets(vpc, subnets, await describeSubnets(new EC2Client(aws), account, vpc, subnets)),
  );
}

async function checkPodIdentityAgent(eks: EKSClient, { name, region, isAutoMode }: ClusterFacts): Promise<Check> {
  if (isAutoMode) return passed('pod-identity', 'Auto Mode has the agent built in');
  const addonName = 'eks-pod-identity-agent';
  const found = await callAwsUnless('ResourceNotFoundException', `look for ${addonName} in ${name}`, () =>
    eks.send(new DescribeAddonCommand({ clusterName: name, addonName })),
  );
  if (found) return passed('pod-identity', 'the agent is installed');
  return warned(
    'pod-identity',
    'it has no Pod Identity add-on, which it needs unless it runs its own agent',
    `run "aws eks create-addon --region ${region} --cluster-name ${name} --addon-name ${addonName}"`,
  );
}

async function checkAccessEntries(
  eks: EKSClient,
  deployment: string,
  { name, group }: DeployedCluster,
): Promise<Check> {
  for (const caller of CLUSTER_CALLERS) {
    const principalArn = group.roles[caller];
    const expected = groupName(deployment, caller);
    const found = await callAwsUnless('ResourceNotFoundException', `read the access entries of ${name}`, () =>
      eks.send(new DescribeAccessEntryCommand({ clusterName: name, principalArn })),
    );
    const entry = `--cluster-name ${name} --principal-arn ${principalArn} --kubernetes-groups ${expected}`;
    if (!found) {
      const fix = `run "aws eks create-access-entry ${entry}"; if the cluster was made anew, instead ${reinstall(name)}`;
      return failed('access-entry', `the ${caller} function has no access entry`, fix);
    }
    if (!found.accessEntry?.kubernetesGroups?.includes(expected)) {
      const detail = `the ${caller} function's access entry lacks the group ${expected}`;
      return failed('access-entry', detail, `run "aws eks update-access-entry ${entry}"`);
    }
  }
  return passed('access-entry', 'both functions have theirs');
}

const COMPARED = ['maxMode', 'actions', 'namespace', 'identity', 'install'] as const;

function checkDeployed({ config }: Checkup, { configured, deployed }: CheckedCluster): Check[] {
  const deploy = 'run "npx cdk deploy"';
  if (!deployed)
    return [skipped('deployed', 'not yet, so its access entries, RBAC, heartbeat and sweep are unchecked')];
  if (!config) return [];
  if (!configured) return [warned('deployed', 'it is deployed, but no longer in the config', `${deploy} to remove it`)];
  const changed = COMPARED.filter((key) => String(configured[key]) !== String(deployed[key]));
  if (changed.length === 0) return [passed('deployed', `with maxMode ${deployed.maxMode}`)];
  return [warned('deployed', `the config has changed since the last deploy: ${changed.join(', ')}`, deploy)];
}

export function clusterChecks(checkup: Checkup, cluster: CheckedCluster): Promise<Check[]> {
  const { aws, deployment, region } = checkup;
  const { name, configured, deployed } = cluster;
  const eks = new EKSClient(aws);

  const fromEks = attempt('cluster', async () => {
    const facts = await describeCluster(eks, name);
    if (!facts) return missingCluster(name, region);
    // Once it is deployed, a provider that is missing is no longer one that a deploy will make.
    const createOidcProvider = !deployed && configured?.createOidcProvider === true;
    const identity =
      (configured ?? deployed)?.identity === 'pod-identity'
        ? attempt('pod-identity', () => checkPodIdentityAgent(eks, facts))
        : attempt('oidc-provider', async () =>
            checkOidcProvider(facts, await oidcAudiences(new IAMClient(aws), facts), { createOidcProvider }),
          );
    const afterDeploy = deployed
      ? [
          attempt('access-entry', () => checkAccessEntries(eks, checkup.name, deployed)),
          insideChecks(eks, checkup.name, deployed),
        ]
      : [];
    const asked = await Promise.all([identity, checkNetwork(checkup, cluster), ...afterDeploy]);
    return [
      checkStatus(facts),
      checkAuthenticationMode(facts),
      checkEndpoint(facts, placementOf(cluster)),
      ...asked.flat(),
    ];
  });
  const fromTable =
    deployment && deployed
      ? [
          attempt('heartbeat', () => checkHeartbeat(deployment, deployed)),
          attempt('sweep', () => checkSweep(deployment, deployed)),
        ]
      : [];
  return Promise.all([fromEks, ...fromTable]).then((checks) => [...checks.flat(), ...checkDeployed(checkup, cluster)]);
}

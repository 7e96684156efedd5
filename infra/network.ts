import { Stack } from 'aws-cdk-lib';
import { type ISecurityGroup, type IVpc, Peer, Port, SecurityGroup, type SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { Construct } from 'constructs';
import { digest } from '../shared/deploy/names.ts';
import type { NetworkProps } from './props.ts';

export interface Network {
  readonly placement: { vpc: IVpc; vpcSubnets: SubnetSelection | undefined; securityGroups: ISecurityGroup[] };
  /** The group that podmedic made, which each cluster has yet to admit. */
  readonly ownSecurityGroup: ISecurityGroup | undefined;
}

/** The same for clusters that can share functions, whatever the order in which they or their subnets are listed. */
export function networkId(scope: Construct, props: NetworkProps | undefined): string {
  if (!props) return 'Public';
  const ids = [
    props.vpc.vpcId,
    ...props.vpc.selectSubnets(props.subnets).subnetIds,
    ...(props.securityGroups ?? []).map((group) => group.securityGroupId),
  ];
  const resolved = ids.map((id) => JSON.stringify(Stack.of(scope).resolve(id)));
  return `Vpc${digest(resolved.sort().join(), 8)}`;
}

export function networkOf(scope: Construct, { vpc, subnets, securityGroups }: NetworkProps): Network {
  if (securityGroups?.length)
    return { placement: { vpc, vpcSubnets: subnets, securityGroups }, ownSecurityGroup: undefined };
  const group = new SecurityGroup(scope, 'SecurityGroup', {
    vpc,
    description: 'podmedic functions',
    allowAllOutbound: false,
  });
  group.addEgressRule(Peer.anyIpv4(), Port.HTTPS, 'The Kubernetes API and AWS services');
  // Only Amazon's own resolver is exempt from security groups.
  for (const port of [Port.DNS_UDP, Port.DNS_TCP]) group.addEgressRule(Peer.anyIpv4(), port, 'DNS');
  return { placement: { vpc, vpcSubnets: subnets, securityGroups: [group] }, ownSecurityGroup: group };
}

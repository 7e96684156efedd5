// A VPC in moto, with a subnet of each kind.
import { EC2 } from '@aws-sdk/client-ec2';
import { localClient, REGION } from '../../support/moto.ts';
import { PRIVATE } from './support.ts';

export async function makeVpc(endpoint: string) {
  const ec2 = new EC2(localClient(endpoint));
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
  let count = 0;
  async function subnet(defaultRoute?: object) {
    const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: `10.0.${count++}.0/24` })).Subnet;
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
    if (defaultRoute) await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', ...defaultRoute });
    return { SubnetId, RouteTableId };
  }
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  const open = (await subnet({ GatewayId: InternetGatewayId })).SubnetId;
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId: open, ConnectivityType: 'private' })).NatGateway;
  const [natted, isolated, served] = [await subnet({ NatGatewayId }), await subnet(), await subnet()];

  const named = (service: string) => ({ VpcId, ServiceName: `com.amazonaws.${REGION}.${service}` });
  for (const service of ['s3', 'dynamodb']) {
    await ec2.createVpcEndpoint({
      ...named(service),
      VpcEndpointType: 'Gateway',
      RouteTableIds: [served.RouteTableId],
    });
  }
  for (const service of ['eks', 'ssm', 'sqs', 'events']) {
    await ec2.createVpcEndpoint({
      ...named(service),
      VpcEndpointType: 'Interface',
      SubnetIds: [served.SubnetId],
      PrivateDnsEnabled: true,
    });
  }
  return {
    id: VpcId,
    open,
    natted: natted.SubnetId,
    isolated: isolated.SubnetId,
    served: served.SubnetId,
    /** A cluster with a private endpoint in those subnets. */
    cluster: (...subnetIds: string[]) => ({
      resourcesVpcConfig: { ...PRIVATE.resourcesVpcConfig, vpcId: VpcId, subnetIds },
    }),
  };
}

// What the deploy, `init` and `doctor` ask EC2 about the functions' subnets.
import {
  type EC2Client,
  paginateDescribeRouteTables,
  paginateDescribeSubnets,
  paginateDescribeVpcEndpoints,
  type Route,
  type RouteTable,
  type Subnet,
  type VpcEndpoint,
} from '@aws-sdk/client-ec2';
import type { SubnetFacts } from '../../deploy/subnet-checks.ts';
import { callAws } from './errors.ts';

interface VpcParts {
  readonly subnets: Subnet[];
  readonly tables: RouteTable[];
  readonly endpoints: VpcEndpoint[];
}

async function readVpc(client: EC2Client, vpcId: string): Promise<VpcParts> {
  const query = (): object => ({ Filters: [{ Name: 'vpc-id', Values: [vpcId] }] });
  const parts: VpcParts = { subnets: [], tables: [], endpoints: [] };
  for await (const { Subnets = [] } of paginateDescribeSubnets({ client }, query())) parts.subnets.push(...Subnets);
  for await (const { RouteTables = [] } of paginateDescribeRouteTables({ client }, query()))
    parts.tables.push(...RouteTables);
  for await (const { VpcEndpoints = [] } of paginateDescribeVpcEndpoints({ client }, query()))
    parts.endpoints.push(...VpcEndpoints);
  return parts;
}

const tableOf = ({ SubnetId }: Subnet, tables: readonly RouteTable[]): RouteTable | undefined =>
  tables.find(({ Associations }) => Associations?.some((one) => one.SubnetId === SubnetId)) ??
  tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));

const leadsToAnotherNetwork = (route: Route): boolean =>
  Boolean(
    route.TransitGatewayId ??
    route.VpcPeeringConnectionId ??
    route.CoreNetworkArn ??
    route.GatewayId?.startsWith('vgw-'),
  );

/** A gateway endpoint serves the route tables that it is on. An interface serves the VPC, if it has the service's name. */
const serves = (
  { State, VpcEndpointType, RouteTableIds, PrivateDnsEnabled }: VpcEndpoint,
  table?: RouteTable,
): boolean =>
  State?.toLowerCase() === 'available' &&
  Boolean(VpcEndpointType === 'Gateway' ? RouteTableIds?.includes(table?.RouteTableId ?? '') : PrivateDnsEnabled);

function factsOf(subnet: Subnet, { tables, endpoints }: VpcParts, account: string): SubnetFacts {
  const table = tableOf(subnet, tables);
  const routes = table?.Routes?.filter(({ State }) => State !== 'blackhole') ?? [];
  const out = routes.find(({ DestinationCidrBlock }) => DestinationCidrBlock === '0.0.0.0/0');
  const gateway = out?.GatewayId?.startsWith('igw-') ? 'internet-gateway' : 'nat';
  return {
    id: subnet.SubnetId ?? '',
    // A transit gateway, a firewall or an instance is taken to do what a NAT gateway does.
    defaultRoute: out ? gateway : 'none',
    endpoints: endpoints
      .filter((one) => serves(one, table))
      .flatMap(({ ServiceName }) => ServiceName?.split('.').at(-1) ?? []),
    mayUseOthers: routes.some(leadsToAnotherNetwork) || (subnet.OwnerId ?? account) !== account,
  };
}

/** Those of `ids` that the VPC has. */
export async function describeSubnets(
  client: EC2Client,
  account: string,
  vpcId: string,
  ids: readonly string[],
): Promise<SubnetFacts[]> {
  const vpc = await callAws(`read the routes of ${vpcId}`, () => readVpc(client, vpcId));
  return vpc.subnets
    .filter(({ SubnetId = '' }) => ids.includes(SubnetId))
    .map((subnet) => factsOf(subnet, vpc, account));
}

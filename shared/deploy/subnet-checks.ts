// Whether a function in a subnet could reach AWS. One that cannot reach S3 cannot even tell CloudFormation so.
import { listed } from '../model/input/wording.ts';
import { type Check, failed, passed, warned } from './cluster-checks.ts';

/** CloudFormation's own endpoint is a help during a rollback, and no need. */
const SERVICES = ['s3', 'dynamodb', 'eks', 'ssm', 'sqs', 'events'];

export interface SubnetFacts {
  readonly id: string;
  /** Where 0.0.0.0/0 leads. A function has no public address, so an internet gateway is of no use to it. */
  readonly defaultRoute: 'nat' | 'internet-gateway' | 'none';
  /** The services that it has a VPC endpoint for, as in "s3". */
  readonly endpoints: readonly string[];
  /** It is joined to, or shared from, a network whose endpoints cannot be seen from here. */
  readonly mayUseOthers: boolean;
}

const lacking = ({ defaultRoute, endpoints }: SubnetFacts): string[] =>
  defaultRoute === 'nat' ? [] : SERVICES.filter((service) => !endpoints.includes(service));

export const reachesAws = (subnet: SubnetFacts): boolean => lacking(subnet).length === 0;

function describeLack(subnet: SubnetFacts): string {
  const what = subnet.defaultRoute === 'none' ? 'has no NAT gateway' : 'is public, which gives a function no internet';
  return `${subnet.id} ${what}, and has no endpoint for ${listed(lacking(subnet))}`;
}

/** `found` are those of `wanted` that the VPC has. Lambda spreads calls over all of them, so each must do. */
export function checkSubnets(vpcId: string, wanted: readonly string[], found: readonly SubnetFacts[]): Check {
  const absent = wanted.filter((id) => !found.some((subnet) => subnet.id === id));
  if (absent.length > 0)
    return failed('subnets', `${vpcId} has no ${listed(absent)}`, 'correct "network" in the config');
  const cutOff = found.filter((subnet) => !reachesAws(subnet));
  if (cutOff.length === 0) return passed('subnets', 'each has a way to the AWS services that the functions call');
  const detail = cutOff.slice(0, 4).map(describeLack).join('; ');
  return cutOff.every(({ mayUseOthers }) => mayUseOthers)
    ? warned('subnets', detail, 'make sure that a connected network has those endpoints, and that their names resolve')
    : failed(
        'subnets',
        detail,
        'list only subnets with a NAT gateway in "network.subnets", or add those VPC endpoints',
      );
}

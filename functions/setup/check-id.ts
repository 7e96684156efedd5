// A check's attributes are kept in its physical ID. A rollback reads them even when EKS cannot be asked, and other values
// would rewrite the exporter's trust policy. A new ID has CloudFormation delete the old one, which does nothing.
import type { ClusterCheckAttributes } from '../../shared/deploy/custom-resources.ts';

export const checkId = (cluster: string, { Issuer, ProviderArn, SecurityGroupId }: ClusterCheckAttributes): string =>
  [cluster, Issuer, ProviderArn, SecurityGroupId].join('|');

/** The first release's IDs hold only the cluster's name. */
export function attributesIn(id: string): ClusterCheckAttributes {
  const [, Issuer = 'none', ProviderArn = 'none', SecurityGroupId = 'none'] = id.split('|');
  return { Issuer, ProviderArn, SecurityGroupId };
}

// What the stack hands to the functions that run during a deploy. CloudFormation turns every property into a string.
import * as z from 'zod';
import { clusterOptionsShape } from './settings.ts';

export const CLUSTER_CHECK = 'Custom::PodmedicClusterCheck';
export const POLICY_SEED = 'Custom::PodmedicPolicies';
export const INSTALLATION = 'Custom::PodmedicInstallation';

const flag = z.enum(['true', 'false']);

export const clusterCheckSchema = z.object({
  Cluster: z.string(),
  Identity: clusterOptionsShape.identity.unwrap(),
  CreateOidcProvider: flag,
  VpcId: z.string().optional(),
  SubnetIds: z.array(z.string()).optional(),
  OwnSecurityGroup: flag,
});
export type ClusterCheckProperties = z.infer<typeof clusterCheckSchema>;

/** `Issuer` has no scheme, as IAM's condition keys have none. */
export type ClusterCheckAttributes = Record<'Issuer' | 'ProviderArn' | 'SecurityGroupId', string>;

export const policySeedSchema = z.object({ Gzipped: z.base64() });
export type PolicySeedProperties = z.infer<typeof policySeedSchema>;

/**
 * The installer is a cluster's admin, so it takes what to install from this variable, as JSON, and not from the
 * request: whoever may invoke it still cannot choose an image or a permission.
 */
export const INSTALLATION_VARIABLE = 'PODMEDIC_INSTALLATION';

/** Lambda puts a function in a VPC to sleep after 14 idle days, and its next call fails. A schedule sends this. */
export const KEEP_AWAKE = { keepAwake: true } as const;

/** The exporter's bundle, beside the installer's own. */
export const EXPORTER_FILE = 'exporter.mjs';

// What the security prompt of `cdk deploy` leaves out: it shows no access entry, nor a trust policy that is given as text.
import { exporterAccountName } from './names.ts';
import type { ResolvedCluster } from './settings.ts';

const INSTALLER_DISCLOSURE =
  "The installer function gets an access entry as the cluster's admin (AmazonEKSClusterAdminPolicy), also in a dry run, and keeps it.";

export function disclosuresOf(deployment: string, { install, identity, namespace }: ResolvedCluster): string[] {
  const account = `${namespace}/${exporterAccountName(deployment, identity)}`;
  return [
    identity === 'irsa' &&
      `The exporter's role trusts the service account ${account}, through the cluster's OIDC issuer (IRSA).`,
    install === 'deploy' && `${INSTALLER_DISCLOSURE} With "install: gitops" there is none.`,
  ].filter((line) => typeof line === 'string');
}

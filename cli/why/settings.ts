// The policies and limits under which the running podmedic sees a cluster.
import { readPolicyFile } from '../../shared/adapters/files/policy-file.ts';
import type { Connection } from '../../shared/adapters/kubernetes/connect/connection.ts';
import type { ReadOptions } from '../../shared/engine/options.ts';
import type { ClusterBounds } from '../../shared/guards/guard.ts';
import { UserError } from '../../shared/model/errors.ts';
import { IN_FORCE, policiesInForce } from '../../shared/model/policies-in-force.ts';
import type { PolicySet } from '../../shared/model/policy.ts';
import { builtInPolicies } from '../../shared/policy/built-in.ts';
import { withFlags } from '../../shared/policy/mode.ts';
import { parsePolicies } from '../../shared/policy/parse.ts';
import type { Backend } from '../backend.ts';
import { identityOf } from '../run/identity.ts';

export type SettingsSource = Pick<ReadOptions, 'table'> & Pick<Backend, 'aws'>;

export async function settingsInForce(
  { table, aws }: SettingsSource,
  connection: Connection,
  flags: { readonly policies?: string; readonly clusterName?: string },
): Promise<{ cluster: ClusterBounds; policies: PolicySet }> {
  const stored = (await policiesInForce.get(table, IN_FORCE))?.data;
  const inForce = stored ? parsePolicies(stored.text, 'the policies in force') : builtInPolicies();
  const parsed = flags.policies === undefined ? inForce : (await readPolicyFile(flags.policies)).set;
  const { set: policies, cap } = withFlags(parsed, stored ?? {});
  const { name, ownNamespace } = identityOf(connection, flags.clusterName ?? stored?.cluster);
  if (!aws) return { policies, cluster: { name, ownNamespace: stored?.ownNamespace ?? ownNamespace, maxMode: cap } };

  const deployed = aws.clusters.find((cluster) => cluster.name === name);
  if (deployed) return { policies, cluster: { ...deployed, ownNamespace: deployed.namespace } };
  const names = aws.clusters.map((cluster) => cluster.name).join(', ');
  throw new UserError(
    `the deployment has no cluster "${name}"; choose one of ${names} with --context or --cluster-name`,
  );
}

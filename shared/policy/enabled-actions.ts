// Policies can ask for any action, but a cluster's RBAC holds only those that the deploy config enables.
import { touchesCluster } from '../model/action-traits.ts';
import type { ClusterSettings } from '../model/deployment.ts';
import type { PolicySet } from '../model/policy.ts';
import { effectiveMode } from './mode.ts';
import { fitsAny } from './pattern.ts';

export interface DeploymentFit {
  /** Actions that a policy would take, and may not. */
  readonly refusals: readonly string[];
  readonly warnings: readonly string[];
}

export function checkAgainstClusters(set: PolicySet, clusters: readonly ClusterSettings[]): DeploymentFit {
  const refusals: string[] = [];
  const warnings: string[] = [];
  for (const policy of set.policies) {
    if (effectiveMode(set, policy) === 'off') continue;
    const matched = clusters.filter(({ name }) => fitsAny(policy.match.clusters ?? ['*'], name));
    if (matched.length === 0) warnings.push(`policy "${policy.name}" matches none of this deployment's clusters`);

    for (const action of new Set(policy.then.map((step) => step.action))) {
      // A cluster that is capped below enforce takes no action, so it lacks none.
      const lacking = matched.filter(({ maxMode, actions }) => maxMode === 'enforce' && !actions.includes(action));
      if (!touchesCluster({ action }) || lacking.length === 0) continue;
      const problem =
        `policy "${policy.name}" uses ${action}, which is not enabled in ${lacking.map(({ name }) => name).join(', ')}; ` +
        `add ${action} to "actions" in the deploy config and run "cdk deploy", or narrow match.clusters`;
      if (effectiveMode(set, policy) === 'enforce') refusals.push(problem);
      else warnings.push(`${problem}, before you enforce it`);
    }
  }
  return { refusals, warnings };
}

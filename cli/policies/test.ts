import { fullCause } from '../../shared/model/subcause.ts';
import { readPolicyFile } from '../../shared/adapters/files/policy-file.ts';
import type { Prediction } from '../../shared/engine/preview/prediction.ts';
import { rehearse } from '../../shared/engine/preview/rehearse.ts';
import { UserError } from '../../shared/model/errors.ts';
import type { PolicySet } from '../../shared/model/policy.ts';
import { policyWarnings } from '../../shared/policy/lint.ts';
import { parseNow } from '../diagnose/arguments.ts';
import { alike, outcomeText } from '../output/predictions.ts';
import { note, print, printJson } from '../output/print.ts';
import { formatTable } from '../output/table.ts';
import { identityOf } from '../run/identity.ts';
import type { TestFlags } from './test-flags.ts';

async function againstSaved(policies: PolicySet, paths: readonly string[], flags: TestFlags): Promise<Prediction[]> {
  const now = flags.now === undefined ? undefined : parseNow(flags.now);
  const { reader, newest, notes } = await (await import('../../shared/adapters/saved/load.ts')).loadSaved(paths);
  notes.forEach(note);
  const cluster = { ...identityOf({ name: 'saved' }, flags.clusterName), api: reader };
  if (cluster.name === 'saved' && policies.policies.some(({ match }) => match.clusters)) {
    note('Saved objects do not name their cluster. Give it with --cluster-name, or match.clusters will not fit.');
  }
  const present = now ?? newest ?? Date.now();
  return rehearse({ cluster, policies: () => policies, clock: () => present }, flags.namespace);
}

async function againstLive(policies: PolicySet, flags: TestFlags): Promise<Prediction[]> {
  if (flags.now !== undefined) throw new UserError('--now is for saved objects; a live cluster is tested as it is');
  const { connect } = await import('../../shared/adapters/kubernetes/connect/kubeconfig.ts');
  const { KubernetesCluster } = await import('../../shared/adapters/kubernetes/cluster.ts');
  const connection = await connect({ ...flags, env: process.env });
  const api = new KubernetesCluster(connection);
  try {
    const cluster = { ...identityOf(connection, flags.clusterName), api };
    return await rehearse({ cluster, policies: () => policies, clock: Date.now }, flags.namespace, note);
  } finally {
    api.close();
  }
}

export async function testPolicies(file: string, paths: readonly string[], flags: TestFlags): Promise<void> {
  const { set } = await readPolicyFile(file);
  const warnings = policyWarnings(set);
  for (const warning of warnings) note(`warning: ${warning}`);
  if (flags.history) {
    if (paths.length > 0) throw new UserError('give either saved objects or --history; a state folder goes in --state');
    return (await import('./test-history.ts')).testHistory(set, warnings, flags);
  }

  const verdicts = await (paths.length > 0 ? againstSaved(set, paths, flags) : againstLive(set, flags));
  const nameOf = ({ namespace, workload }: Prediction): string => `${namespace}/${workload}`;
  verdicts.sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
  if (flags.output === 'json') printJson({ verdicts, warnings });
  else if (verdicts.length === 0) note('Nothing is in trouble, so these policies would do nothing now.');
  else {
    const rows = alike(verdicts).map(({ first, count }) => [
      nameOf(first),
      String(count),
      fullCause(first),
      first.policy ?? '-',
      outcomeText(first),
    ]);
    print(formatTable([['WORKLOAD', 'PODS', 'CAUSE', 'POLICY', 'WOULD DO'], ...rows]));
  }
}

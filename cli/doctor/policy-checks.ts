import type { Deployment } from '../../shared/adapters/aws/deployment.ts';
import { readPolicyFile } from '../../shared/adapters/files/policy-file.ts';
import { type Check, failed, passed, warned } from '../../shared/deploy/cluster-checks.ts';
import type { ClusterSettings } from '../../shared/model/deployment.ts';
import { InvalidFileError } from '../../shared/model/input/problem.ts';
import type { PolicySet } from '../../shared/model/policy.ts';
import { checkAgainstClusters } from '../../shared/policy/enabled-actions.ts';
import { effectiveMode } from '../../shared/policy/mode.ts';
import { parsePolicies } from '../../shared/policy/parse.ts';
import type { Checkup } from './checkup.ts';

/** Each problem ends in its own fix. */
function checkFit(id: string, what: string, set: PolicySet, clusters: readonly ClusterSettings[]): Check[] {
  const { refusals, warnings } = checkAgainstClusters(set, clusters);
  const parts = (problem: string): [string, string] => {
    const [detail = '', fix = 'correct its match.clusters'] = problem.split(/; (.*)/);
    return [detail, fix];
  };
  const problems = [
    ...refusals.map((it) => failed(id, ...parts(it))),
    ...warnings.map((it) => warned(id, ...parts(it))),
  ];
  const enforcing = set.policies.filter((policy) => effectiveMode(set, policy) === 'enforce').length;
  return problems.length > 0
    ? problems
    : [passed(id, `${what}: ${enforcing} of ${set.policies.length} set to enforce`)];
}

export async function checkPolicyFile({ clusters, deployment }: Checkup, file: string): Promise<Check[]> {
  const { text, set } = await readPolicyFile(file);
  const checks = checkFit(
    'policy-file',
    'valid',
    set,
    clusters.flatMap(({ configured }) => configured ?? []),
  );
  const stored = await deployment?.policies.read();
  if (stored && stored.text !== text) {
    const fix = `see "podmedic policies diff ${file}"; a deploy replaces only policies that a deploy stored`;
    checks.push(warned('policy-file', 'it differs from the policies in SSM', fix));
  }
  return checks;
}

export async function checkStoredPolicies({ policies, clusters }: Deployment): Promise<Check | Check[]> {
  const push = 'run "podmedic policies push FILE"';
  const stored = await policies.read();
  if (!stored) return warned('policies', 'none are stored, so the built-in ones apply, in dry-run', push);
  const rejected = (reason: string): Check => failed('policies', `the last good copy applies, as ${reason}`, push);
  if (stored.text === undefined) return rejected(stored.damage);
  try {
    return checkFit(
      'policies',
      `version ${stored.version} in SSM`,
      parsePolicies(stored.text, policies.name),
      clusters,
    );
  } catch (error) {
    if (!(error instanceof InvalidFileError)) throw error;
    return rejected(`those in SSM are invalid: ${error.message}`);
  }
}

// A Service that others cannot reach has a workload behind it. If that is stuck too, it is the place to start.
import type { Surroundings } from '../../shared/diagnosis/surroundings.ts';
import { rootOf } from '../../shared/model/culprit.ts';
import { groupBy } from '../../shared/model/group-by.ts';
import type { KubeObject } from '../../shared/model/kubernetes/meta.ts';
import { selects } from '../../shared/model/kubernetes/service.ts';
import type { Finding } from './finding.ts';

/** From `NAMESPACE/KIND/NAME` of a workload to the root that it stands behind. */
export type RootWorkloads = ReadonlyMap<string, string>;

export const workloadKeyOf = ({ namespace, workload }: Finding): string => `${namespace}/${workload}`;

export async function rootWorkloadsAmong(
  findings: readonly Finding[],
  podLabels: ReadonlyMap<string, KubeObject['metadata']['labels']>,
  around: Surroundings,
): Promise<RootWorkloads> {
  const roots = new Map<string, string>();
  for (const [victim] of groupBy(findings, rootOf)) {
    const [root, { culprit }] = [rootOf(victim), victim];
    if (root === undefined || culprit?.kind !== 'Service') continue;
    const service = (await around.list('Service', { namespace: culprit.namespace ?? '' }))?.find(
      ({ metadata }) => metadata.name === culprit.name,
    );
    const isBehind = (finding: Finding): boolean =>
      service ? selects(service, podLabels.get(workloadKeyOf(finding))) : finding.workload.endsWith(`/${culprit.name}`);
    for (const finding of findings) {
      if (finding.namespace === culprit.namespace && isBehind(finding)) roots.set(workloadKeyOf(finding), root);
    }
  }
  return roots;
}

import { actions } from '../../actions/index.ts';
import { ForbiddenError } from '../../model/errors.ts';
import { covers } from '../../model/kubernetes/disruption-budget.ts';
import { equalitySelector } from '../../model/kubernetes/selector.ts';
import type { ClusterReader } from '../../model/ports/cluster.ts';
import { type CoveredPods, isDue, type Patient } from '../../model/view.ts';

export interface BudgetsRead {
  readonly found: readonly CoveredPods[];
  /** Why they could not be read, as under the RBAC of an earlier release. */
  readonly refusal?: string;
}

const mayBeRemoved = (patient: Patient): boolean =>
  isDue(patient) && patient.policy.then.some(({ action }) => actions[action].kind === 'remove');

/** The PodDisruptionBudgets of the patients that still work and may be removed. Reads nothing if there are none. */
export async function readDisruptionBudgets(api: ClusterReader, patients: readonly Patient[]): Promise<BudgetsRead> {
  const atRisk = patients.filter((patient) => patient.work && mayBeRemoved(patient));
  const namespace = atRisk[0]?.ref.namespace;
  if (namespace === undefined) return { found: [] };
  try {
    const all = await api.list('PodDisruptionBudget', { namespace });
    const relevant = all.filter((budget) => atRisk.some(({ object }) => covers(budget, object)));
    const found = relevant.map(async (budget) => {
      const labelSelector = equalitySelector(budget.spec?.selector?.matchLabels ?? {});
      const pods = await api.list('Pod', { namespace, labelSelector });
      return { budget, pods: pods.filter((pod) => covers(budget, pod)) };
    });
    return { found: await Promise.all(found) };
  } catch (error) {
    if (error instanceof ForbiddenError) return { found: [], refusal: error.message };
    throw error;
  }
}

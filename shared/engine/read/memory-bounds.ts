import type { Surroundings } from '../../diagnosis/surroundings.ts';
import { isDue, type MemoryBounds, type Patient } from '../../model/view.ts';

const mayGrow = (patient: Patient): boolean =>
  isDue(patient) &&
  patient.diagnosis.edit?.name === 'memory' &&
  patient.policy.then.some(({ fixes }) => fixes.includes('memory'));

/** Reads nothing unless a due patient may be given more memory. */
export async function readMemoryBounds(
  around: Surroundings,
  patients: readonly Patient[],
): Promise<MemoryBounds | undefined> {
  const namespace = patients.find(mayGrow)?.ref.namespace;
  if (namespace === undefined) return undefined;
  const [autoscalers = [], limitRanges = [], quotas = [], nodes = []] = await Promise.all([
    around.list('VerticalPodAutoscaler', { namespace }),
    around.list('LimitRange', { namespace }),
    around.list('ResourceQuota', { namespace }),
    around.list('Node', {}),
  ]);
  return { autoscalers, limitRanges, quotas, nodes };
}

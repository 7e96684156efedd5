import { debuggerIn } from '../../diagnosis/work.ts';
import { TRAITS } from '../../model/action-traits.ts';
import type { Attempt } from '../../model/incident.ts';
import { isLive } from '../../model/view.ts';
import { effectiveMode } from '../../policy/mode.ts';
import { readOverrides } from '../../policy/overrides.ts';
import { annotatedChainOf } from '../read/annotated-owners.ts';
import type { Round } from '../read/round.ts';

/** Whether podmedic may write for an attempt that the guards let through earlier, or for a sequel to one. */
export function isStillAllowed({ policies, cluster, view, everyMember }: Round, attempt: Attempt): boolean {
  const policy = policies.policies.find(({ name }) => name === attempt.policy);
  // A taint must end also when its policy has gone, or somebody has opted its Node out since.
  if (attempt.sequelTo && TRAITS[attempt.action].kind === 'isolate') {
    return effectiveMode(policies, policy ?? {}, cluster.maxMode) === 'enforce';
  }
  const uids = new Set([attempt.target, ...attempt.related].map(({ uid }) => uid));
  const touched = everyMember.filter(({ ref, owners }) => uids.has(ref.uid) || uids.has(owners[0]?.ref.uid ?? ''));
  const annotated = [...touched.flatMap(annotatedChainOf), view.top, view.namespace].filter(
    (object) => object !== undefined,
  );
  return (
    policy !== undefined &&
    effectiveMode(policies, policy, cluster.maxMode) === 'enforce' &&
    readOverrides(annotated).ignoredBy === undefined &&
    !touched.some((member) => isLive(member) && debuggerIn(member.pod) !== undefined)
  );
}

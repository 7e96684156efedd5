// Reading logs and saving evidence take time. So the workload is read once more after the claim, and the guards that
// look at the cluster are asked again.
import { actions } from '../../actions/index.ts';
import { firstHold, GUARDS_OF_THE_CLUSTER } from '../../guards/index.ts';
import { touchesCluster } from '../../model/action-traits.ts';
import { UNSPENT } from '../../model/budget.ts';
import type { Member, WorkloadView } from '../../model/view.ts';
import { readOverrides } from '../../policy/overrides.ts';
import type { Treatment } from '../decide/decision.ts';
import { annotatedChainOf } from '../read/annotated-owners.ts';
import type { Round, RoundReader } from '../read/round.ts';
import type { Performance } from './perform.ts';

/** What Events and the node showed of a pod still holds if the pod has not changed. */
function withFindings(fresh: WorkloadView, { everyMember }: Round): Member[] {
  const examined = new Map(everyMember.map((member) => [member.ref.uid, member]));
  return fresh.members.map((member) => {
    const before = examined.get(member.ref.uid);
    const isSame = before?.object.metadata.resourceVersion === member.object.metadata.resourceVersion;
    return before && isSame ? { ...before, owners: member.owners } : member;
  });
}

function isStillSafe({ patient, step, incident }: Treatment, round: Round, fresh: WorkloadView): boolean {
  const members = withFindings(fresh, round);
  const member = members.find(({ ref }) => ref.uid === patient.ref.uid);
  if (!member || (member.work && !patient.work)) return false;
  const { ignoredBy, invalid } = readOverrides([
    ...annotatedChainOf(member),
    ...(fresh.namespace ? [fresh.namespace] : []),
  ]);
  const { cluster, policies, state, now } = round;
  const hold = firstHold(
    {
      patient: { ...patient, ...member, ignoredBy, invalidAnnotation: invalid },
      view: { ...fresh, members },
      step,
      action: actions[step.action],
      now,
      cluster,
      incident,
      incidents: state.incidents,
      workload: state.workload,
      limits: policies.limits,
      gates: { budget: UNSPENT },
      seenHealthy: new Set(),
    },
    GUARDS_OF_THE_CLUSTER,
  );
  return hold === undefined;
}

/** One reading serves them all, so that none takes another's write for a change in the workload. */
export function withRecheck(treatments: readonly Treatment[], round: Round, rounds: RoundReader): Performance[] {
  let fresh: Promise<WorkloadView> | undefined;
  const recheck = async (treatment: Treatment): Promise<boolean> =>
    !touchesCluster(treatment.step) || isStillSafe(treatment, round, await (fresh ??= rounds.reread(round)));
  return treatments.map((treatment) => ({ ...treatment, isStillSafe: () => recheck(treatment) }));
}

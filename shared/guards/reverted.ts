import { healthyRevision } from '../actions/older-revision.ts';
import { isApplied } from '../model/kubernetes/strategic-patch.ts';
import type { Guard } from './guard.ts';

/** It holds for as long as those fields stay as the team put them back. A rollback could bring the fix back too. */
export const reverted: Guard = (input) => {
  const { action, workload, incident, patient, view } = input;
  if (action.reach !== 'rollout') return undefined;
  const standing = (workload.reverted ?? []).filter(
    ({ at, revert }) => at > (incident.retriedAt ?? '') && isApplied(revert, view.top),
  );
  const repeated = standing.find(({ name, revision }) =>
    action.restoresRevision ? revision === healthyRevision(input)?.hash : name === patient.diagnosis.edit?.name,
  );
  return (
    repeated && {
      code: 'reverted',
      reason: `podmedic's ${repeated.name} fix has been taken out again; put it in the manifest, or run "podmedic incidents retry ${incident.id}"`,
    }
  );
};

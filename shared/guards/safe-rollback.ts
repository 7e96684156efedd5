import { canRollBack, hasSettledPod, healthyRevision } from '../actions/older-revision.ts';
import { TRAITS } from '../model/action-traits.ts';
import { OUTAGE_CAUSES } from '../model/diagnosis.ts';
import { conditionOf } from '../model/kubernetes/meta.ts';
import { hasCaughtUp } from '../model/kubernetes/rollout.ts';
import { instantOf } from '../model/time.ts';
import type { Guard, GuardInput } from './guard.ts';

const rollsBack = ({ action, view }: GuardInput): boolean => action.restoresRevision && canRollBack(view);

export const rollout: Guard = (input) => {
  if (!rollsBack(input)) return undefined;
  const { top, revisions } = input.view;
  if (revisions.length === 0) {
    return {
      code: 'cannot-read',
      reason: 'none of its revisions could be read; rollback needs to list controllerrevisions',
    };
  }
  if (top?.spec?.paused) return { code: 'rollout-paused', reason: 'somebody has paused the rollout' };
  return top && hasCaughtUp(top)
    ? undefined
    : {
        code: 'rollout-under-way',
        reason: `a newer revision than that of ${input.patient.ref.name} is being rolled out`,
      };
};

export const alreadyRolledBack: Guard = (input) => {
  if (!rollsBack(input)) return undefined;
  const { view, workload, incident } = input;
  const since = incident.retriedAt ?? '';
  const inThisIncident = incident.attempts.some(
    ({ action, startedAt }) => TRAITS[action].restoresRevision && startedAt > since,
  );
  return inThisIncident || workload.rolledBackTo === view.currentRevision
    ? { code: 'already-rolled-back', reason: 'podmedic has rolled it back once, and never does so twice in a row' }
    : undefined;
};

export const noHealthyRevision: Guard = (input) => {
  if (!rollsBack(input)) return undefined;
  const revision = healthyRevision(input);
  if (!revision) return { code: 'no-healthy-revision', reason: 'no older revision is known to have been healthy' };
  // If something shared is down, the older revision would fail too. Only its pods, running now, can show otherwise.
  const { cause } = input.patient.diagnosis;
  return cause !== 'probe-failed' && OUTAGE_CAUSES.includes(cause) && !hasSettledPod(input, revision.hash)
    ? { code: 'no-healthy-revision', reason: `no older pod is running to show that ${cause} is this revision's fault` }
    : undefined;
};

/** Whether a Deployment finished its rollout, and then ran for a while, before the first of its pods got into trouble. */
function ranWellAfterRollout({ view, patient, incident }: GuardInput): boolean {
  const progressing = view.top && conditionOf(view.top, 'Progressing');
  const finished = progressing?.reason === 'NewReplicaSetAvailable' ? instantOf(progressing.lastUpdateTime) : undefined;
  const onsets = view.members
    .filter(({ revision }) => revision === patient.revision)
    .flatMap(({ troubles }) => troubles.map(({ since }) => since));
  const began = Math.min(...onsets, Date.parse(incident.troubleSince ?? incident.openedAt));
  return finished !== undefined && finished + patient.policy.limits.settle < began;
}

export const revisionWasHealthy: Guard = (input) => {
  if (!rollsBack(input)) return undefined;
  const { revision } = input.patient;
  return input.seenHealthy.has(revision) || hasSettledPod(input, revision) || ranWellAfterRollout(input)
    ? { code: 'revision-was-healthy', reason: 'this revision has run well, so the trouble did not begin with it' }
    : undefined;
};

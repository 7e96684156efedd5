import { LONG_JOB } from '../diagnosis/runs.ts';
import { workSucceededAt } from '../diagnosis/work.ts';
import { instantOf, MINUTE, SECOND } from '../model/time.ts';
import { isLive, jobOf, type Member } from '../model/view.ts';
import type { Guard, GuardInput } from './guard.ts';

/** Pods that are made together are made within this time of each other. */
const SAME_BATCH = 10 * SECOND;
const STARTING_UP = 10 * MINUTE;
const NEXT_POD_APPEARS = 20 * SECOND;

/** A pod that was made after the patient got stuck has not had its chance yet. */
const mayYetStart = ({ troubles }: Member, { patient, now }: GuardInput): boolean =>
  troubles.every(
    ({ symptom, waiting, since }) =>
      symptom === 'not-starting' &&
      waiting &&
      since > patient.diagnosis.since + SAME_BATCH &&
      now - since < STARTING_UP,
  );

/** A Job of many completions is at work also between the end of one pod and the start of the next. */
function hasJustSucceeded({ pod }: Member, now: number): boolean {
  const { phase, containerStatuses = [] } = pod?.status ?? {};
  const ends = containerStatuses.map(({ state }) => instantOf(state?.terminated?.finishedAt) ?? 0);
  return phase === 'Succeeded' && now - Math.max(...ends) < NEXT_POD_APPEARS;
}

function makesProgress(member: Member, input: GuardInput): boolean {
  // In a hung Job a running pod is the trouble. Only one that has lately succeeded shows the Job to be merely long.
  if (input.patient.diagnosis.cause === 'job-hung') {
    return input.now - ((member.pod && workSucceededAt(member.pod)) ?? -Infinity) < LONG_JOB;
  }
  return isLive(member) ? member.work !== undefined || mayYetStart(member, input) : hasJustSucceeded(member, input.now);
}

export const jobMakingProgress: Guard = (input) => {
  const { action, patient, view } = input;
  const job = action.reach === 'job' && action.kind === 'contain' ? jobOf(patient) : undefined;
  if (!job) return undefined;
  const others = view.members.filter(
    ({ ref, owners }) => owners[0]?.ref.uid === job.metadata.uid && ref.uid !== patient.ref.uid,
  );
  const working = others.find((member) => makesProgress(member, input));
  return working && { code: 'job-making-progress', reason: `${working.ref.name} of the same Job is running well` };
};

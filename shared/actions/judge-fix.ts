// Whether a fix helped, by the pods of the revision that it made.
import type { Trouble } from '../model/diagnosis.ts';
import { type Attempt, isInForce } from '../model/incident.ts';
import { jobResult } from '../model/kubernetes/controller.ts';
import { createdAt } from '../model/kubernetes/meta.ts';
import { podsWanted } from '../model/kubernetes/rollout.ts';
import { hasSettled, settlesAt } from '../model/settled.ts';
import { instantOf, MINUTE, SECOND } from '../model/time.ts';
import { isLive, type Member, type WorkloadView } from '../model/view.ts';
import { type Aftermath, helped, type Judge, type Verdict } from './action.ts';

/** So many restarts show a fix to have failed, also where no policy is due for what the pod does now. */
const RESTARTS_THAT_TELL = 3;

export const podsMadeBy = ({ revision }: Attempt, { members }: WorkloadView): Member[] =>
  members.filter((member) => isLive(member) && member.revision === revision);

/** The next run may be a day away. */
function afterNextRun({ attempt, view }: Aftermath): Verdict | 'settling' {
  const runs = view.jobs.filter((job) => createdAt(job) >= Date.parse(attempt.startedAt) - SECOND);
  const succeededAt = instantOf(view.top?.status?.lastSuccessfulTime) ?? 0;
  const hasSucceeded = runs.some((job) => jobResult(job) === 'succeeded');
  if (hasSucceeded || (runs.length === 0 && succeededAt > Date.parse(attempt.startedAt)))
    return helped('the next run has succeeded');
  const failed = runs.find((job) => jobResult(job) === 'failed');
  return failed ? { state: 'failed', why: `${failed.metadata.name} has failed too` } : 'settling';
}

function afterRollout({ attempt, view, settle, now }: Aftermath): Verdict | 'settling' | undefined {
  const made = podsMadeBy(attempt, view);
  const crashes = ({ symptom, restarts }: Trouble): boolean =>
    symptom === 'crash-loop' && restarts >= RESTARTS_THAT_TELL;
  const looping = made.find(({ troubles }) => troubles.some(crashes));
  if (looping) return { state: 'failed', why: `${looping.ref.name} crashes too` };
  const live = view.members.filter(isLive);
  const isWhole = live.length >= (podsWanted(view.top) ?? 1) && live.every((pod) => hasSettled(pod, settle, now));
  if (isWhole && made.length > 0) return helped('its pods have settled');
  // A large rollout takes its time, and goes well for as long as its pods keep turning Ready.
  const isProgressing = made.some((pod) => now - (settlesAt(pod, settle) ?? -Infinity) < 10 * MINUTE);
  return isProgressing ? 'settling' : undefined;
}

export const judgeFix: Judge = {
  // Other trouble that comes later is no reason to take a good fix away.
  promisesCure: () => false,
  relapse: ({ attempt, due }) =>
    due.find(({ revision, diagnosis, pod }) => {
      const isStillStarting = pod !== undefined && diagnosis.waiting;
      const counts =
        attempt.state === 'verifying' ? !isStillStarting : isInForce(attempt) && diagnosis.cause === attempt.cause;
      return revision === attempt.revision && counts;
    }),
  verdict: (aftermath) => (aftermath.view.top?.kind === 'CronJob' ? afterNextRun : afterRollout)(aftermath),
};

// Did it help? Judges an incident's attempts by what the workload looks like now.
import type { Aftermath, Verdict } from '../../actions/action.ts';
import { actions } from '../../actions/index.ts';
import { isOptIn } from '../../model/diagnosis.ts';
import { type Attempt, type Incident, isPending } from '../../model/incident.ts';
import { HOUR, MINUTE } from '../../model/time.ts';
import { type DuePatient, isDue, jobOf } from '../../model/view.ts';
import { positionOn } from '../decide/ladder.ts';
import type { Round } from '../read/round.ts';
import { giveVerdict } from './attempt-transitions.ts';

export const ATTEMPT_TIMES_OUT = 15 * MINUTE;
export const RELAPSE_WINDOW = HOUR;

export const settleOf = ({ policies }: Pick<Round, 'policies'>, policy: string): number =>
  (policies.policies.find(({ name }) => name === policy) ?? policies).limits.settle;

/** Trouble that the attempt's policy has not opted into is no verdict on it, and must not move its ladder. */
const dueAgainst = (attempt: Attempt, { patients }: Round): DuePatient[] =>
  patients.filter(isDue).filter(({ diagnosis, policy }) => !isOptIn(diagnosis) || policy.name === attempt.policy);

const aftermathOf = (attempt: Attempt, round: Round): Aftermath => ({
  attempt,
  view: round.view,
  due: dueAgainst(attempt, round),
  settle: settleOf(round, attempt.policy),
  now: round.now,
});

const dueAgain = (attempt: Attempt, round: Round): DuePatient | undefined =>
  actions[attempt.action].judge.relapse(aftermathOf(attempt, round));

function judge(attempt: Attempt, round: Round): Verdict | undefined {
  const again = dueAgain(attempt, round);
  if (again) return { state: 'failed', why: `${again.ref.name} is in trouble again: ${again.diagnosis.cause}` };
  const verdict = actions[attempt.action].judge.verdict(aftermathOf(attempt, round));
  if (verdict === 'settling') return undefined;
  const hasTimedOut = round.now - Date.parse(attempt.startedAt) >= ATTEMPT_TIMES_OUT;
  return verdict ?? (hasTimedOut ? { state: 'failed', why: 'nothing has settled after 15m' } : undefined);
}

/** Trouble that returns after an undo or a retry is no verdict on what was done before. */
const seemedToHelp = ({ state, endedAt = '', undoneAt, sequelTo }: Attempt, { retriedAt = '' }: Incident): boolean =>
  (state === 'helped' || state === 'moot') && endedAt > retriedAt && undoneAt === undefined && !sequelTo;

/** A CronJob's next run, or a group's next pod, has stuck too. That counts only where the ladder has more to offer. */
function nextTargetDue(attempt: Attempt, incident: Incident, { patients }: Round): DuePatient | undefined {
  const treated = new Set(incident.attempts.map(({ target }) => target.uid));
  return patients.filter(isDue).find((patient) => {
    const { policy } = patient;
    const position = positionOn(policy, incident);
    const hasMore = policy.then[position]?.action === attempt.action && position < policy.then.length - 1;
    const isNew = !treated.has(patient.ref.uid) && !treated.has(jobOf(patient)?.metadata.uid ?? patient.ref.uid);
    return policy.name === attempt.policy && hasMore && isNew && incident.revisions.includes(patient.revision);
  });
}

/** `relapsed`: the incident has just reopened, which fails the attempt that seemed to end it. */
export function judgeAttempts(round: Round, incident: Incident, relapsed: boolean): void {
  const fail = (attempt: Attempt, why: string): void => {
    giveVerdict(round, incident, attempt, { state: 'failed', why });
  };
  const successes = incident.attempts.filter((attempt) => seemedToHelp(attempt, incident));
  for (const attempt of successes) {
    // Whoever reverses a change is not fought, however long after.
    const isRecent =
      ['change', 'resize'].includes(actions[attempt.action].kind) ||
      round.now - Date.parse(attempt.endedAt ?? '') < RELAPSE_WINDOW;
    const isLastContained = actions[attempt.action].kind === 'contain' && attempt === incident.attempts.at(-1);
    const again = isLastContained ? nextTargetDue(attempt, incident, round) : isRecent && dueAgain(attempt, round);
    if (again) fail(attempt, `${again.ref.name} is in trouble again: ${again.diagnosis.cause}`);
  }
  const cure = successes.findLast((attempt) => actions[attempt.action].judge.promisesCure(attempt));
  const isBlamed = successes.some(({ state }) => state === 'failed');
  const isSickAgain = cure && dueAgainst(cure, round).some(({ diagnosis }) => diagnosis.symptom !== 'failed');
  if (relapsed && isSickAgain && !isBlamed) fail(cure, 'the trouble came back within an hour');

  for (const attempt of incident.attempts.filter(isPending)) {
    const verdict = attempt.state === 'verifying' ? judge(attempt, round) : undefined;
    if (verdict) giveVerdict(round, incident, attempt, verdict);
  }
}

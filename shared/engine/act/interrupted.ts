// What to do with attempts that an earlier pass claimed and did not see to their end.
import { actions } from '../../actions/index.ts';
import { isBackingOff } from '../../model/incident.ts';
import { MINUTE } from '../../model/time.ts';
import { readPause } from '../decide/cluster-state.ts';
import { isStillAllowed } from '../decide/still-allowed.ts';
import { resumeAttempt } from '../incident/attempt-transitions.ts';
import { ATTEMPT_TIMES_OUT } from '../incident/judge-attempts.ts';
import type { AttemptProgress, Lapse } from '../incident/progress.ts';
import type { EngineOptions } from '../options.ts';
import type { Round } from '../read/round.ts';
import { type Performance, readMoment } from './perform.ts';

/** A look that comes this late follows an outage, in which a kubelet or a controller may not have got through either. */
const OUTAGE = 2 * MINUTE;

export interface Interrupted {
  /** Done, or to be taken back: what is still in trouble is then decided afresh, on what is true now. */
  readonly settled: readonly AttemptProgress[];
  /** Begun, and free to go on. */
  readonly resumable: readonly Pick<Performance, 'incident' | 'attempt' | 'lapse'>[];
}

export async function sortInterrupted(options: EngineOptions, round: Round): Promise<Interrupted> {
  const interrupted = round.state.incidents.flatMap((incident) =>
    incident.attempts.filter(({ state }) => state === 'acting').map((attempt) => ({ incident, attempt })),
  );
  if (interrupted.length === 0) return { settled: [], resumable: [] };
  const { pause } = await readPause(options, round);
  const followsOutage = options.clock() - (round.state.wakeAt ?? Infinity) > OUTAGE;

  const settled: AttemptProgress[] = [];
  const resumable: Interrupted['resumable'][number][] = [];
  for (const work of interrupted) {
    const { incident, attempt } = work;
    const action = actions[attempt.action];
    if (followsOutage) resumeAttempt(attempt, round.now);
    const moment = await readMoment(options, incident, attempt);
    const next = action.begun(moment) ? action.next(moment, true) : 'abandon';
    const isOverdue = round.now - Date.parse(attempt.startedAt) >= ATTEMPT_TIMES_OUT;
    const mayWrite = !pause && isStillAllowed(round, attempt);
    const lapse: Lapse = { is: 'lapsed', wasHeldUp: next !== 'wait' && incident.backOff === undefined };
    if (next === 'abandon') settled.push({ ...work, progress: { is: 'withdrawn' } });
    else if (next === 'done') settled.push({ ...work, progress: { is: 'done' } });
    // After a long pause or outage, what the decision rested on may no longer hold. It is not carried out blindly.
    else if (isOverdue && mayWrite && action.takeBack(moment).length > 0) resumable.push({ ...work, lapse });
    else if (isOverdue) settled.push({ ...work, progress: lapse });
    else if (next !== 'wait' && mayWrite && !isBackingOff(incident, round.now)) {
      if (next !== 'call-off' && next.restartsWait) resumeAttempt(attempt, round.now);
      resumable.push(work);
    }
  }
  return { settled, resumable };
}

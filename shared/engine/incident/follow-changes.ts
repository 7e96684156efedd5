// Follows podmedic's reversible changes for as long as they stand, also after their incident is over.
import { actions } from '../../actions/index.ts';
import { type Attempt, type Incident, isInForce } from '../../model/incident.ts';
import { hasSeenItsSpec } from '../../model/kubernetes/rollout.ts';
import { isApplied } from '../../model/kubernetes/strategic-patch.ts';
import { iso } from '../../model/time.ts';
import type { Workload } from '../../model/workload.ts';
import type { Round } from '../read/round.ts';
import { bindRevision, dropVerdicts, markOvertaken, markUndone } from './attempt-transitions.ts';

/** `undo` stores its bar before it writes, and takes it away again if the write is refused. */
export const wasAskedToUndo = ({ undone }: Workload, incident: Incident, { action, startedAt }: Attempt): boolean =>
  undone.some((bar) => bar.incident === incident.id && bar.action === action && bar.at >= startedAt);

const MOST_REVERTS_KEPT = 20;

/** A fix's revision is the one that its controller makes of the patched template. */
function findRevision({ view: { top, currentRevision } }: Round, incident: Incident, attempt: Attempt): void {
  if (!attempt.original || !attempt.fix || attempt.revision !== undefined || !top || currentRevision === undefined)
    return;
  const isNew = hasSeenItsSpec(top) && currentRevision !== attempt.change?.from;
  if (isNew && isApplied(attempt.fix.patch, top)) bindRevision(incident, attempt, currentRevision);
}

/** Notes those of the attempt's fixes that are gone from `top`. */
export function noteReverted(workload: Workload, { original, revision }: Attempt, top: unknown, at: string): void {
  const gone = (original?.steps ?? [])
    .filter(({ revert }) => isApplied(revert, top))
    .map((step) => ({ ...step, at, revision }));
  if (gone.length > 0) workload.reverted = [...(workload.reverted ?? []), ...gone].slice(-MOST_REVERTS_KEPT);
}

/** Whoever takes a fix or a taint away by hand is not fought. */
function rememberReversal({ state: { workload }, view, now }: Round, incident: Incident, attempt: Attempt): void {
  const at = iso(now);
  noteReverted(workload, attempt, view.top, at);
  if (actions[attempt.action].kind === 'isolate') {
    workload.undone = [...workload.undone, { revision: '', incident: incident.id, action: attempt.action, at }];
  }
}

/** A later fix to the same template hides this one, and gives it back if it is taken out. */
const isUnderLaterFix = (attempt: Attempt, { state }: Round): boolean =>
  attempt.original !== undefined &&
  state.incidents
    .flatMap(({ attempts }) => attempts)
    .some(
      (other) =>
        other.original && other.startedAt > attempt.startedAt && (isInForce(other) || other.state === 'acting'),
    );

function followChange(round: Round, incident: Incident, attempt: Attempt): void {
  const { state, view, now } = round;
  const action = actions[attempt.action];
  const stands = !view.deleted && (isUnderLaterFix(attempt, round) || (action.undo?.stands(attempt, view) ?? true));
  if (stands || attempt.state === 'acting') return;
  if (wasAskedToUndo(state.workload, incident, attempt)) {
    markUndone({ state, now }, incident, attempt, `Undone: ${attempt.description}`);
  } else if (action.sequels) {
    // Nothing may follow from a change that is no longer podmedic's.
    if (!view.deleted) rememberReversal(round, incident, attempt);
    markOvertaken(attempt, now);
    if (!attempt.fix || !isApplied(attempt.fix.patch, view.top)) dropVerdicts([attempt], now);
  } else if (incident.status === 'resolved') markOvertaken(attempt, now);
}

export function followChanges(round: Round): void {
  for (const incident of round.state.incidents) {
    for (const attempt of incident.attempts.filter(isInForce)) {
      findRevision(round, incident, attempt);
      followChange(round, incident, attempt);
    }
  }
}

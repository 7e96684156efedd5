// Follows podmedic's reversible changes for as long as they stand, also after their incident is over.
import { actions } from '../../actions/index.ts';
import { type Attempt, type Incident, isInForce } from '../../model/incident.ts';
import type { Workload } from '../../model/workload.ts';
import type { Round } from '../read/round.ts';
import { markOvertaken, markUndone } from './attempt-transitions.ts';

/** `undo` stores its bar before it writes, and takes it away again if the write is refused. */
export const wasAskedToUndo = ({ undone }: Workload, incident: Incident, { action, startedAt }: Attempt): boolean =>
  undone.some((bar) => bar.incident === incident.id && bar.action === action && bar.at >= startedAt);

export function followChanges({ state, view, now }: Round): void {
  for (const incident of state.incidents) {
    for (const attempt of incident.attempts.filter(isInForce)) {
      const stands = !view.deleted && (actions[attempt.action].undo?.stands(attempt, view) ?? true);
      if (stands || attempt.state === 'acting') continue;
      if (wasAskedToUndo(state.workload, incident, attempt)) {
        markUndone({ state, now }, incident, attempt, `Undone: ${attempt.description}`);
      } else if (incident.status === 'resolved') markOvertaken(attempt, now);
    }
  }
}

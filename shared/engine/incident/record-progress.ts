// Writes what became of the attempts that were carried forward into their incidents.
import { actions } from '../../actions/index.ts';
import type { Incident } from '../../model/incident.ts';
import type { Round } from '../read/round.ts';
import { announceActions } from './announce.ts';
import {
  callOffAttempt,
  completeAttempt,
  giveVerdict,
  restoredRevisionOf,
  withdrawAttempt,
} from './attempt-transitions.ts';
import { backOff, retireCommand } from './incident-transitions.ts';
import { podsCommand } from './pods-command.ts';
import type { AttemptProgress, Lapse } from './progress.ts';

function recordDone(round: Round, { incident, attempt }: AttemptProgress, passedOver?: number): void {
  completeAttempt(round, incident, attempt, passedOver);
  const { kind, reach } = actions[attempt.action];
  const isRemoved = (pod: string): boolean =>
    kind === 'remove' ? pod === attempt.target.name : reach === 'rollout' || reach === 'every-pod';
  retireCommand(incident, isRemoved, podsCommand(round));
  const { workload } = round.state;
  workload.rolledBackTo = restoredRevisionOf(attempt) ?? workload.rolledBackTo;
}

/** A Job or pod gets one attempt, so one that podmedic itself left unfinished must not count. */
function recordLapse(round: Round, outcome: AttemptProgress, { wasHeldUp }: Lapse): void {
  const { incident, attempt } = outcome;
  const why = 'it could not be finished in 15m';
  if (wasHeldUp && actions[attempt.action].kind === 'contain') callOffAttempt(round, incident, attempt, why);
  else giveVerdict(round, incident, attempt, { state: 'failed', why });
}

export function recordProgress(round: Round, outcomes: readonly AttemptProgress[]): void {
  const { state } = round;
  const refused = new Set<Incident>();
  for (const outcome of outcomes) {
    const { incident, attempt, progress } = outcome;
    if (progress.is === 'done') recordDone(round, outcome, progress.passedOver);
    if (progress.is === 'called-off') callOffAttempt(round, incident, attempt, 'its work has got going');
    if (progress.is === 'withdrawn') withdrawAttempt(incident, attempt);
    if ('hold' in progress && progress.hold && !refused.has(incident)) {
      refused.add(incident);
      backOff(round, incident, progress.hold);
      state.measurements.push({ metric: 'action', action: attempt.action, outcome: 'refused' });
    }
    if (progress.is === 'lapsed') recordLapse(round, outcome, progress);
  }
  for (const incident of state.incidents) {
    const done = outcomes.filter((outcome) => outcome.incident === incident && outcome.progress.is === 'done');
    announceActions(
      round,
      incident,
      done.map(({ attempt }) => attempt),
    );
  }
}

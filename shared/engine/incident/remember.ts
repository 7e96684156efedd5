import type { Round } from '../read/round.ts';
import { bindReplacement } from './attempt-transitions.ts';

/** Puts into the state what the reading saw. It comes before anything is decided on that state. */
export function remember({ state: { workload }, memory }: Round): void {
  workload.troubledSince = memory.troubledSince;
  workload.causes = memory.causes;
  workload.crashes = memory.crashes;
  workload.controllers = memory.controllers;
  workload.rota = memory.rota;
  workload.roster = memory.roster;
  workload.blockers = memory.blockers;
  for (const [attempt, uid] of memory.replacements) bindReplacement(attempt, uid);
}

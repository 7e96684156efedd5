import { suggestsOutage } from '../model/diagnosis.ts';
import { MINUTE } from '../model/time.ts';
import type { Guard, GuardInput } from './guard.ts';

const STORM_SPAN = 10 * MINUTE;
const OUTAGE_WAIT = MINUTE;

/**
 * The size of the storm, if there is one. `onsets` are of the workloads that are stuck with an outage cause now, so a
 * storm outlasts its first ten minutes, and ends as they recover.
 */
export function stormSize(onsets: readonly number[], threshold: number): number | undefined {
  const sorted = onsets.toSorted((a, b) => a - b);
  const crowded = sorted.some((first, index) => (sorted[index + threshold] ?? Infinity) - first <= STORM_SPAN);
  return crowded ? sorted.length : undefined;
}

/** These steps have shown for themselves that the outage is over, or is one node's. */
const mayMeetOutage = ({ patient, step, action }: GuardInput): boolean =>
  suggestsOutage(patient.diagnosis) && action.kind !== 'isolate' && (step.waitUntil ?? step.partOf) === undefined;

export const storm: Guard = (input) =>
  input.gates.storm !== undefined && mayMeetOutage(input)
    ? {
        code: 'storm',
        reason: `more than ${input.limits.stormThreshold} workloads got stuck together, so something that they share is down`,
      }
    : undefined;

/** Counted from when podmedic saw it, so that starting up in the middle of an outage is no way round. */
export const outageWait: Guard = (input) => {
  const { patient, gates, step, now } = input;
  const { cause } = patient.diagnosis;
  const until = (gates.outageSeenAt ?? now) + OUTAGE_WAIT;
  return mayMeetOutage(input) && !step.allow.includes('storm') && until > now
    ? { code: 'outage-wait', reason: `${cause} may be an outage; waiting a minute to see if others have it`, until }
    : undefined;
};

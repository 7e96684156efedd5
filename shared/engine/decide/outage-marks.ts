// Keeps the count behind the storm guard.
import { stormSize } from '../../guards/storm.ts';
import { suggestsOutage } from '../../model/diagnosis.ts';
import { MINUTE } from '../../model/time.ts';
import { isDue, isTroubled, type Patient } from '../../model/view.ts';
import { clusterPrefix } from '../../model/workload.ts';
import type { ReadOptions } from '../options.ts';
import type { Round } from '../read/round.ts';
import { outages } from '../state/collections.ts';

/** A cause can read otherwise for a moment, as when a pod has just been replaced. */
const OUTLASTS_ITS_CAUSE = 3 * MINUTE;
/** A workload in trouble is looked at every five minutes at least. An older mark has lost its workload. */
const MARK_GOES_STALE = 15 * MINUTE;

export function hasOutageCause(patient: Patient): boolean {
  const { cause, waiting, stuck } = patient.diagnosis;
  // Most pods fail a readiness probe or two while they start.
  const isStartingUp = cause === 'probe-failed' && waiting && !stuck && !isDue(patient);
  return suggestsOutage(patient.diagnosis) && !isStartingUp;
}

export function markOutage({ state, patients, view, now }: Round): void {
  const onsets = patients.filter(hasOutageCause).map(({ diagnosis }) => diagnosis.since);
  const mark = state.outage;
  if (onsets.length > 0) {
    // Written once a minute at most.
    const lastSeen = mark && now - mark.lastSeen < MINUTE ? mark.lastSeen : now;
    const since = Math.min(mark?.since ?? now, ...onsets);
    state.outage = { version: 1, since, firstSeen: mark?.firstSeen ?? now, lastSeen };
  } else if (mark) {
    const isUnwell =
      view.members.some(isTroubled) || (!view.deleted && state.incidents.some(({ status }) => status !== 'resolved'));
    if (!isUnwell || now - mark.lastSeen > OUTLASTS_ITS_CAUSE) state.outage = undefined;
  }
}

export async function readStorm(table: ReadOptions['table'], round: Round): Promise<number | undefined> {
  const { cluster, state, policies, now } = round;
  if (!state.outage) return undefined;
  const others = (await outages.list(table, clusterPrefix(cluster.name))).filter(
    ({ id, data }) => id !== state.id && now - data.lastSeen < MARK_GOES_STALE,
  );
  return stormSize([state.outage.since, ...others.map(({ data }) => data.since)], policies.limits.stormThreshold);
}

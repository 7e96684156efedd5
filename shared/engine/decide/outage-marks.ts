// Keeps the count behind the storm guard.
import { stormSize } from '../../guards/storm.ts';
import { suggestsOutage } from '../../model/diagnosis.ts';
import { EVER, MINUTE } from '../../model/time.ts';
import { isDue, isTroubled, type Patient } from '../../model/view.ts';
import { clusterPrefix } from '../../model/workload.ts';
import type { ReadOptions } from '../options.ts';
import type { Round, StormCount } from '../read/round.ts';
import type { Sized } from '../read/shared-reads.ts';
import { lastLooks, outages } from '../state/collections.ts';

/** A cause can read otherwise for a moment, as when a pod has just been replaced. */
const OUTLASTS_ITS_CAUSE = 3 * MINUTE;
/** Unless it is at rest, a workload in trouble is looked at every five minutes at least. An older mark has lost its workload. */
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

/** When the trouble began, for each workload of the cluster that has a mark, by its id. */
async function readOnsets(table: ReadOptions['table'], { cluster, now }: Round): Promise<Map<string, number>> {
  const marks = await outages.list(table, clusterPrefix(cluster.name));
  const isRecent = ({ data }: (typeof marks)[number]): boolean => now - data.lastSeen < MARK_GOES_STALE;
  // Where it cannot be seen which workloads are at rest, every mark counts.
  const everyId = (): string[] => marks.map(({ id }) => id);
  const resting = new Set(marks.every(isRecent) ? [] : await table.due(lastLooks.name, EVER).catch(everyId));
  const standing = marks.filter((mark) => isRecent(mark) || resting.has(mark.id));
  return new Map(standing.map(({ id, data }) => [id, data.since]));
}

/** `isBorrowed` where an earlier pass counted, and a storm could have begun since. */
export async function readStorm(
  table: ReadOptions['table'],
  round: Round,
): Promise<{ size?: number; isBorrowed?: boolean }> {
  const { state, policies, storms } = round;
  const { stormThreshold } = policies.limits;
  if (!state.outage) return {};
  const count = async (): Promise<Sized<StormCount>> => {
    const onsets = await readOnsets(table, round);
    return { value: { onsets, size: stormSize([...onsets.values()], stormThreshold) }, size: onsets.size };
  };
  const { value, isBorrowed } = storms
    ? await storms.get(String(stormThreshold), count)
    : { ...(await count()), isBorrowed: false };
  if (isBorrowed && value.size !== undefined) return { size: value.size };
  const others = [...value.onsets].flatMap(([id, since]) => (id === state.id ? [] : since));
  return { size: stormSize([state.outage.since, ...others], stormThreshold), isBorrowed };
}

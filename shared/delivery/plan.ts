// Decides what a destination is sent next. Pure.
import { groupBy } from '../model/group-by.ts';
import type { Destination } from '../model/ports/destination.ts';
import { SECOND } from '../model/time.ts';
import type { DestinationState, Queued } from './delivery-records.ts';
import { allowance, digestDueAt, nextRefill } from './pacing.ts';

export type Parcel =
  | { readonly kind: 'single'; readonly entry: Queued }
  | { readonly kind: 'digest'; readonly entries: readonly Queued[] }
  /** All of one incident; the last holds the state to show. */
  | { readonly kind: 'edit'; readonly entries: readonly Queued[] };

/** Parcels to send now, in order, or else when to look again. */
export interface DeliveryPlan {
  readonly parcels: readonly Parcel[];
  readonly wakeAt?: number;
}

/** EventBridge keeps no order, so a notice waits this long for an earlier one to catch up. */
const CATCH_UP = SECOND;
/** When the allowance does not cover all, a cause that only so few incidents share still gets its own messages. */
const RARE = 3;
/** A message that fails so often may itself be the reason, and lets those of other incidents go first. */
const SUSPECT_AFTER = 3;

/** The waiting notices of one incident, in order. */
type Line = readonly [Queued, ...Queued[]];

export function plan(
  audience: Destination['audience'],
  state: DestinationState,
  queue: readonly Queued[],
  now: number,
): DeliveryPlan {
  const isSetAside = ({ data }: Queued): boolean => (data.retryAt ?? 0) > now;
  const ready = queue.filter((entry) => !isSetAside(entry));
  const next = audience === 'people' ? planForPeople(state, ready, now) : planForPrograms(ready);
  if (next.parcels.length > 0) return next;
  return waitUntil([next.wakeAt, ...queue.filter(isSetAside).map(({ data }) => data.retryAt)]);
}

function planForPrograms(ready: readonly Queued[]): DeliveryPlan {
  return { parcels: leastSuspectFirst(linesOf(ready)).flatMap((line) => line.map(single)) };
}

function planForPeople(state: DestinationState, ready: readonly Queued[], now: number): DeliveryPlan {
  const lines = linesOf(ready.filter(({ data }) => data.task === 'announce'));
  const singles = chooseSingles(lines, allowance(state, now));
  const caughtUpAt = ([first]: Line): number => first.data.queuedAt + CATCH_UP;
  const [next] = leastSuspectFirst(singles.filter((line) => caughtUpAt(line) <= now));
  if (next && suspicion(next) === 0) return { parcels: [single(next[0])] };

  const folded = lines.filter((line) => !singles.includes(line)).flat();
  const queuedAt = folded.map(({ data }) => data.queuedAt);
  const digestAt = folded.length > 0 ? digestDueAt(state, queuedAt, folded.every(isOfStorm)) : undefined;
  if (digestAt !== undefined && digestAt <= now) return { parcels: [{ kind: 'digest', entries: folded }] };

  // An incident's edits wait for its announcements, one of which may be the message to edit.
  const [edits] = leastSuspectFirst(linesOf(ready).filter((line) => line.every(({ data }) => data.task === 'edit')));
  if (next && !(edits && suspicion(edits) < suspicion(next))) return { parcels: [single(next[0])] };
  if (edits) return { parcels: [{ kind: 'edit', entries: edits }] };

  return waitUntil([...singles.map(caughtUpAt), digestAt, folded.length > 0 ? nextRefill(state, now) : undefined]);
}

/** An incident goes wholly into single messages or wholly into the digest, which keeps its notices in order. */
function chooseSingles(lines: readonly Line[], allowed: number): Line[] {
  const aboutPodmedic = lines.filter((line) => causeOf(line) === undefined);
  const calm = lines.filter((line) => causeOf(line) !== undefined && !line.some(isOfStorm));
  if (calm.flat().length <= allowed) return [...aboutPodmedic, ...calm];

  const rare = groupBy(calm, causeOf).flatMap((sharing) => (sharing.length <= RARE ? sharing : []));
  return [...aboutPodmedic, ...rare.slice(0, allowed)];
}

const linesOf = (entries: readonly Queued[]): Line[] =>
  groupBy(entries, ({ data: { notice } }) => ('incident' in notice ? notice.incident.id : notice.id));

function causeOf([{ data }]: Line): string | undefined {
  return 'incident' in data.notice ? `${data.notice.incident.cluster}/${data.notice.incident.cause}` : undefined;
}

const isOfStorm = ({ data }: Queued): boolean => 'storm' in data.notice && data.notice.storm;

const suspicion = ([{ data }]: Line): number => (data.failures < SUSPECT_AFTER ? 0 : data.failures);

const leastSuspectFirst = (lines: readonly Line[]): Line[] => lines.toSorted((a, b) => suspicion(a) - suspicion(b));

const single = (entry: Queued): Parcel => ({ kind: 'single', entry });

function waitUntil(times: readonly (number | undefined)[]): DeliveryPlan {
  const earliest = times.reduce<number>((least, time) => Math.min(least, time ?? Infinity), Infinity);
  return { parcels: [], wakeAt: earliest === Infinity ? undefined : earliest };
}

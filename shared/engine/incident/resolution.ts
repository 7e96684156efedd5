// Whether an incident is over, and how.
import { TRAITS } from '../../model/action-traits.ts';
import { ANNOTATIONS } from '../../model/annotations.ts';
import { type Attempt, type Incident, isPending } from '../../model/incident.ts';
import { jobResult } from '../../model/kubernetes/controller.ts';
import { builtInKind } from '../../model/kubernetes/kinds.ts';
import { podsWanted } from '../../model/kubernetes/rollout.ts';
import { isNodeScope, isQuarantined } from '../../model/quarantine.ts';
import { hasSettled } from '../../model/settled.ts';
import { instantOf, SECOND } from '../../model/time.ts';
import { isDue, isLive, isMemberOf, type Member, type WorkloadView } from '../../model/view.ts';
import type { Round } from '../read/round.ts';
import { settleOf } from './judge-attempts.ts';

const REPLACEMENT_APPEARS = 20 * SECOND;

type Resolution = Incident['resolution'];

/** Between two runs a CronJob has no pod, and yet nothing says that the next run will do better. */
function afterRun(incident: Incident, { top, jobs }: WorkloadView): Resolution {
  if (top?.spec?.suspend) return 'contained';
  const newest = jobs.toSorted((a, b) =>
    (a.metadata.creationTimestamp ?? '') < (b.metadata.creationTimestamp ?? '') ? 1 : -1,
  )[0];
  if (newest) return jobResult(newest) === 'succeeded' ? 'recovered' : undefined;
  const succeededAt = instantOf(top?.status?.lastSuccessfulTime);
  return (succeededAt ?? 0) > Date.parse(incident.openedAt) ? 'recovered' : undefined;
}

function withNothingRunning(incident: Incident, view: WorkloadView, mine: readonly Member[]): Resolution {
  const { top } = view;
  const kind = top && builtInKind(top);
  if (kind === 'CronJob') return afterRun(incident, view);
  if (top && kind === 'Job') {
    const result = jobResult(top);
    if (view.jobs.some((run) => jobResult(run) === 'succeeded')) return 'recovered';
    return result === 'failed' || top.spec?.suspend || top.spec?.parallelism === 0 ? 'contained' : undefined;
  }
  const wanted = podsWanted(top);
  if (wanted !== undefined) return wanted === 0 ? 'contained' : undefined;
  if (mine.length === 0) return 'deleted';
  const wasFailed = ({ pod, object }: Member): boolean =>
    pod?.status?.phase === 'Failed' || object.metadata.annotations?.[ANNOTATIONS.evidence] !== undefined;
  if (mine.some(wasFailed)) return 'contained';
  return mine.some(({ pod }) => pod?.status?.phase === 'Succeeded') ? 'recovered' : undefined;
}

/** A dead pod that no policy is concerned with can lie there for weeks. */
const standsInTheWay = (member: Member, { patients }: Round): boolean =>
  member.troubles.some(({ symptom }) => symptom !== 'failed') ||
  patients.some((patient) => patient.ref.uid === member.ref.uid && isDue(patient));

/** Right after a delete, the other replicas are all well and the replacement does not exist yet. */
const awaitedIn = ({ attempts }: Incident): Attempt[] =>
  attempts.filter((attempt) => isPending(attempt) && TRAITS[attempt.action].kind === 'remove' && attempt.replacement);

/** Whether a newer revision has taken the place of the incident's pods. That alone does not make the workload well. */
export function isReplaced(incident: Incident, round: Round): boolean {
  const { view, now } = round;
  const mine = view.members.filter((member) => isMemberOf(incident, member));
  if (mine.some((member) => isLive(member) || standsInTheWay(member, round))) return false;
  const current = view.currentRevision ?? view.members.find(isLive)?.revision;
  if (current === undefined || incident.revisions.includes(current)) return false;
  // A stuck or partitioned rollout still replaces the pods of an old revision.
  return !awaitedIn(incident).some(
    ({ startedAt, target }) =>
      now - Date.parse(startedAt) < REPLACEMENT_APPEARS || mine.some(({ ref }) => ref.uid === target.uid),
  );
}

/** Whether it has the settled pods that it asks for. Where it asks for no number, all that it has must have settled. */
function hasItsPods({ view, everyMember, now }: Round, settle: number): boolean {
  const live = (view.top ? everyMember : view.members).filter(isLive);
  const settled = live.filter((member) => hasSettled(member, settle, now));
  return settled.length >= (podsWanted(view.top) ?? Math.max(1, live.length));
}

function afterNewRevision(incident: Incident, round: Round, settle: number): Resolution {
  const { view, everyMember, now } = round;
  const { top, currentRevision } = view;
  if (top && builtInKind(top) === 'CronJob') {
    const resolution = afterRun(incident, view);
    return resolution === 'recovered' ? 'superseded' : resolution;
  }
  if (podsWanted(top) === 0) return 'contained';
  // Pods of a still older revision can outlast a release that has none of its own.
  const hasRunWell =
    currentRevision === undefined ||
    everyMember.some((member) => member.revision === currentRevision && hasSettled(member, settle, now));
  return hasRunWell && hasItsPods(round, settle) ? 'superseded' : undefined;
}

export function resolutionOf(incident: Incident, round: Round): Resolution {
  const { view, now } = round;
  const mine = view.members.filter((member) => isMemberOf(incident, member));
  if (mine.some((member) => standsInTheWay(member, round))) return undefined;
  if (incident.attempts.some(({ state }) => state === 'acting')) return undefined;
  if (view.deleted) return 'deleted';
  if (isNodeScope(view.scope)) return isQuarantined(view.top) ? 'contained' : 'recovered';
  // A rerun that is going well has not yet done the work.
  if (incident.attempts.some((attempt) => isPending(attempt) && attempt.creates)) return undefined;

  const settle = settleOf(round, incident.policy);
  if (isReplaced(incident, round)) return afterNewRevision(incident, round, settle);
  const isAwaited = awaitedIn(incident).length > 0;
  const live = mine.filter(isLive);
  if (live.length === 0) {
    const resolution = withNothingRunning(incident, view, mine);
    return isAwaited && resolution !== 'contained' && builtInKind(view.scope) === undefined ? undefined : resolution;
  }
  if (!live.every((member) => hasSettled(member, settle, now))) return undefined;
  const isWhole = podsWanted(view.top) === undefined ? !isAwaited : hasItsPods(round, settle);
  return isWhole ? 'recovered' : undefined;
}

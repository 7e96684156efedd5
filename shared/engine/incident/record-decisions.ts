// Writes a round's decisions into its incidents: why nothing was done, what would be, and when to give up.
import { awaitedApproval } from '../../model/approval.ts';
import type { Hold } from '../../model/hold.ts';
import { type Incident, isPending } from '../../model/incident.ts';
import { iso } from '../../model/time.ts';
import { isDue, isLive, isMemberOf, isTroubled } from '../../model/view.ts';
import { keepAsking } from '../decide/approval.ts';
import type { Decision } from '../decide/decision.ts';
import { onlyNotifies, stepsInPlay } from '../decide/ladder.ts';
import type { Round } from '../read/round.ts';
import { clearHold, giveUp, goAhead, goAheadInDryRun, hold, noteOnce } from './incident-transitions.ts';
import { isReplaced } from './resolution.ts';

/** These end by themselves, soon. They are recorded, but nobody is woken for them. */
export const PASSING_HOLDS: readonly string[] = [
  'verifying',
  'cooldown',
  'ready-pod',
  'outage-wait',
  'one-at-a-time',
  'awaiting-quarantine',
];
/** A crash loop brings these about at every restart. */
const FLICKERING_HOLDS: readonly string[] = ['ready-pod', 'still-working'];

/** The last attempt can fail with no pod due, as when its replacement finds no node, or is never made. */
function isUsedUpWhileUnwell(round: Round, incident: Incident): boolean {
  const { policies, view } = round;
  if (isReplaced(incident, round)) return false;
  const policy = policies.policies.find(({ name }) => name === incident.policy);
  if (incident.status !== 'open' || !policy || onlyNotifies(policy) || incident.attempts.some(isPending)) return false;
  const live = view.members.filter((member) => isMemberOf(incident, member) && isLive(member));
  return stepsInPlay(policy, incident).length === 0 && (live.length === 0 || live.some(isTroubled));
}

function recordFor(round: Round, incident: Incident, decisions: readonly Decision[]): void {
  const outcomes = new Set(decisions.map(({ outcome }) => outcome));
  const holds = decisions.flatMap((decision) => (decision.outcome === 'held' ? [decision.hold] : []));
  const rank = ({ code }: Hold): number => (code === 'opted-out' ? 2 : Number(PASSING_HOLDS.includes(code)));
  // One pod's opt-out does not silence the incident of the others.
  const [reason] = holds
    .filter(({ code }) => code !== 'opted-out' || holds.length === decisions.length)
    .sort((a, b) => rank(a) - rank(b));
  const dryRun = decisions.find((decision) => decision.outcome === 'would-act');

  if (outcomes.has('act')) {
    goAhead(incident);
  } else if (dryRun) {
    const { patient, step, description } = dryRun;
    goAheadInDryRun(round, incident, { policy: patient.policy.name, action: step.action, description });
  } else if (outcomes.has('used-up') && !incident.attempts.some(isPending)) {
    giveUp(round, incident);
  } else if (reason && !(FLICKERING_HOLDS.includes(reason.code) && (incident.wouldDo ?? awaitedApproval(incident)))) {
    hold(round, incident, reason);
  } else if (!reason) {
    clearHold(incident);
  }
}

function noteRefusedRead(round: Round, incident: Incident): void {
  if (round.budgetsRefused === undefined) return;
  const message = `Pods that still work go one at a time, but their PodDisruptionBudgets go unseen: ${round.budgetsRefused}`;
  noteOnce(round, incident, { key: 'budgets-refused', type: 'cannot-read' }, message);
}

export function recordDecisions(round: Round, decisions: readonly Decision[]): void {
  for (const incident of round.state.incidents) {
    const own = decisions.filter((decision) => decision.incident === incident);
    if (own.length > 0) noteRefusedRead(round, incident);
    keepAsking(round, incident, own);
    if (own.length > 0) recordFor(round, incident, own);
    else if (isUsedUpWhileUnwell(round, incident)) giveUp(round, incident);
  }
  noteUnhandled(round);
}

/** Trouble that is not, or not yet, an incident is recorded on the workload. */
function noteUnhandled({ state, patients, now }: Round): void {
  const { workload } = state;
  const hasIncident = patients.some(isDue) || state.incidents.some(({ status }) => status !== 'resolved');
  const patient = hasIncident ? undefined : patients.find(({ diagnosis }) => diagnosis.stuck);
  if (!patient || patient.dueness.due) {
    // A crash loop can look well for a moment, and must not be logged anew each time.
    if (hasIncident || patients.length === 0) workload.unhandled = undefined;
    return;
  }
  const code = patient.policy ? 'not-due' : 'no-policy';
  const { cause, summary } = patient.diagnosis;
  if (workload.unhandled?.code === code && workload.unhandled.cause === cause) return;
  workload.unhandled = { code, reason: patient.dueness.reason, cause, at: iso(now) };
  state.happenings.push({
    at: iso(now),
    type: 'left-alone',
    code,
    message: `${cause}: ${summary} (${patient.dueness.reason})`,
  });
}

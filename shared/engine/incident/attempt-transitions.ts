// Every change to an attempt. docs/architecture.md has the diagram.
//
//   start > acting > verifying > helped > failed      An attempt that is withdrawn leaves no trace.
//           acting > failed | moot                    A sequel ends as moot.
//                    verifying > failed | moot        moot > failed
import type { Verdict } from '../../actions/action.ts';
import { touchesCluster, TRAITS } from '../../model/action-traits.ts';
import type { Hold } from '../../model/hold.ts';
import { type Attempt, type Incident, isInForce, isPending } from '../../model/incident.ts';
import { iso } from '../../model/time.ts';
import { change, type Ledger, record } from './change.ts';

const MOST_ATTEMPTS_KEPT = 60;

/** It begins as `acting`, which is true of nothing until the claim has been saved. */
export function startAttempt(incident: Incident, attempt: Attempt): void {
  change(incident, { attempts: [...incident.attempts, attempt] });
}

/** For an attempt that has written nothing. */
export function withdrawAttempt(incident: Incident, attempt: Attempt): void {
  change(incident, { attempts: incident.attempts.filter((other) => other !== attempt) });
}

export function attachEvidence(attempt: Attempt, key: string): void {
  change(attempt, { evidence: key });
}

export function detachEvidence(attempt: Attempt): void {
  change(attempt, { evidence: undefined });
}

/** Its wait for the cluster starts again. */
export function resumeAttempt(attempt: Attempt, now: number): void {
  change(attempt, { resumedAt: iso(now) });
}

function includeRevision(incident: Incident, revision: string): void {
  if (!incident.revisions.includes(revision)) change(incident, { revisions: [...incident.revisions, revision] });
}

/** The revision that a fix has made stays in its incident. */
export function bindRevision(incident: Incident, attempt: Attempt, revision: string): void {
  change(attempt, { revision });
  includeRevision(incident, revision);
}

/** A further step of a fix or a resize holds all that the steps before it changed. */
const isTakenIn = (earlier: Attempt, later: Attempt): boolean =>
  earlier !== later &&
  [earlier, later].every((attempt) => isInForce(attempt) && (attempt.original ?? attempt.resize)) &&
  earlier.resize?.container === later.resize?.container;

function completeSequel({ now }: Ledger, incident: Incident, sequel: Attempt): void {
  change(sequel, { state: 'moot', endedAt: iso(now), related: [] });
  const reversed = incident.attempts.find(({ id }) => sequel.sequelTo?.reverses && id === sequel.sequelTo.attempt);
  if (!reversed) return;
  change(reversed, { undoneAt: iso(now) });
  dropVerdicts([reversed], now);
  // What has been put back is not begun again.
  if (reversed.state === 'failed') updateFailures(incident, reversed, { isUsedUp: true });
}

/** From `acting` to `verifying`: all its writes have landed, but for those to `passedOver` pods. */
export function completeAttempt(ledger: Ledger, incident: Incident, attempt: Attempt, passedOver = 0): void {
  const exception = passedOver > 0 ? ` (but for ${passedOver} that a quota did not let it keep)` : '';
  change(attempt, { state: 'verifying', actedAt: iso(ledger.now), description: attempt.description + exception });
  change(incident, { backOff: undefined, held: undefined });
  const restored = restoredRevisionOf(attempt);
  if (restored !== undefined) includeRevision(incident, restored);
  if (attempt.sequelTo) completeSequel(ledger, incident, attempt);
  for (const earlier of incident.attempts.filter((other) => isTakenIn(other, attempt)))
    change(earlier, { followedBy: attempt.id });
  record(ledger, incident, 'acted', `Action: ${attempt.description}`, attempt.action);
  if (touchesCluster(attempt))
    ledger.state.measurements.push({ metric: 'action', action: attempt.action, outcome: 'taken' });
}

export const restoredRevisionOf = ({ action, change: made }: Attempt): string | undefined =>
  TRAITS[action].restoresRevision && made ? String(made.to) : undefined;

/** From `acting` to `moot`: it was begun, and the rest is left undone. */
export function callOffAttempt(ledger: Ledger, incident: Incident, attempt: Attempt, why: string): void {
  change(attempt, { state: 'moot', endedAt: iso(ledger.now), related: [], freed: undefined });
  record(ledger, incident, 'called-off', `Did not go on to ${attempt.description}: ${why}`);
}

/** Names the pod by which a removal is judged. */
export function bindReplacement(attempt: Attempt, uid: string | undefined): void {
  if (attempt.replacement) change(attempt, { replacement: { ...attempt.replacement, uid } });
}

type StepTried = Pick<Attempt, 'policy' | 'action' | 'partOf'>;

function updateFailures(
  incident: Incident,
  tried: StepTried,
  { added = 0, isUsedUp }: { added?: number; isUsedUp?: true },
): void {
  const step = { policy: tried.policy, action: tried.partOf ?? tried.action };
  const entry = incident.failures.find(({ policy, action }) => policy === step.policy && action === step.action);
  const updated = { ...entry, ...step, count: (entry?.count ?? 0) + added, ...(isUsedUp && { isUsedUp }) };
  const failures = entry
    ? incident.failures.map((failure) => (failure === entry ? updated : failure))
    : [...incident.failures, updated];
  change(incident, { failures });
}

/** The ladder moves past a step that has attempts left and can go no further. */
export function useUpStep(ledger: Ledger, incident: Incident, step: StepTried, { code, reason }: Hold): void {
  updateFailures(incident, step, { isUsedUp: true });
  record(ledger, incident, 'passed-over', `${step.action} goes no further: ${reason}`, code);
}

/** To `helped` or `failed`. A failure moves the incident up its ladder, and may follow a verdict that came too soon. */
export function giveVerdict(ledger: Ledger, incident: Incident, attempt: Attempt, verdict: Verdict): void {
  change(attempt, { state: verdict.state, endedAt: iso(ledger.now), related: [] });
  if (verdict.state === 'failed' && !attempt.sequelTo) updateFailures(incident, attempt, { added: 1 });
  if (!touchesCluster(attempt)) return;
  const [type, phrase] = verdict.state === 'helped' ? ['helped', 'It helped'] : ['did-not-help', 'It did not help'];
  record(ledger, incident, type, `${phrase} to ${attempt.description}: ${verdict.why}`);
  ledger.state.measurements.push({ metric: 'action', action: attempt.action, outcome: verdict.state });
}

/** From `verifying` to `moot`: nothing that happens from now on is owed to these attempts. */
export function dropVerdicts(attempts: readonly Attempt[], now: number): void {
  for (const attempt of attempts.filter(({ state }) => state === 'verifying')) {
    change(attempt, { state: 'moot', endedAt: iso(now), related: [] });
  }
}

/** Its change has been taken back. If it had no verdict yet, it is `moot`. */
export function markUndone(ledger: Ledger, incident: Incident, attempt: Attempt, message: string): void {
  const undoneAt = attempt.undoneAt ?? iso(ledger.now);
  change(attempt, { undoneAt });
  if (attempt.endedAt === undefined) change(attempt, { state: 'moot', endedAt: undoneAt });
  record(ledger, incident, 'undone', message);
}

/** Somebody else has changed the same field, so its change can no longer be undone. */
export function markOvertaken(attempt: Attempt, now: number): void {
  change(attempt, { overtakenAt: iso(now) });
}

/** Forgets the oldest, but for those that are pending or made a change. */
export function trimAttempts(incident: Incident): void {
  const firstKept = incident.attempts.length - MOST_ATTEMPTS_KEPT;
  const isKept = (attempt: Attempt, index: number): boolean =>
    index >= firstKept || isPending(attempt) || attempt.change !== undefined;
  change(incident, { attempts: incident.attempts.filter(isKept) });
}

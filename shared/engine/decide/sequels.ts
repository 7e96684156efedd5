// What a change in force calls for by itself: a failed fix is put back, a taint ends, a new pod is resized.
import { actions } from '../../actions/index.ts';
import { TRAITS } from '../../model/action-traits.ts';
import { type Attempt, type Incident, isBackingOff, isInForce } from '../../model/incident.ts';
import { instantOf, iso } from '../../model/time.ts';
import { isDue } from '../../model/view.ts';
import { inWindow } from '../../policy/in-window.ts';
import { randomId } from '../ids.ts';
import { startAttempt } from '../incident/attempt-transitions.ts';
import { settleOf } from '../incident/judge-attempts.ts';
import { PASSING_HOLDS } from '../incident/record-decisions.ts';
import type { ReadOptions } from '../options.ts';
import type { Round } from '../read/round.ts';
import { readPause } from './cluster-state.ts';
import type { Decision } from './decision.ts';
import { positionOn } from './ladder.ts';
import { isStillAllowed } from './still-allowed.ts';

export interface Sequel {
  readonly incident: Incident;
  readonly attempt: Attempt;
}

/** A step that is held by one of these is still to come. */
const DELAYS: readonly string[] = [
  ...PASSING_HOLDS,
  'budget',
  'paused',
  'outside-window',
  'storm',
  'refused',
  'evidence-failed',
];

function isLastTry(attempt: Attempt, incident: Incident, round: Round, decisions: readonly Decision[]): boolean {
  const { policies, patients, now } = round;
  const policy = policies.policies.find(({ name }) => name === attempt.policy);
  if (policy?.then[positionOn(policy, incident)]?.action !== attempt.action) return true;
  // Its pods may now have other trouble, for which this policy has no fix.
  const mayGoOn = patients.some((patient) => {
    const decision = decisions.find((one) => one.patient === patient);
    const isDelayed = decision?.outcome !== 'held' || DELAYS.includes(decision.hold.code);
    return patient.policy === policy && patient.revision === attempt.revision && isDelayed;
  });
  return !mayGoOn && now >= (instantOf(attempt.endedAt) ?? now) + policy.limits.cooldown + policy.limits.settle;
}

function mayWrite(round: Round, sequel: Attempt): boolean {
  const { cluster, policies, view, everyMember, now } = round;
  if (!isStillAllowed(round, sequel) || cluster.actions?.includes(sequel.action) === false) return false;
  if (TRAITS[sequel.action].kind === 'isolate') return true;
  const windows = policies.policies.find(({ name }) => name === sequel.policy)?.windows ?? [];
  const isUnreadable =
    view.forbidden !== undefined || everyMember.some(({ owners }) => owners.some(({ forbidden }) => forbidden));
  return inWindow(windows, now) && !isUnreadable;
}

function sequelsIn(incident: Incident, round: Round, decisions: readonly Decision[]): Attempt[] {
  const { view, patients, now } = round;
  const isBusy = incident.attempts.some(({ state, sequelTo }) => state === 'acting' && sequelTo?.reverses !== false);
  if (isBusy || isBackingOff(incident, now) || view.deleted) return [];
  return incident.attempts.filter(isInForce).flatMap((attempt) => {
    const { policy, action, cause, evidence } = attempt;
    const plans = actions[action].sequels?.({
      ...{ attempt, incident, view, now, due: patients.filter(isDue), settle: settleOf(round, policy) },
      isLastTry: isLastTry(attempt, incident, round, decisions),
    });
    const common = { policy, action, cause, evidence, state: 'acting', startedAt: iso(now), related: [] } as const;
    return (plans ?? [])
      .map((plan) => ({ id: randomId(), ...common, ...plan }))
      .filter((sequel) => mayWrite(round, sequel));
  });
}

/** Adds them to their incidents in memory, to be claimed like any attempt. */
export async function chooseSequels(
  options: ReadOptions,
  round: Round,
  decisions: readonly Decision[],
): Promise<Sequel[]> {
  const sequels = round.state.incidents.flatMap((incident) =>
    sequelsIn(incident, round, decisions).map((attempt) => ({ incident, attempt })),
  );
  if (sequels.length === 0 || (await readPause(options, round)).pause) return [];
  for (const { incident, attempt } of sequels) startAttempt(incident, attempt);
  return sequels;
}

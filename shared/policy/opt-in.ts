// The symptoms that a policy must ask for. One that was written before they existed acts on none of them.
import { RECURRENT } from '../diagnosis/recurring.ts';
import type { Sensitivity } from '../diagnosis/sensitivity.ts';
import { touchesCluster } from '../model/action-traits.ts';
import { type Cause, type Diagnosis, isOptIn, type Symptom } from '../model/diagnosis.ts';
import type { Policy, PolicySet, When } from '../model/policy.ts';
import { bareCause } from './causes.ts';

const OWN_CAUSES: Readonly<Partial<Record<Symptom, readonly Cause[]>>> = {
  'no-pods': ['cannot-create-pods'],
  'job-failed': ['deadline-exceeded'],
  overdue: ['job-hung', 'init-hung', 'schedule-missed', 'rollout-stalled'],
};

export const namesSymptom = (when: When, symptom: Symptom): boolean => when.symptom?.includes(symptom) ?? false;

/** The limit that it sets for how long a Job or an init container may run. */
export const overdueLimitOf = (when: When): number | undefined =>
  namesSymptom(when, 'overdue') ? when.for : undefined;

const setsOwnLimit = (when: When, symptom: Symptom): boolean =>
  symptom === 'overdue' ? overdueLimitOf(when) !== undefined : namesSymptom(when, symptom);

/** What is not yet trouble by the usual limits is only for a policy that has limits of its own. */
export function optsInto(
  { when, then }: Policy,
  found: Pick<Diagnosis, 'symptom' | 'cause'> & { stuck?: boolean },
): boolean {
  const { symptom, cause, stuck = true } = found;
  if (!isOptIn(found)) return true;
  if (!stuck && symptom !== 'no-pods') return setsOwnLimit(when, symptom);
  const namesCause =
    (OWN_CAUSES[symptom]?.includes(cause) ?? false) && (when.causes?.map(bareCause).includes(cause) ?? false);
  return namesSymptom(when, symptom) || namesCause || !then.some(touchesCluster);
}

/** How early the watcher and the sweep must suspect, for these policies to be on time. */
export function sensitivityOf({ policies }: PolicySet): Sensitivity {
  const limits = policies.flatMap(({ mode, when }) => (mode === 'off' ? [] : (overdueLimitOf(when) ?? [])));
  return limits.length > 0 ? { overdueAfter: Math.min(...limits) } : {};
}

/** For how long a crash can count towards any of these policies. */
export const crashWindowOf = ({ policies }: PolicySet): number =>
  Math.max(RECURRENT.within, ...policies.map(({ when }) => when.within ?? 0));

/** For the engine, which has the history of crashes to go with it. */
export const fullSensitivityOf = (policies: PolicySet): Sensitivity => ({
  ...sensitivityOf(policies),
  crashWindow: crashWindowOf(policies),
});

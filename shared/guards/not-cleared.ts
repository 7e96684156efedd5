import { containersOf, lastExitOf, latest, timeOf } from '../diagnosis/containers.ts';
import { podObserved } from '../model/diagnosis.ts';
import { createdAt } from '../model/kubernetes/meta.ts';
import { HOUR, SECOND } from '../model/time.ts';
import type { Patient } from '../model/view.ts';
import type { Blocker } from '../model/workload.ts';
import type { Guard } from './guard.ts';

/** When the pod last had a go at what it waits on, as far as its status tells. */
function lastTryOf({ observation, object }: Patient): number {
  const pod = podObserved(observation)?.pod;
  const starts = (pod ? containersOf(pod) : []).map(({ status }) => timeOf(lastExitOf(status)?.startedAt));
  return latest(createdAt(pod ?? object), ...starts) ?? 0;
}

/** A pod that has failed again since its blocker went has another one. */
export const notCleared: Guard = ({ step, patient, view, now }) => {
  if (step.waitUntil === undefined) return undefined;
  const blockers = (view.blockers ?? []).filter(({ revision }) => revision === patient.revision);
  if (blockers.length === 0) {
    return {
      code: 'not-cleared',
      reason: `podmedic has not seen what ${patient.ref.name} waits on go down or come back`,
    };
  }
  const standing = blockers.find(({ clearedAt }) => clearedAt === undefined);
  if (standing)
    return {
      code: 'not-cleared',
      reason: `${standing.key} has not been seen to come back`,
      until: now + pollFor(standing, now),
    };
  return blockers.some(({ clearedAt = 0 }) => lastTryOf(patient) <= clearedAt)
    ? undefined
    : { code: 'not-cleared', reason: `${patient.ref.name} has failed again since what it waited on came back` };
};

/** Nothing tells podmedic when a Service gains an endpoint. */
const pollFor = ({ seenAt }: Blocker, now: number): number => (now - seenAt < HOUR ? 5 * SECOND : 20 * SECOND);

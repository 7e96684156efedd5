// The best next step for a diagnosis.
import type { Cause, Diagnosis } from '../model/diagnosis.ts';
import type { Remedy } from '../model/remedy.ts';

type Judged = Pick<Diagnosis, 'symptom' | 'cause' | 'subcause' | 'isBlocked' | 'fix'>;

const THIS_PODS_ALONE = [
  'outdated-pod',
  'stale-nomination',
  'pod-full',
  'emptydir-leftover',
  'stale-mount',
  'mesh-not-ready',
];

// prettier-ignore
const USUALLY_BLOCKED: readonly Cause[] = [
  'dependency-unreachable', 'config-missing', 'image-rate-limited', 'image-registry-unreachable', 'no-pod-ip',
  'sandbox-failed', 'volume-unavailable', 'node-lost',
];

/** A new revision is only the first to meet these: any new pod of an older one would meet them too. */
const NEVER_THE_RELEASE = ['node-lost', 'no-pod-ip', 'cordoned', 'too-many-pods', 'readiness-gate', 'overloaded'];

const isAmong = (names: readonly string[], { cause, subcause }: Judged): boolean =>
  names.includes(cause) || names.includes(subcause ?? '');

export const isThisPodsAlone = (found: Judged): boolean => isAmong(THIS_PODS_ALONE, found);

export const mayBeTheRelease = (found: Judged): boolean =>
  found.symptom !== 'failed' && found.symptom !== 'terminating' && !isAmong(NEVER_THE_RELEASE, found);

export function remedyOf(found: Judged, canRollBack = false): Remedy {
  if (isThisPodsAlone(found)) return 'new-pod';
  if (found.subcause === 'bad-node') return 'other-node';
  if (canRollBack) return 'rollback';
  if (found.fix) return 'fix';
  return (found.isBlocked ?? USUALLY_BLOCKED.includes(found.cause)) ? 'wait' : 'person';
}

import type { Diagnosis } from '../model/diagnosis.ts';
import type { Match, PatternMap, Policy, PolicySet, When } from '../model/policy.ts';
import { fitsCauses } from './causes.ts';
import { effectiveMode } from './mode.ts';
import { optsInto } from './opt-in.ts';
import { fitsAny } from './pattern.ts';

type Texts = Readonly<Record<string, string>>;

export interface MatchTarget {
  readonly cluster: string;
  readonly namespace: string;
  /** Of the pod or Job, then of each owner. */
  readonly kinds: readonly string[];
  /** Of the top owner. */
  readonly name: string;
  readonly labels: Texts | undefined;
  readonly ownerLabels?: readonly (Texts | undefined)[];
  /** Of the pod or Job, then of each owner. */
  readonly annotations?: readonly (Texts | undefined)[];
  readonly namespaceLabels?: Texts;
}

type Finding = Pick<Diagnosis, 'symptom' | 'cause'> & Partial<Pick<Diagnosis, 'subcause' | 'remedy' | 'stuck'>>;

export const lowerCased = (words: readonly string[]): string[] => words.map((word) => word.toLowerCase());

/** Whether one of the maps has the key, with a value that fits. */
const isAmong = (maps: readonly (Texts | undefined)[], [key, patterns]: [string, readonly string[]]): boolean =>
  maps.some((map = {}) => Object.hasOwn(map, key) && fitsAny(patterns, map[key] ?? ''));

const hasAll = (wanted: PatternMap = {}, ...maps: (Texts | undefined)[]): boolean =>
  Object.entries(wanted).every((entry) => isAmong(maps, entry));

export const fitsPlace = (match: Match, cluster: string, namespace: string): boolean =>
  fitsAny(match.clusters ?? ['*'], cluster) &&
  fitsAny(match.namespaces ?? ['*'], namespace) &&
  !fitsAny(match.exceptNamespaces ?? [], namespace);

export function fitsMatch(match: Match, target: MatchTarget): boolean {
  const { cluster, namespace, kinds, name, labels, ownerLabels = [], annotations = [], namespaceLabels } = target;
  const wantedKinds = match.kinds && lowerCased(match.kinds);
  return (
    fitsPlace(match, cluster, namespace) &&
    (!wantedKinds || lowerCased(kinds).some((kind) => fitsAny(wantedKinds, kind))) &&
    fitsAny(match.names ?? ['*'], name) &&
    !fitsAny(match.exceptNames ?? [], name) &&
    hasAll(match.labels, labels) &&
    !Object.entries(match.exceptLabels ?? {}).some((entry) => isAmong([labels, ...ownerLabels], entry)) &&
    hasAll(match.namespaceLabels, namespaceLabels) &&
    hasAll(match.annotations, ...annotations)
  );
}

/** The part of `when` that decides who owns a pod. Containers, exit codes and thresholds decide only when it is due. */
export const fitsFinding = (when: When, { symptom, cause, subcause, remedy = 'person' }: Finding): boolean =>
  (when.symptom?.includes(symptom) ?? true) &&
  (when.remedy?.includes(remedy) ?? true) &&
  fitsCauses(when, subcause ? `${cause}/${subcause}` : cause);

/** The policy that owns a pod or Job, due or not, with those of the diagnoses that it is about. */
export function findPolicy<D extends Finding>(
  set: PolicySet,
  target: MatchTarget,
  diagnoses: readonly D[],
): { policy: Policy; diagnoses: D[] } | undefined {
  for (const policy of set.policies) {
    if (effectiveMode(set, policy) === 'off' || !fitsMatch(policy.match, target)) continue;
    const fitting = diagnoses.filter((diagnosis) => fitsFinding(policy.when, diagnosis) && optsInto(policy, diagnosis));
    if (fitting.length > 0) return { policy, diagnoses: fitting };
  }
  return undefined;
}

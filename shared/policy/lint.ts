// What is valid in a policy file, but is unlikely to do what its author meant.
import { type ActionName, ACTIONS, TRAITS } from '../model/action-traits.ts';
import { CAUSES, isOptIn, OPT_IN_CAUSES, SYMPTOMS } from '../model/diagnosis.ts';
import { listed } from '../model/input/wording.ts';
import type { CauseName, Match, PatternMap, Policy, PolicySet } from '../model/policy.ts';
import { REMEDIES } from '../model/remedy.ts';
import { bareCause, fitsCauses } from './causes.ts';
import { lowerCased } from './find-policy.ts';
import { namesSymptom, optsInto } from './opt-in.ts';
import { coversPatterns, fitsAny } from './pattern.ts';

export interface PolicyWarning {
  /** Of the policy that it is about, if it is about one. */
  readonly index?: number;
  readonly message: string;
}

const ALL = ['*'];

/** Whether `outer` fits every workload that `inner` does. It errs towards no. */
function coversMatch(outer: Match, inner: Match): boolean {
  const innerNamespaces = inner.namespaces ?? ALL;
  const alsoOutsideInner = (excepted: string): boolean =>
    fitsAny(inner.exceptNamespaces ?? [], excepted) || innerNamespaces.every((wanted) => disjoint(wanted, excepted));
  return (
    coversPatterns(outer.namespaces ?? ALL, innerNamespaces) &&
    (outer.exceptNamespaces ?? []).every(alsoOutsideInner) &&
    coversPatterns(outer.clusters ?? ALL, inner.clusters ?? ALL) &&
    coversPatterns(outer.names ?? ALL, inner.names ?? ALL) &&
    coversPatterns(lowerCased(outer.kinds ?? ALL), lowerCased(inner.kinds ?? ALL)) &&
    coversPatterns(inner.exceptNames ?? [], outer.exceptNames ?? []) &&
    coversMap(outer.exceptLabels, inner.exceptLabels, (left, alsoLeft) => coversPatterns(alsoLeft, left)) &&
    (['labels', 'namespaceLabels', 'annotations'] as const).every((key) =>
      coversMap(outer[key], inner[key], coversPatterns),
    )
  );
}

/** Whether `inner` has each of `outer`'s keys, with values that stand to `outer`'s as `covers` asks. */
const coversMap = (outer: PatternMap = {}, inner: PatternMap = {}, covers: typeof coversPatterns): boolean =>
  Object.entries(outer).every(([key, values]) => Object.hasOwn(inner, key) && covers(values, inner[key] ?? []));

/** Whether no text fits both patterns. */
function disjoint(a: string, b: string): boolean {
  if (!a.includes('*')) return !fitsAny([b], a);
  if (!b.includes('*')) return !fitsAny([a], b);
  const [headA = '', headB = ''] = [a, b].map((pattern) => pattern.slice(0, pattern.indexOf('*')));
  const [tailA = '', tailB = ''] = [a, b].map((pattern) => pattern.slice(pattern.lastIndexOf('*') + 1));
  return !(headA.startsWith(headB) || headB.startsWith(headA)) || !(tailA.endsWith(tailB) || tailB.endsWith(tailA));
}

function findingsOf(policy: Policy, names: readonly CauseName[]): string[] {
  const { when } = policy;
  const causes = names.filter((name) => fitsCauses(when, name));
  return (when.symptom ?? SYMPTOMS).flatMap((symptom) =>
    causes.flatMap((name) => {
      const cause = bareCause(name);
      const isPossible = isOptIn({ symptom }) || !OPT_IN_CAUSES.some((optIn) => optIn === cause);
      return isPossible && optsInto(policy, { symptom, cause }) ? `${symptom}/${name}` : [];
    }),
  );
}

/** The earlier policies that between them take all that `policy` could own; empty if something is left for it. */
function shadowers(policy: Policy, earlier: readonly Policy[]): Policy[] {
  const named = [policy, ...earlier].flatMap(({ when }) => [...(when.causes ?? []), ...(when.exceptCauses ?? [])]);
  const names = [...new Set([...CAUSES, ...named])];
  const left = new Set(findingsOf(policy, names));
  const winners = earlier.filter(
    (other) =>
      left.size > 0 &&
      other.mode !== 'off' &&
      coversMatch(other.match, policy.match) &&
      (policy.when.remedy ?? REMEDIES).every((remedy) => other.when.remedy?.includes(remedy) ?? true) &&
      findingsOf(other, names).filter((finding) => left.delete(finding)).length > 0,
  );
  return left.size === 0 ? winners : [];
}

function shadowWarning(policy: Policy, earlier: readonly Policy[]): string | undefined {
  const winners = shadowers(policy, earlier);
  if (winners.length === 0) return undefined;
  const names = listed(winners.map(({ name }) => `"${name}"`));
  const differ = winners.some(
    ({ when, windows }) => when.containers ?? when.exceptContainers ?? when.exitCodes ?? windows[0],
  );
  const note = differ ? ' (containers, exit codes and windows say when a policy acts, not which one owns a pod)' : '';
  return `can never match, because the earlier ${names} always wins${note}; move it up, or narrow the earlier one`;
}

type Check = (policy: Policy) => string | undefined;

const restartsThatNeverCome: Check = ({ when: { restarts, symptom } }) =>
  restarts && symptom && !symptom.includes('crash-loop') && !symptom.includes('recurring-crash')
    ? `waits for ${restarts} restarts, but with ${listed(symptom)} nothing restarts; use "for" in place of "restarts"`
    : undefined;

const actionForOtherKinds: Check = ({ match: { kinds }, then }) => {
  if (!kinds) return undefined;
  const step = then.find(({ action }) =>
    lowerCased(kinds).every((kind) => lowerCased(TRAITS[action].neverFor).includes(kind)),
  );
  return step && `matches only ${listed(kinds)}, where ${step.action} does not apply; change the kinds or the action`;
};

const emptyBudget: Check = ({ limits }) =>
  limits.actionsPerHour === 0
    ? 'can never act, because its actionsPerHour is 0; use mode: dry-run for that'
    : undefined;

const rerunWithoutFailure: Check = ({ when, then }) => {
  const step = then.find(({ action }) => TRAITS[action].kind === 'rerun');
  return step && !namesSymptom(when, 'job-failed') && !when.causes?.includes('deadline-exceeded')
    ? `has ${step.action}, which is for Jobs that have failed; add "symptom: job-failed" to its "when"`
    : undefined;
};

const CHECKS: readonly Check[] = [restartsThatNeverCome, rerunWithoutFailure, actionForOtherKinds, emptyBudget];

export function lintPolicies({ policies, limits }: PolicySet): PolicyWarning[] {
  const warnings: PolicyWarning[] = [];
  if (policies.length === 0) warnings.push({ message: 'there are no policies, so nothing is treated or announced' });
  if (limits.actionsPerHour === 0) {
    warnings.push({ message: 'no policy can act, because limits.actionsPerHour is 0; use mode: dry-run for that' });
  }
  policies.forEach((policy, index) => {
    if (policy.mode === 'off') return;
    for (const problem of [shadowWarning(policy, policies.slice(0, index)), ...CHECKS.map((check) => check(policy))]) {
      if (problem !== undefined) warnings.push({ index, message: `policy "${policy.name}" ${problem}` });
    }
  });
  return warnings;
}

export const policyWarnings = (set: PolicySet): string[] => lintPolicies(set).map(({ message }) => message);

/** The actions of every policy that is not itself `off`, `notify` included. */
export const actionsUsed = ({ policies }: PolicySet): ActionName[] =>
  ACTIONS.filter((name) =>
    policies.some(({ mode, then }) => mode !== 'off' && then.some(({ action }) => action === name)),
  );

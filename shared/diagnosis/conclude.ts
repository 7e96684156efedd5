// From a rule's result to a diagnosis: the catalogue's defaults, redaction, and whether it has lasted long enough.
import type { Blame } from '../model/culprit.ts';
import type { Diagnosis, EvidenceLine, Trouble } from '../model/diagnosis.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import { MINUTE } from '../model/time.ts';
import { oneLine } from '../redaction/printable.ts';
import { safeLine } from '../redaction/text.ts';
import { CATALOGUE } from './catalogue.ts';
import { NEXT_STEPS, type Target } from './next-step.ts';
import { isThisPodsAlone, remedyOf } from './remedy.ts';
import type { Refinement, RuleResult } from './rule.ts';

export const EXPLAINED_WAIT = 2 * MINUTE;
const OTHER_WAIT = 10 * MINUTE;
const MAX_EVIDENCE_LINES = 6;
const MAX_EVIDENCE_LENGTH = 420;

function isStuck({ symptom, waiting, restarts, since }: Trouble, { cause, patient }: RuleResult, now: number): boolean {
  const lasted = now - since;
  if (symptom === 'crash-loop') return restarts >= 2 || lasted >= OTHER_WAIT;
  if (symptom === 'terminating') return lasted >= MINUTE;
  // A busy runtime fails to create a container now and then, and succeeds at the next try.
  if (!waiting) return symptom !== 'not-starting' || cause !== 'unknown' || lasted >= EXPLAINED_WAIT;
  return lasted >= (patient || cause === 'unknown' ? OTHER_WAIT : EXPLAINED_WAIT);
}

/** Runtimes wrap an error in layer after layer, so its end matters more than its middle. */
function shorten(text: string, secrets: readonly string[]): string {
  const whole = safeLine(text, Infinity, secrets).replace(/\b([0-9a-f]{12})[0-9a-f]{52}\b/g, '$1…');
  if (whole.length <= MAX_EVIDENCE_LENGTH) return whole;
  const head = MAX_EVIDENCE_LENGTH / 3;
  return `${oneLine(whole, head)} ${oneLine(whole.slice(head + 1 - MAX_EVIDENCE_LENGTH), Infinity)}`;
}

function safeBlame(blame: Blame, secrets: readonly string[]): Blame {
  const safe = (text: string): string => safeLine(text, 320, secrets);
  if ('ownField' in blame) return { ownField: safe(blame.ownField) };
  const { kind, namespace, name, field } = blame;
  return { kind, namespace: namespace && safe(namespace), name: safe(name), field: field && safe(field) };
}

export const targetOf = ({ kind = '', metadata: { namespace, name } }: KubeObject): Target => ({
  kind: kind.toLowerCase(),
  namespace,
  name,
});

const shown = (evidence: RuleResult['evidence'], secrets: readonly string[]): EvidenceLine[] =>
  evidence
    .filter((entry) => entry !== undefined)
    .slice(0, MAX_EVIDENCE_LINES)
    .map(({ source, text }) => ({ source, text: shorten(text, secrets) }));

/** Only what the refinement states is changed. */
export function amend(found: Diagnosis, refinement: Refinement, target: Target, secrets: readonly string[]): Diagnosis {
  const { summary, advice, blame, step, evidence = [], patient, ...rest } = refinement;
  const stated = Object.entries<unknown>(rest).filter(([, value]) => value !== undefined);
  const added = shown(evidence, secrets);
  const amended: Diagnosis = {
    ...found,
    ...Object.fromEntries(stated),
    ...(blame !== undefined && { blame: blame ? safeBlame(blame, secrets) : undefined }),
    ...(summary !== undefined && { summary: safeLine(summary, 400, secrets) }),
    ...(advice !== undefined && { advice: safeLine(advice, 600, secrets) }),
    ...(step && { command: NEXT_STEPS[step](target) }),
    evidence: [...found.evidence.slice(0, MAX_EVIDENCE_LINES - added.length), ...added],
  };
  const cure = isThisPodsAlone(amended) && ({ newPodHelps: 'yes', command: NEXT_STEPS.delete(target) } as const);
  return { ...amended, ...cure, remedy: remedyOf(amended) };
}

export function conclude(
  trouble: Trouble,
  verdict: RuleResult,
  target: Target,
  secrets: readonly string[],
  now: number,
): Diagnosis {
  const { cause } = verdict;
  const { advice, newPodHelps, step } = CATALOGUE[cause];
  const general: Diagnosis = {
    ...trouble,
    ...{ cause, advice, newPodHelps, summary: '', evidence: [], remedy: 'person' },
    command: NEXT_STEPS[step](target),
    stuck: isStuck(trouble, verdict, now),
  };
  return amend(general, verdict, target, secrets);
}

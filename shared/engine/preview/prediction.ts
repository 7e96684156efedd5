// What the engine would do about one pod or Job, in a form for people and for `-o json`.
import { kindAndName } from '../../model/kubernetes/meta.ts';
import type { Mode } from '../../model/policy.ts';
import { iso } from '../../model/time.ts';
import type { Patient } from '../../model/view.ts';
import { effectiveMode } from '../../policy/mode.ts';
import type { Decision } from '../decide/decision.ts';
import type { Round } from '../read/round.ts';

export interface Prediction {
  readonly namespace: string;
  readonly workload: string;
  readonly kind: string;
  readonly name: string;
  readonly symptom: string;
  readonly cause: string;
  readonly subcause: string | null;
  readonly remedy: string;
  readonly summary: string;
  readonly policy: string | null;
  readonly mode: Mode | null;
  readonly outcome: 'act' | 'notify' | 'held' | 'not-due' | 'no-policy' | 'gave-up';
  /** The step that is next, or that is held. */
  readonly action: string | null;
  /** The reason code, for every outcome but `act`, `notify` and `gave-up`. */
  readonly code: string | null;
  readonly reason: string;
  /** When a threshold or hold ends by itself, if that is known. */
  readonly until: string | null;
}

type Ruling = Pick<Prediction, 'outcome' | 'reason'> & { action?: string; code?: string; until?: number };

function rule({ policy, dueness, ignoredBy }: Patient, decision: Decision | undefined): Ruling {
  if (!dueness.due) {
    const code = policy ? 'not-due' : 'no-policy';
    const optOut = ignoredBy === undefined ? '' : `; ${ignoredBy} is also annotated podmedic/ignore`;
    return { outcome: code, code, reason: dueness.reason + optOut, until: dueness.at, action: policy?.then[0]?.action };
  }
  switch (decision?.outcome) {
    case 'act':
      return { outcome: 'act', action: decision.step.action, reason: decision.attempt.description };
    case 'would-act':
      return { outcome: 'act', action: decision.step.action, reason: decision.description };
    case 'held':
      return { outcome: 'held', action: decision.step?.action, ...decision.hold };
    case 'notify-only':
      return { outcome: 'notify', action: policy?.then[0]?.action, reason: 'the policy only notifies' };
    case 'used-up':
      return { outcome: 'gave-up', reason: 'the policy has no attempt left' };
    case 'treated':
      return { outcome: 'held', code: 'verifying', reason: 'it is failed together with its Job' };
    case undefined:
      return { outcome: 'held', code: 'verifying', reason: 'others are ahead of it' };
  }
}

/** An action on an owner treats all its pods, though it is decided for one of them. */
function decisionOn(patient: Patient, decisions: readonly Decision[]): Decision | undefined {
  const own = decisions.find((decision) => decision.patient === patient);
  const isWaiting = own?.outcome === 'treated' || (own?.outcome === 'held' && own.hold.code === 'verifying');
  const onOwner = decisions.find(
    (decision) =>
      decision.outcome === 'act' && patient.owners.some(({ ref }) => ref.uid === decision.attempt.target.uid),
  );
  return (isWaiting ? onOwner : undefined) ?? own;
}

export function predictionsOf(
  { patients, view, policies, cluster }: Round,
  decisions: readonly Decision[],
): Prediction[] {
  return patients.map((patient) => {
    const { ref, diagnosis, policy } = patient;
    const { outcome, action, code, reason, until } = rule(patient, decisionOn(patient, decisions));
    return {
      namespace: ref.namespace,
      workload: kindAndName(view.scope),
      kind: ref.kind,
      name: ref.name,
      symptom: diagnosis.symptom,
      cause: diagnosis.cause,
      subcause: diagnosis.subcause ?? null,
      remedy: diagnosis.remedy,
      summary: diagnosis.summary,
      policy: policy?.name ?? null,
      mode: policy ? effectiveMode(policies, policy, cluster.maxMode) : null,
      outcome,
      action: action ?? null,
      code: code ?? null,
      reason,
      until: until !== undefined && Number.isFinite(until) ? iso(until) : null,
    };
  });
}

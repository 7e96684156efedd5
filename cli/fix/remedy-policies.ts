// The policy that `podmedic fix` follows: the remedy that was shown, and no other.
import { SYMPTOMS } from '../../shared/model/diagnosis.ts';
import type { Scope } from '../../shared/model/incident.ts';
import { formatQuantity } from '../../shared/model/kubernetes/quantity.ts';
import type { PolicySet } from '../../shared/model/policy.ts';
import { SECOND } from '../../shared/model/time.ts';
import type { Patient } from '../../shared/model/view.ts';
import { parsePolicies } from '../../shared/policy/parse.ts';

const STEPS_OF_A_FIX = 3;

/** The person has asked, so all trouble is due, but for work that is merely slow and pods that have ended. */
const TROUBLE = {
  symptom: SYMPTOMS.filter((symptom) => !['overdue', 'terminating', 'failed'].includes(symptom)),
  for: '0s',
};

export interface Bounds {
  /** In bytes. */
  readonly maxMemory: number | undefined;
  readonly settle: number;
}

function stepsOfFix({ diagnosis }: Patient, scope: Scope, { maxMemory }: Bounds): object[] {
  const { edit, symptom } = diagnosis;
  const most = edit?.sizing && (maxMemory ?? edit.sizing.to * 2 ** (STEPS_OF_A_FIX - 1));
  const sized = { attempts: STEPS_OF_A_FIX, maxMemory: most && formatQuantity(most, 'memory') };
  const fixes = { ...sized, fixes: edit?.name };
  if (symptom === 'job-failed') return [{ action: 'rerun-job', ...fixes, attempts: 1 }];
  const inPlace = most ? [{ action: 'resize-pod', ...sized }] : [];
  // Their templates cannot be changed, or a change would not reach the pod that is stuck.
  if (inPlace.length > 0 && ['Pod', 'Job', 'CronJob'].includes(scope.kind)) return inPlace;
  return [{ action: 'apply-fix', ...fixes }, ...inPlace];
}

function stepsFor(patient: Patient, scope: Scope, bounds: Bounds): object[] {
  const { remedy } = patient.diagnosis;
  if (remedy === 'fix') return stepsOfFix(patient, scope, bounds);
  if (remedy === 'rollback') return [{ action: 'rollback' }];
  return remedy === 'new-pod' ? [{ action: 'delete-pod' }] : [];
}

const policySetOf = (policy: object, settle: number): PolicySet =>
  parsePolicies(
    JSON.stringify({
      version: 1,
      mode: 'enforce',
      limits: { settle: `${Math.ceil(settle / SECOND)}s`, cooldown: '1s' },
      policies: [{ name: 'fix', ...policy }],
    }),
    'the policy of "podmedic fix"',
  );

/** For the first look, which only diagnoses. */
export const onlyLooking = ({ settle }: Bounds): PolicySet =>
  policySetOf({ when: TROUBLE, then: { action: 'notify' } }, settle);

/** Undefined where the remedy is not podmedic's to apply. */
export function policiesFor(patient: Patient, scope: Scope, bounds: Bounds): PolicySet | undefined {
  // One workload cannot show a storm, so there is nothing to wait a minute for.
  const then = stepsFor(patient, scope, bounds).map((step) => ({ ...step, allow: ['storm'] }));
  return then.length > 0
    ? policySetOf({ when: { ...TROUBLE, remedy: patient.diagnosis.remedy }, then }, bounds.settle)
    : undefined;
}

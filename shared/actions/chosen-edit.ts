// The edit that a step may make for a patient: one that the step lists, and no larger than it allows.
import { memoryEdit } from '../diagnosis/edits.ts';
import { MEBIBYTE } from '../diagnosis/memory.ts';
import { fitToTemplate, fixFor } from '../diagnosis/template-fix.ts';
import { podObserved } from '../model/diagnosis.ts';
import type { Hold } from '../model/hold.ts';
import { listed } from '../model/input/wording.ts';
import type { Controller } from '../model/kubernetes/controller.ts';
import { formatQuantity, parseQuantity } from '../model/kubernetes/quantity.ts';
import type { Fix, SpecEdit } from '../model/remedy.ts';
import { notApplicable, type Situation } from './action.ts';

const sizeOf = ({ sizing }: SpecEdit): number => parseQuantity(sizing?.from) ?? 0;

/** Undefined where the finding has no fix that the step lists. */
export function chosenEdit({ patient, step }: Pick<Situation, 'patient' | 'step'>): SpecEdit | Hold | undefined {
  const { edit } = patient.diagnosis;
  if (!edit || !step.fixes.includes(edit.name)) return undefined;
  if (!edit.sizing) return edit;
  const most = Math.floor((step.maxMemory ?? 0) / MEBIBYTE) * MEBIBYTE;
  if (most > sizeOf(edit)) return memoryEdit(edit.container, { ...edit.sizing, to: Math.min(edit.sizing.to, most) });
  return {
    code: 'at-maximum',
    reason: `${edit.container} needs more than its ${edit.sizing.from}, and maxMemory is ${formatQuantity(most, 'memory')}`,
  };
}

/** The same, as a fix for the template of `owner`. */
export function chosenFix(situation: Pick<Situation, 'patient' | 'step'>, owner: Controller): Fix | Hold | undefined {
  const edit = chosenEdit(situation);
  if (!edit || 'code' in edit) return edit;
  const fitted = fitToTemplate(edit, podObserved(situation.patient.observation)?.pod, owner);
  return fitted && fixFor(owner.kind ?? '', fitted);
}

export function noFixListed({ patient: { diagnosis }, step }: Situation): Hold {
  const { fix, cause } = diagnosis;
  return notApplicable(
    fix
      ? `its fix is ${fix.name}, which is not among the step's ${listed(step.fixes, 'and')}`
      : `podmedic knows no fix for this ${cause}`,
  );
}

/** "Raise the limit." becomes "raise the limit". */
export const asClause = (summary: string): string =>
  summary.charAt(0).toLowerCase() + summary.slice(1).replace(/\.$/, '');

// What `podmedic fix` shows before it asks.
import { fieldsChanged } from '../../shared/diagnosis/template-diff.ts';
import type { Treatment } from '../../shared/engine/decide/decision.ts';
import { restoredRevisionOf } from '../../shared/engine/incident/attempt-transitions.ts';
import type { Round } from '../../shared/engine/read/round.ts';
import { controllerSchema, templateOf } from '../../shared/model/kubernetes/controller.ts';
import { formatQuantity } from '../../shared/model/kubernetes/quantity.ts';
import { applyPatch } from '../../shared/model/kubernetes/strategic-patch.ts';
import type { Templates } from '../../shared/model/trigger.ts';
import { jobOf, type Patient } from '../../shared/model/view.ts';
import { printable } from '../../shared/redaction/printable.ts';
import { chaptersOf } from '../diagnose/alike-findings.ts';
import { findingOf } from '../diagnose/finding.ts';
import { renderText } from '../diagnose/text.ts';
import { print } from '../output/print.ts';
import { terminal } from '../output/terminal.ts';

export function showDiagnosis(patient: Patient, { view: { scope }, health, triggers, now }: Round): void {
  const change = triggers.get(patient.revision)?.trigger;
  const finding = findingOf([patient.diagnosis], {
    namespace: scope.namespace,
    about: patient.ref,
    top: scope,
    health,
    change,
  });
  print(renderText(chaptersOf([finding], new Map()), now, terminal()));
}

/** The pod template before and after. Undefined for an action that leaves it alone. */
function templatesOf({ attempt, patient }: Treatment, { view }: Round): Templates | undefined {
  const owner = attempt.creates ? jobOf(patient) : view.top;
  const earlier = owner && templateOf(owner);
  const restored = view.revisions.find(({ hash }) => hash === restoredRevisionOf(attempt));
  if (restored) return { earlier, troubled: restored.template };
  if (!owner || !attempt.fix || attempt.resize) return undefined;
  return { earlier, troubled: templateOf(controllerSchema.parse(applyPatch(owner, attempt.fix.patch))) };
}

export function showPlan(treatment: Treatment, round: Round): void {
  const { attempt, step } = treatment;
  const templates = templatesOf(treatment, round);
  const diff = (templates ? fieldsChanged(templates) : []).flatMap(({ path, from, to }) => [
    ...(from === null ? [] : [`  - ${path}: ${from}`]),
    ...(to === null ? [] : [`  + ${path}: ${to}`]),
  ]);
  const most = step.maxMemory === undefined ? '' : `, up to ${formatQuantity(step.maxMemory, 'memory')}`;
  const further =
    step.attempts > 1 ? [`If that is not enough, it takes at most ${step.attempts - 1} more such steps${most}.`] : [];
  const wayBack = attempt.change && !attempt.resize ? ['If it does not help, it puts back what was there.'] : [];
  print(printable([`podmedic will ${attempt.description}.`, ...diff, ...further, ...wayBack].join('\n')));
}

// A step with `approval: required` is asked about once the guards let it through, and is decided afresh after the yes.
import type { Plan } from '../../actions/action.ts';
import { actions } from '../../actions/index.ts';
import { type Approval, APPROVAL_LASTS, awaitedApproval } from '../../model/approval.ts';
import type { Hold } from '../../model/hold.ts';
import type { Incident } from '../../model/incident.ts';
import type { Step } from '../../model/policy.ts';
import type { DuePatient } from '../../model/view.ts';
import { askForApproval } from '../incident/approval-transitions.ts';
import { hashOf } from '../read/revisions.ts';
import type { Round } from '../read/round.ts';
import type { Decision } from './decision.ts';

/** What an approval covers. Pods of one revision are alike, so for a removal it leaves out which. */
export function approvalKey(step: Step, { revision }: DuePatient, plan: Plan): string {
  const { target, force, finalizers, change, fix } = plan;
  const isAnyPod = actions[step.action].kind === 'remove';
  return hashOf([step.action, revision, isAnyPod || target.uid, force, finalizers, change, fix?.patch]);
}

/** A yes is used up by its attempts, and ends with the first of them that does not help. */
function stillCovers({ id, answer, targets }: Approval, { attempts }: Incident, ourTime: number): boolean {
  const used = attempts.filter((attempt) => attempt.approval === id);
  const isFresh = ourTime - Date.parse(answer?.at ?? '') < APPROVAL_LASTS;
  return isFresh && used.length < targets && used.every(({ state }) => state !== 'failed');
}

/** Undefined if a person has approved just this. */
export function approvalHold(
  key: string,
  incident: Incident,
  { description }: Plan,
  { now, skew }: Round,
): Hold | undefined {
  const { approval } = incident;
  if (approval?.answer?.decision === 'rejected') {
    return { code: 'rejected', reason: `${approval.answer.by} said no to: ${approval.description}` };
  }
  if (approval?.key === key && stillCovers(approval, incident, now - skew)) return undefined;
  return { code: 'awaiting-approval', reason: `it waits for a person's yes to ${description}` };
}

/** Sees to it that the incident asks about a step that is waiting now. A request that is still true stands. */
export function keepAsking(round: Round, incident: Incident, decisions: readonly Decision[]): void {
  const asked = decisions.flatMap((decision) => (decision.outcome === 'held' && decision.asks) || []);
  const [first] = asked;
  const standing = awaitedApproval(incident);
  const isApprovalInUse = decisions.some((decision) => decision.outcome === 'act' && decision.attempt.approval);
  if (!first || isApprovalInUse || asked.some(({ key }) => key === standing?.key)) return;
  const targets = first.isOnePod ? asked.filter(({ key }) => key === first.key).length : 1;
  const more = targets > 1 ? `, and likewise up to ${targets - 1} more of its pods` : '';
  askForApproval(round, incident, { key: first.key, description: first.description + more, targets });
}

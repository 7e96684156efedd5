import { actions } from '../../actions/index.ts';
import { touchesCluster } from '../../model/action-traits.ts';
import type { Incident } from '../../model/incident.ts';
import type { Policy, Step } from '../../model/policy.ts';

/**
 * The index of the step that is next, or the ladder's length once it is used up. Failures are counted by policy name
 * and action, not by position, so that editing a ladder neither repeats a step nor skips one.
 */
export function positionOn(policy: Policy, { failures }: Incident): number {
  const own = failures.filter((failure) => failure.policy === policy.name);
  const unspent = new Map(own.map(({ action, count }) => [action, count]));
  const index = policy.then.findIndex((step, at) => {
    if (own.some(({ action, isUsedUp }) => isUsedUp && action === step.action)) return false;
    const count = unspent.get(step.action) ?? 0;
    unspent.set(step.action, count - step.attempts);
    // As the last step, containing takes each new target as it comes, and telling has nothing to use up.
    const isEndless = at === policy.then.length - 1 && ['contain', 'tell'].includes(actions[step.action].kind);
    return isEndless || count < step.attempts;
  });
  return index < 0 ? policy.then.length : index;
}

export const onlyNotifies = ({ then }: Policy): boolean => !then.some(touchesCluster);

/** The step to try now, then any that contain and that the ladder has passed: they still apply to new targets. */
export function stepsInPlay(policy: Policy, incident: Incident): Step[] {
  if (onlyNotifies(policy)) return [];
  const position = positionOn(policy, incident);
  const current = policy.then.slice(position, position + 1);
  const passed = policy.then.slice(0, position).filter(({ action }) => actions[action].kind === 'contain');
  const isFinalNotice = position === policy.then.length - 1 && !current.some(touchesCluster);
  return [...(isFinalNotice ? [] : current), ...passed];
}

import { type Budget, type Share, shortage, spenderOf } from '../model/budget.ts';
import type { Hold } from '../model/hold.ts';
import type { Scope } from '../model/incident.ts';
import { kindAndName } from '../model/kubernetes/meta.ts';
import type { Policy, PolicySet } from '../model/policy.ts';
import type { Guard } from './guard.ts';

function reasonFor(share: Share, whose: string, limit: number, scope: Scope): string {
  if (share === 'all') return `${whose} has used its ${limit} actions an hour`;
  const spender = share === 'namespace' ? `namespace ${scope.namespace}` : kindAndName(scope);
  return `${spender} has used its share of the ${limit} actions an hour of ${whose}; the rest is kept for others`;
}

export function overBudget(
  { spent }: Budget,
  limits: PolicySet['limits'],
  { name, limits: own }: Policy,
  scope: Scope,
  now: number,
): Hold | undefined {
  const budgets = [
    { whose: 'the cluster', limit: limits.actionsPerHour, entries: spent },
    { whose: `policy ${name}`, limit: own.actionsPerHour, entries: spent.filter(({ policy }) => policy === name) },
  ];
  for (const { whose, limit, entries } of budgets) {
    if (limit === undefined) continue;
    const lack = shortage(entries, limit, spenderOf(name, scope), now);
    if (lack) return { code: 'budget', reason: reasonFor(lack.share, whose, limit, scope), until: lack.until };
  }
  return undefined;
}

export const budget: Guard = ({ action, gates, limits, patient, view, now }) =>
  action.kind === 'tell' ? undefined : overBudget(gates.budget, limits, patient.policy, view.scope, now);

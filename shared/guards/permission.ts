import type { Guard } from './guard.ts';

export const actionNotEnabled: Guard = ({ cluster, step, action }) =>
  action.kind === 'tell' || (cluster.actions?.includes(step.partOf ?? step.action) ?? true)
    ? undefined
    : {
        code: 'action-not-enabled',
        reason: `${step.partOf ?? step.action} is not enabled for ${cluster.name}; add it to "actions" in the deploy config`,
      };

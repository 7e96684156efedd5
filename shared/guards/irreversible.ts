import type { Guard } from './guard.ts';

export const irreversible: Guard = (input) => {
  const loss = input.action.destroys(input);
  return loss === undefined ? undefined : { code: 'irreversible', reason: `${input.step.action} would delete ${loss}` };
};

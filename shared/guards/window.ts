import { inWindow, nextOpening } from '../policy/in-window.ts';
import type { Guard } from './guard.ts';

export const outsideWindow: Guard = ({ patient: { policy }, now }) =>
  inWindow(policy.windows, now)
    ? undefined
    : {
        code: 'outside-window',
        reason: `policy ${policy.name} acts only inside its time windows`,
        until: nextOpening(policy.windows, now),
      };

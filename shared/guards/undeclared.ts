import * as z from 'zod';
import { notApplicable } from '../actions/action.ts';
import { ACTION_KINDS, REACHES } from '../model/action-traits.ts';
import type { Guard } from './guard.ts';

const method = z.custom((value) => typeof value === 'function');

/** All that the guards and the engine ask of an action before or after it writes. */
const declarations = z.object({
  kind: z.enum(ACTION_KINDS),
  reach: z.enum(REACHES),
  isRevertedByGitOps: z.boolean(),
  restoresRevision: z.boolean(),
  rights: z.array(z.unknown()),
  options: z.array(z.string()),
  interrupts: method,
  destroys: method,
  judge: z.object({ promisesCure: method, relapse: method, verdict: method }),
  undo: z.object({ describe: method, stands: method, write: method }).nullable(),
});

/** The compiler insists on every trait, but the build does not run it. A guard would take a missing one for "no". */
export const undeclared: Guard = ({ action, step }) => {
  const trait = declarations.safeParse(action).error?.issues[0]?.path.join('.');
  return trait === undefined
    ? undefined
    : notApplicable(`${step.action} does not declare its "${trait}"; report this bug`);
};

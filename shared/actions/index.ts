import { type ActionName, ACTIONS, TRAITS } from '../model/action-traits.ts';
import type { Action } from './action.ts';
import { BEHAVIOURS } from './behaviours.ts';

export const actions = Object.fromEntries(
  ACTIONS.map((name) => [name, { ...TRAITS[name], ...BEHAVIOURS[name] }]),
) as Readonly<Record<ActionName, Action>>;

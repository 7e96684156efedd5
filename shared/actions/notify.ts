import { kindAndName } from '../model/kubernetes/meta.ts';
import type { Behaviour } from './action.ts';

/** Every incident is announced, so this has nothing to add. Ahead of another step, it gives people time to act. */
export const notify: Behaviour = {
  interrupts: () => [],
  destroys: () => undefined,
  plan: ({ view: { scope } }) => ({ target: scope, description: `leave ${kindAndName(scope)} to people for now` }),
  begun: () => true,
  next: () => 'done',
  takeBack: () => [],
  // With no verdict it times out, and the next step follows.
  judge: { promisesCure: () => false, relapse: () => undefined, verdict: () => undefined },
  undo: null,
};

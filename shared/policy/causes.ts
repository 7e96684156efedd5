import { type Cause, CAUSES } from '../model/diagnosis.ts';
import type { CauseName, When } from '../model/policy.ts';
import { subcausesOf } from '../model/subcause.ts';

export const CAUSE_NAMES = CAUSES.flatMap((cause): CauseName[] => [
  cause,
  ...subcausesOf(cause).map((subcause) => `${cause}/${subcause}` as const),
]);

export const bareCause = (name: CauseName): Cause => name.split('/')[0] as Cause;

export type Lineage = Readonly<Partial<Record<Cause, Cause>>>;

/**
 * Each cause that was added after the first release, and the cause that its cases had before (often `unknown` or
 * `app-error`). An upgrade then moves no pod into or out of a policy that names the old one.
 */
export const SPLIT_FROM: Lineage = {};

/** Whether `causes` and `exceptCauses` let `cause` in. The nearest name decides, so a subcause or a new cause can be singled out. */
export function fitsCauses({ causes, exceptCauses }: When, cause: CauseName, lineage: Lineage = SPLIT_FROM): boolean {
  const broader = (name: CauseName): Cause | undefined =>
    name.includes('/') ? bareCause(name) : lineage[bareCause(name)];
  for (let name: CauseName | undefined = cause; name !== undefined; name = broader(name)) {
    if (exceptCauses?.includes(name)) return false;
    if (causes?.includes(name)) return true;
  }
  return causes === undefined;
}

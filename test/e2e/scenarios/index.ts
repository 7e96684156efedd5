import { CANARY } from './canary.ts';
import { LADDER } from './ladder.ts';
import { EACH_REMEDY } from './remedies.ts';
import { ROLLBACK } from './rollback.ts';
import { STORM } from './storm.ts';
import { FINALIZERS } from './terminating.ts';
import { WHOLE_WORKLOAD } from './whole-workload.ts';

/** What must hold through both `podmedic run` and the functions. */
export const CURES = [...STORM, ...CANARY, ...ROLLBACK, ...LADDER, ...FINALIZERS, ...WHOLE_WORKLOAD, ...EACH_REMEDY];

import { REMOVAL } from '../scenarios/removal.ts';
import { REVISIONS } from '../scenarios/revisions.ts';
import { OFF_LIMITS, PASSING_TROUBLE } from '../scenarios/untouched.ts';
import { underOneRun } from './shared-run.ts';
import { WORKING_SERVICES } from '../scenarios/working.ts';

underOneRun([...REMOVAL, ...REVISIONS, ...PASSING_TROUBLE, ...OFF_LIMITS, ...WORKING_SERVICES]);

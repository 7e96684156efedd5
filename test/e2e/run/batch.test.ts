import { BATCH } from '../scenarios/batch.ts';
import { STUCK_JOBS } from '../scenarios/jobs.ts';
import { underOneRun } from './shared-run.ts';
import { NEXT_DEPLOY } from '../scenarios/next-deploy.ts';
import { WORKING_JOBS } from '../scenarios/working.ts';

underOneRun([...STUCK_JOBS, ...BATCH, ...WORKING_JOBS, ...NEXT_DEPLOY]);

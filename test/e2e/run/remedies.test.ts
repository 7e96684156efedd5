import { DEPLOY_AFTER_FIX } from '../scenarios/next-deploy.ts';
import { MORE_REMEDIES } from '../scenarios/remedies.ts';
import { fixCommandTests } from './fix-command.ts';
import { underOneRun } from './shared-run.ts';

underOneRun([...MORE_REMEDIES, ...DEPLOY_AFTER_FIX], fixCommandTests);

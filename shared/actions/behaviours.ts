// Made by "npm run generate" from shared/model/action-traits.ts.
import type { ActionName } from '../model/action-traits.ts';
import type { Behaviour } from './action.ts';
import { notify } from './notify.ts';
import { deletePod } from './delete-pod.ts';
import { evictPod } from './evict-pod.ts';
import { failJob } from './fail-job.ts';
import { failPod } from './fail-pod.ts';
import { rollback } from './rollback.ts';
import { scaleToZero } from './scale-to-zero.ts';
import { suspendCronjob } from './suspend-cronjob.ts';
import { removeFinalizers } from './remove-finalizers.ts';
import { applyFix } from './apply-fix.ts';
import { resizePod } from './resize-pod.ts';
import { rerunJob } from './rerun-job.ts';
import { quarantineNode } from './quarantine-node.ts';

export const BEHAVIOURS: Readonly<Record<ActionName, Behaviour>> = {
  notify,
  'delete-pod': deletePod,
  'evict-pod': evictPod,
  'fail-job': failJob,
  'fail-pod': failPod,
  rollback,
  'scale-to-zero': scaleToZero,
  'suspend-cronjob': suspendCronjob,
  'remove-finalizers': removeFinalizers,
  'apply-fix': applyFix,
  'resize-pod': resizePod,
  'rerun-job': rerunJob,
  'quarantine-node': quarantineNode,
};

import type { Hold } from '../model/hold.ts';
import { backOff } from './back-off.ts';
import { canary } from './canary.ts';
import { cooldown } from './cooldown.ts';
import { gitops } from './gitops.ts';
import type { Guard, GuardInput } from './guard.ts';
import { irreversible } from './irreversible.ts';
import { jobMakingProgress } from './job-making-progress.ts';
import { laterRunSucceeded, newerRevision } from './moved-on.ts';
import { noRoom } from './no-room.ts';
import { notCleared } from './not-cleared.ts';
import { cannotRead, invalidAnnotation, optedOut, siblingOptedOut } from './opted-out.ts';
import { budget } from './over-budget.ts';
import { paused } from './paused.ts';
import { inOrder, oneAtATime, peerDown, withinDisruptionBudget } from './peers.ts';
import { actionNotEnabled } from './permission.ts';
import { barePod, jobPod, readyPod } from './pod-removal.ts';
import { reverted } from './reverted.ts';
import { runActive } from './run-active.ts';
import { awaitingQuarantine, lastNode, nodeLimit, nodeOptedOut } from './safe-quarantine.ts';
import { alreadyRolledBack, noHealthyRevision, revisionWasHealthy, rollout } from './safe-rollback.ts';
import { stateful } from './stateful.ts';
import { beingDebugged, stillWorking } from './still-working.ts';
import { outageWait, storm } from './storm.ts';
import { systemNamespace } from './system-namespace.ts';
import { undeclared } from './undeclared.ts';
import { undone } from './undone.ts';
import { verticalAutoscaler } from './vertical-autoscaler.ts';
import { waitsOnPurpose } from './waits-on-purpose.ts';
import { outsideWindow } from './window.ts';

/** The first that holds gives the reason, so those that last come before those that pass by themselves. */
export const GUARDS: readonly Guard[] = [
  optedOut,
  undeclared,
  siblingOptedOut,
  nodeOptedOut,
  paused,
  invalidAnnotation,
  cannotRead,
  systemNamespace,
  undone,
  actionNotEnabled,
  irreversible,
  waitsOnPurpose,
  beingDebugged,
  canary,
  barePod,
  jobPod,
  stateful,
  gitops,
  reverted,
  verticalAutoscaler,
  laterRunSucceeded,
  runActive,
  rollout,
  newerRevision,
  alreadyRolledBack,
  noHealthyRevision,
  revisionWasHealthy,
  jobMakingProgress,
  stillWorking,
  inOrder,
  oneAtATime,
  peerDown,
  withinDisruptionBudget,
  noRoom,
  nodeLimit,
  lastNode,
  awaitingQuarantine,
  notCleared,
  storm,
  outsideWindow,
  outageWait,
  cooldown,
  budget,
  backOff,
  readyPod,
];

/** These need only the workload's objects, and are asked again just before the first write. */
export const GUARDS_OF_THE_CLUSTER: readonly Guard[] = [
  optedOut,
  siblingOptedOut,
  invalidAnnotation,
  cannotRead,
  irreversible,
  waitsOnPurpose,
  beingDebugged,
  gitops,
  laterRunSucceeded,
  runActive,
  jobMakingProgress,
  stillWorking,
  inOrder,
  peerDown,
  readyPod,
];

export function firstHold(input: GuardInput, guards = GUARDS): Hold | undefined {
  const lifted: readonly string[] = input.step.allow;
  for (const guard of guards) {
    const hold = guard(input);
    if (hold && !lifted.includes(hold.code)) return hold;
  }
  return undefined;
}

// An old run or an old pod is stuck, and says nothing about the workload as it is now.
import { jobResult } from '../model/kubernetes/controller.ts';
import { createdAt, kindAndName } from '../model/kubernetes/meta.ts';
import { instantOf } from '../model/time.ts';
import { jobOf } from '../model/view.ts';
import type { Guard } from './guard.ts';

export const laterRunSucceeded: Guard = ({ action, patient, view }) => {
  const run = jobOf(patient);
  if (action.reach !== 'schedule' || !run) return undefined;
  const succeeded = view.jobs.filter((job) => jobResult(job) === 'succeeded');
  // The history limit may have removed the Job, so the CronJob's own note counts too.
  const lastSuccess = Math.max(instantOf(view.top?.status?.lastSuccessfulTime) ?? 0, ...succeeded.map(createdAt));
  return lastSuccess > createdAt(run)
    ? { code: 'later-run-succeeded', reason: `a run has succeeded since ${run.metadata.name} began` }
    : undefined;
};

/** A change to the owner would stop the team's fix along with the pods that it is meant to replace. */
export const newerRevision: Guard = ({ action, patient, view: { currentRevision, scope } }) =>
  action.kind === 'change' && currentRevision !== undefined && patient.revision !== currentRevision
    ? { code: 'rollout-under-way', reason: `${kindAndName(scope)} has a newer revision than ${patient.ref.name}` }
    : undefined;

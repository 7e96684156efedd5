// A Job beside the other runs of its CronJob: whether it is taking too long, and whether its failure still matters.
import type { Relatives, Trouble } from '../model/diagnosis.ts';
import { type Controller, type Job, jobResult } from '../model/kubernetes/controller.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import { conditionOf, createdAt, ownerOf } from '../model/kubernetes/meta.ts';
import { MINUTE } from '../model/time.ts';
import { latest, timeOf } from './containers.ts';
import { missedRunsOf, waitsForItsRun } from './schedule.ts';
import type { Sensitivity } from './sensitivity.ts';

export const LONG_JOB = 10 * MINUTE;
const TIMES_AS_LONG = 5;
/** Some CronJobs always outlast their period, and skip runs by design. Theirs get this many times their usual length. */
const TIMES_AS_LONG_IF_BLOCKING = 2;

/** A successful run. */
export interface Run {
  readonly startedAt: number;
  readonly endedAt: number;
}

export function runOf({ status }: Pick<Job, 'status'>): Run | undefined {
  const [startedAt, endedAt] = [timeOf(status?.startTime), timeOf(status?.completionTime)];
  return startedAt === undefined || endedAt === undefined ? undefined : { startedAt, endedAt };
}

export const longestOf = (runs: readonly Run[]): number | undefined =>
  latest(...runs.map(({ startedAt, endedAt }) => endedAt - startedAt));

export const isRunOfCronJob = (job: Job): boolean => builtInKind(ownerOf(job) ?? {}) === 'CronJob';

export interface Siblings {
  readonly cronJob?: Controller;
  readonly succeeded: readonly Job[];
}

export function siblingsOf(job: Job, { top, jobs = [] }: Partial<Relatives> = {}): Siblings {
  const owner = isRunOfCronJob(job) ? ownerOf(job) : undefined;
  if (!owner) return { succeeded: [] };
  const isSibling = (other: Job): boolean => ownerOf(other)?.uid === owner.uid && ownerOf(other)?.name === owner.name;
  return {
    cronJob: top?.kind === 'CronJob' && top.metadata.name === owner.name ? top : undefined,
    succeeded: jobs.filter((other) => isSibling(other) && jobResult(other) === 'succeeded'),
  };
}

export const runsOf = ({ succeeded }: Siblings): Run[] => succeeded.flatMap((job) => runOf(job) ?? []);

export const failureOf = (job: Job): ReturnType<typeof conditionOf> =>
  ['FailureTarget', 'Failed'].map((type) => conditionOf(job, type)).find((found) => found?.status === 'True');

/** The history limit may have removed that Job, so the CronJob's own note counts too. */
export function laterRunSucceeded(job: Job, { cronJob, succeeded }: Siblings): boolean {
  const failedAt = timeOf(failureOf(job)?.lastTransitionTime) ?? Infinity;
  const noted = timeOf(cronJob?.status?.lastSuccessfulTime) ?? 0;
  return noted > failedAt || succeeded.some((other) => createdAt(other) > createdAt(job));
}

/** When a run that began at `since` has taken too long beside the others. Never, for one that has no history. */
export const outlastsAt = (since: number, runs: readonly Run[]): number =>
  since + Math.max(LONG_JOB, TIMES_AS_LONG * (longestOf(runs) ?? Infinity));

const unusualAt = (since: number, runs: readonly Run[]): number =>
  since + TIMES_AS_LONG_IF_BLOCKING * (longestOf(runs) ?? 0);

/** When the run that a CronJob waits for has made it miss two others. */
export function blocksAt(job: Job, siblings: Siblings): number {
  const { cronJob } = siblings;
  const isByHand = job.metadata.annotations?.['cronjob.kubernetes.io/instantiate'] === 'manual';
  if (!cronJob || !waitsForItsRun(cronJob) || isByHand) return Infinity;
  const scheduled = timeOf(cronJob.status?.lastScheduleTime) ?? 0;
  return Math.max(missedRunsOf(cronJob)?.twiceAt ?? Infinity, unusualAt(scheduled, runsOf(siblings)));
}

/**
 * Whether its CronJob's successful runs show a suspicion of a Job, or of the CronJob itself, to be unfounded. This is
 * for the watcher, which keeps no objects. The engine, which reads them, has the last word.
 */
export function isExcused(
  { symptom, since, waiting }: Trouble,
  { isCronJob, runs }: { isCronJob: boolean; runs: readonly Run[] },
  now: number,
  { overdueAfter = Infinity }: Sensitivity,
): boolean {
  if (symptom === 'job-failed') return runs.some(({ endedAt }) => endedAt > since);
  if (symptom !== 'overdue') return false;
  if (isCronJob) return waiting && now < unusualAt(since, runs);
  return now < Math.min(outlastsAt(since, runs), since + overdueAfter);
}

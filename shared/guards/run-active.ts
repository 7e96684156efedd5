import { activeRunsOf, jobResult, runsOneAtATime } from '../model/kubernetes/controller.ts';
import { createdAt } from '../model/kubernetes/meta.ts';
import { lineageOf } from '../model/rerun.ts';
import { jobOf } from '../model/view.ts';
import type { Guard } from './guard.ts';

/** A failed run is made again only while it is its CronJob's latest, and only as the CronJob would start one itself. */
export const runActive: Guard = ({ action, patient, view: { top, jobs } }) => {
  const failed = action.kind === 'rerun' ? jobOf(patient) : undefined;
  if (!failed || top?.kind !== 'CronJob') return undefined;
  if (top.spec?.suspend) return { code: 'waits-on-purpose', reason: `CronJob/${top.metadata.name} is suspended` };
  // A copy that an earlier try left suspended is no run.
  const others = jobs.filter(
    (job) => job.metadata.uid !== failed.metadata.uid && !(lineageOf(job) && job.spec?.suspend),
  );
  const isUnseen = (uid: string | undefined): boolean => !jobs.some(({ metadata }) => metadata.uid === uid);
  if (runsOneAtATime(top) && (others.some((job) => !jobResult(job)) || activeRunsOf(top).some(isUnseen))) {
    const reason = `another run is active, and the concurrencyPolicy is ${top.spec?.concurrencyPolicy ?? ''}`;
    return { code: 'run-active', reason };
  }
  const later = others.find((job) => createdAt(job) > createdAt(failed));
  return later && { code: 'run-active', reason: `${later.metadata.name} has begun since, and does that work` };
};

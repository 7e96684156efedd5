// When a CronJob should have started its runs.
import { Cron } from 'croner';
import { activeRunsOf, type Controller } from '../model/kubernetes/controller.ts';
import { lastEditOf } from '../model/kubernetes/managed-fields.ts';
import { HOUR, MINUTE, SECOND } from '../model/time.ts';
import { latest, timeOf } from './containers.ts';

/** The controller starts a run within moments. This allows for one that is busy, or changing its leader. */
const STARTS_WITHIN = 15 * SECOND;
const GO_UNITS: Readonly<Record<string, number>> = { h: HOUR, m: MINUTE, s: SECOND };

function nextTwo(schedule: string, timeZone: string | undefined, after: number): number[] {
  const [, zone = timeZone, pattern = ''] = /^(?:(?:CRON_)?TZ=(\S{1,64}) )?(.*)$/s.exec(schedule.trim()) ?? [];
  if (pattern.startsWith('@every ')) {
    const parts = [...pattern.matchAll(/([\d.]{1,12})(ms|[hms])/g)];
    const period = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (GO_UNITS[unit] ?? 0), 0);
    return period > 0 ? [after + period, after + 2 * period] : [];
  }
  // A control plane's own time zone is UTC. Naming it would load the time zone tables for nothing.
  const place = zone === undefined || /^(?:Etc\/)?UTC$/.test(zone) ? { utcOffset: 0 } : { timezone: zone };
  // To Kubernetes a step from a number, as in 5/15, runs to the end of the range.
  const fields = pattern.replaceAll('?', '*');
  return new Cron(fields, { ...place, sloppyRanges: true }).nextRuns(2, new Date(after)).map((run) => run.getTime());
}

export interface MissedRuns {
  readonly first: number;
  /** From when the second counts as missed. */
  readonly twiceAt: number;
}

const known = new WeakMap<Controller, MissedRuns | undefined>();

function workOutMissedRuns(cronJob: Controller): MissedRuns | undefined {
  const { spec, status } = cronJob;
  // What fell due before it was resumed, or under an earlier schedule, was not missed.
  const after = latest(timeOf(status?.lastScheduleTime), lastEditOf(cronJob));
  if (spec?.suspend || spec?.schedule === undefined || after === undefined) return undefined;
  try {
    const [first, second] = nextTwo(spec.schedule.slice(0, 256), spec.timeZone, after);
    return first === undefined || second === undefined ? undefined : { first, twiceAt: second + STARTS_WITHIN };
  } catch {
    // A schedule that cannot be read promises no run.
    return undefined;
  }
}

/** The next two runs of a CronJob, which it misses if it stays as it is. */
export function missedRunsOf(cronJob: Controller): MissedRuns | undefined {
  if (!known.has(cronJob)) known.set(cronJob, workOutMissedRuns(cronJob));
  return known.get(cronJob);
}

/** Whether it starts no run, because one is still going. */
export const waitsForItsRun = (cronJob: Controller): boolean =>
  cronJob.spec?.concurrencyPolicy === 'Forbid' && activeRunsOf(cronJob).length > 0;

import { EXPLAINED_WAIT } from '../diagnosis/conclude.ts';
import { crashesWithin, RECURRENT } from '../diagnosis/recurring.ts';
import { isOptIn, type Trouble } from '../model/diagnosis.ts';
import { listed } from '../model/input/wording.ts';
import type { Policy, When } from '../model/policy.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import type { Dueness } from '../model/view.ts';
import { namesSymptom } from './opt-in.ts';
import type { Overrides } from './overrides.ts';
import { fitsAny } from './pattern.ts';

const DEFAULT_RESTARTS = 5;
const DEFAULT_FOR = 5 * MINUTE;

type Thresholds = Pick<When, 'restarts' | 'for'>;

function optInThresholds(when: When, { symptom }: Trouble, overrides: Overrides): Thresholds {
  const { restarts } = when;
  if (symptom === 'no-pods') return { restarts, for: overrides.for ?? when.for ?? EXPLAINED_WAIT };
  // A failure is final, and waiting could lose its log. Only a policy that names it may ask for a wait.
  if (symptom === 'job-failed') return { restarts, for: namesSymptom(when, symptom) ? when.for : undefined };
  // An annotation was written for a pod that is stuck. It must not shorten the time for which work may run.
  const duration = Math.max(when.for ?? 0, overrides.for ?? 0);
  if (symptom === 'overdue') return { restarts, for: duration };
  return { restarts: Math.max(restarts ?? RECURRENT.crashes, overrides.restarts ?? 0), for: duration };
}

function tooFewCrashes(
  { within = RECURRENT.within }: When,
  trouble: Trouble,
  wanted: number,
  now: number,
): string | undefined {
  const count = trouble.crashes ? crashesWithin(trouble.crashes, within, now).count : trouble.restarts;
  return count < Math.max(wanted, 1) ? `${count} of ${wanted} crashes in ${formatDuration(within)}` : undefined;
}

function tooFewRestarts({ symptom, restarts }: Trouble, wanted: number, setBy: string): string | undefined {
  // One crash after hours of good work is no loop, however many restarts the container has behind it.
  if (wanted > 0 && symptom !== 'crash-loop') return `the policy counts restarts, and ${symptom} is no crash loop`;
  return restarts < wanted ? `${restarts} of ${wanted} restarts${setBy}` : undefined;
}

function thresholds(when: When, trouble: Trouble, overrides: Overrides): Thresholds {
  if (isOptIn(trouble)) return optInThresholds(when, trouble, overrides);
  const { symptom } = trouble;
  // `podmedic/restarts` on a namespace must not leave a pod that cannot pull waiting for restarts that never come.
  const countsRestarts = symptom === 'crash-loop' || when.restarts !== undefined;
  const restarts = countsRestarts ? (overrides.restarts ?? when.restarts) : undefined;
  const duration = overrides.for ?? when.for;
  if (restarts !== undefined || duration !== undefined) return { restarts, for: duration };
  return symptom === 'crash-loop' ? { restarts: DEFAULT_RESTARTS } : { for: DEFAULT_FOR };
}

function filteredOut({ containers, exceptContainers = [], exitCodes }: When, trouble: Trouble): string | undefined {
  const { container, exitCode } = trouble;
  if (containers && (container === null || !fitsAny(containers, container))) {
    return `the policy acts only for container ${listed(containers)}, and the trouble is in ${container ?? 'the pod'}`;
  }
  if (container !== null && fitsAny(exceptContainers, container)) return `the policy leaves out container ${container}`;
  if (exitCodes && (exitCode === undefined || !exitCodes.includes(exitCode))) {
    const last = exitCode === undefined ? 'there is none' : `the last was ${exitCode}`;
    return `the policy acts only on exit code ${listed(exitCodes.map(String))}, and ${last}`;
  }
  return undefined;
}

export function dueness({ when }: Policy, trouble: Trouble, overrides: Overrides, now: number): Dueness {
  const filtered = filteredOut(when, trouble);
  if (filtered !== undefined) return { due: false, reason: filtered };

  const { restarts = 0, for: duration } = thresholds(when, trouble, overrides);
  const setBy = (key: 'restarts' | 'for'): string => (overrides[key] === undefined ? '' : ` (set by podmedic/${key})`);
  const tooFew =
    trouble.symptom === 'recurring-crash'
      ? tooFewCrashes(when, trouble, restarts, now)
      : tooFewRestarts(trouble, restarts, setBy('restarts'));
  if (tooFew !== undefined) return { due: false, reason: tooFew, atRestarts: restarts };
  if (duration !== undefined && now < trouble.since + duration) {
    const reason = `not yet in trouble for ${formatDuration(duration)}${setBy('for')}`;
    return { due: false, reason, at: trouble.since + duration };
  }
  return { due: true };
}

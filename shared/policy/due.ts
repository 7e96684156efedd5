import type { Trouble } from '../model/diagnosis.ts';
import { listed } from '../model/input/wording.ts';
import type { Policy, When } from '../model/policy.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import type { Overrides } from './overrides.ts';
import { fitsAny } from './pattern.ts';

export type Dueness =
  | { readonly due: true }
  /** `at` is given where time alone will make it due. */
  | { readonly due: false; readonly reason: string; readonly at?: number };

const DEFAULT_RESTARTS = 5;
const DEFAULT_FOR = 5 * MINUTE;

function thresholds(when: When, { symptom }: Trouble, overrides: Overrides): Pick<When, 'restarts' | 'for'> {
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
  // One crash after hours of good work is no loop, however many restarts the container has behind it.
  if (restarts > 0 && trouble.symptom !== 'crash-loop') {
    return { due: false, reason: `the policy counts restarts, and ${trouble.symptom} is no crash loop` };
  }
  if (trouble.restarts < restarts) {
    return { due: false, reason: `${trouble.restarts} of ${restarts} restarts${setBy('restarts')}` };
  }
  if (duration !== undefined && now < trouble.since + duration) {
    const reason = `not yet in trouble for ${formatDuration(duration)}${setBy('for')}`;
    return { due: false, reason, at: trouble.since + duration };
  }
  return { due: true };
}

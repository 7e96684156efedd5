import { actions } from '../actions/index.ts';
import { formatDuration } from '../model/time.ts';
import type { Guard } from './guard.ts';

export const cooldown: Guard = ({ action, incident, patient, now }) => {
  if (action.kind === 'contain') return undefined;
  const { cooldown: length } = patient.policy.limits;
  const failures = incident.attempts.flatMap(({ action: name, state, endedAt = '' }) =>
    state === 'failed' && !['contain', 'tell'].includes(actions[name].kind) && endedAt > (incident.retriedAt ?? '')
      ? [Date.parse(endedAt)]
      : [],
  );
  const until = Math.max(...failures) + length;
  return until > now
    ? { code: 'cooldown', reason: `waiting ${formatDuration(length)} after an attempt that did not help`, until }
    : undefined;
};

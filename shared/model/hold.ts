import * as z from 'zod';

/** Why podmedic did not act. The codes are stable; docs/guards.md explains each. */
// prettier-ignore
export const HOLD_CODES = [
  'paused', 'opted-out', 'system-namespace', 'bare-pod', 'job-pod', 'ready-pod', 'stateful', 'job-making-progress',
  'gitops', 'no-healthy-revision', 'cooldown', 'budget', 'storm',
  'no-policy', 'not-due', 'verifying', 'outage-wait', 'outside-window', 'invalid-annotation', 'cannot-read',
  'action-not-enabled', 'not-applicable', 'work-succeeded', 'revision-was-healthy', 'rollout-paused',
  'rollout-under-way', 'already-rolled-back', 'undone', 'evidence-failed', 'disruption-budget', 'refused',
  'still-working', 'being-debugged', 'waits-on-purpose', 'later-run-succeeded', 'one-at-a-time', 'peer-down',
  'irreversible',
  'not-cleared', 'at-maximum', 'vertical-autoscaler', 'no-room', 'reverted', 'run-active', 'node-limit', 'last-node',
  'awaiting-quarantine', 'awaiting-approval', 'rejected',
] as const;
export type HoldCode = (typeof HOLD_CODES)[number];

export interface Hold {
  readonly code: HoldCode;
  readonly reason: string;
  /** When it ends by itself, if that is known. */
  readonly until?: number;
}

/** Stored codes are plain strings, so that a record with a newer code still opens. */
export const storedHoldSchema = z.object({ code: z.string(), reason: z.string() });

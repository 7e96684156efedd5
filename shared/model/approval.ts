import * as z from 'zod';
import { HOUR } from './time.ts';

const timestamp = z.iso.datetime();

/** A person's yes counts for this long. */
export const APPROVAL_LASTS = HOUR;

export const DECISIONS = ['approved', 'rejected'] as const;

/** The step that an incident last asked a person about. */
export const approvalSchema = z.object({
  /** New for each request, so that an answer to one is never taken for another's. */
  id: z.string(),
  /** Stands for the action, the revision and the change. */
  key: z.string(),
  description: z.string(),
  /** How many pods it is for. Any other action has one target. */
  targets: z.number(),
  askedAt: timestamp,
  answer: z.object({ decision: z.enum(DECISIONS), by: z.string(), at: timestamp }).optional(),
});
export type Approval = z.infer<typeof approvalSchema>;

interface Asking {
  readonly status: string;
  readonly approval?: Readonly<Approval>;
}

export const awaitedApproval = ({ status, approval }: Asking): Readonly<Approval> | undefined =>
  status === 'open' && !approval?.answer ? approval : undefined;

/** Why an answer cannot be taken. With `request`, it is meant for that one alone. */
export function whyNotAnswerable(incident: Asking, request: string | undefined): string | undefined {
  const { status, approval } = incident;
  if (status === 'resolved') return 'it is resolved, so there is nothing left to answer';
  if (approval && request !== undefined && approval.id !== request) {
    return `what it would do has changed since, and it now asks to ${approval.description}`;
  }
  if (approval?.answer) return `${approval.answer.by} has already ${approval.answer.decision} that`;
  return awaitedApproval(incident) ? undefined : 'no step of it awaits approval';
}

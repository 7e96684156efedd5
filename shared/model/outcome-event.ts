// What podmedic tells other programs on its event bus. schemas/outcome-event.schema.json is made from this.
import * as z from 'zod';
import { type Notice, noticeSchema } from './notice.ts';

export const OUTCOME_SOURCE = 'podmedic';

export const OUTCOME_DETAIL_TYPES = {
  opened: 'Incident Opened',
  reopened: 'Incident Reopened',
  'would-act': 'Action Proposed',
  acted: 'Action Taken',
  held: 'Action Held',
  'gave-up': 'Incident Given Up',
  resolved: 'Incident Resolved',
  reminder: 'Incident Still Open',
  'approval-needed': 'Approval Needed',
  'fix-reminder': 'Fix Not In Source',
  'policies-rejected': 'Policies Rejected',
} as const satisfies Record<Notice['type'], string>;

/** An outcome as EventBridge delivers it. The detail is the notice, and `detail.id` is the key to drop repeats by. */
export const outcomeEventSchema = z.object({
  source: z.literal(OUTCOME_SOURCE),
  'detail-type': z.enum(Object.values(OUTCOME_DETAIL_TYPES)),
  detail: noticeSchema,
});
export type OutcomeEvent = z.infer<typeof outcomeEventSchema>;

export const outcomeEventOf = (notice: Notice): OutcomeEvent => ({
  source: OUTCOME_SOURCE,
  'detail-type': OUTCOME_DETAIL_TYPES[notice.type],
  detail: notice,
});

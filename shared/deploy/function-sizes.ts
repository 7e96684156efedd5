// How large the remediate and sweep functions are, and how they are called.
import * as z from 'zod';

export const DEFAULT_SWEEP_SECONDS = 300;

/** Both handlers are `index.handler`. Loop detection stays on. */
export const REMEDIATE_FUNCTION = { memoryMb: 512, timeoutSeconds: 60 } as const;

/** It ends before the schedule calls it again, and needs no retry of a failed call. */
export const SWEEP_FUNCTION = { memoryMb: 512, timeoutSeconds: 55, scheduleMinutes: 1 } as const;

/** A standard queue, read with ReportBatchItemFailures and no batching window. */
export const WORK_QUEUE = { batchSize: 10, maxConcurrency: 50, visibilitySeconds: 360, maxReceiveCount: 8 } as const;

/** The schedule may send anything, its own event included. `{"sweep": "now"}` sweeps ahead of time. */
export const sweepInputSchema = z.object({ sweep: z.literal('now').optional() }).catch({});

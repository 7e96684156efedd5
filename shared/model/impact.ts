import * as z from 'zod';

/** Worst first. */
export const IMPACTS = ['down', 'degraded', 'batch', 'none'] as const;
export type Impact = (typeof IMPACTS)[number];

/** How much of a workload still works. All is null where its owner could not be read, and the counts for batch work. */
export const healthSchema = z.object({
  impact: z.enum(IMPACTS).nullable().default(null),
  ready: z.number().nullable().default(null),
  wanted: z.number().nullable().default(null),
});
export type Health = z.infer<typeof healthSchema>;

export const UNKNOWN_HEALTH: Health = { impact: null, ready: null, wanted: null };

/** For sorting. A workload whose impact is unknown may be down, so it goes before those that are known not to be. */
export const severityOf = ({ impact }: Pick<Health, 'impact'>): number =>
  impact === null ? 1.5 : IMPACTS.indexOf(impact);

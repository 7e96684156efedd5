import * as z from 'zod';

/** Without `cluster` or `namespace` it covers them all; without `until` it lasts until `podmedic resume`. */
export const pauseSchema = z.object({
  cluster: z.string().optional(),
  namespace: z.string().optional(),
  /** `Kind/name`, in that namespace. */
  workload: z.string().optional(),
  at: z.iso.datetime(),
  until: z.iso.datetime().optional(),
  by: z.string().optional(),
  reason: z.string().optional(),
});
export type Pause = z.infer<typeof pauseSchema>;

/** All pauses are one record, so that a claim can depend on none having been added since it looked. */
export const pausesSchema = z.object({ version: z.literal(1), pauses: z.array(pauseSchema) });
export const PAUSES_ID = 'all';

export function pauseCovering(
  pauses: readonly Pause[],
  where: { cluster: string; namespace: string; workload: string; parts?: readonly string[] },
  now: number,
): Pause | undefined {
  // A workload can also be named by one of its pods or their owners.
  const names = [where.workload, ...(where.parts ?? [])].map((name) => name.toLowerCase());
  return pauses.find(
    ({ cluster = where.cluster, namespace = where.namespace, workload = where.workload, until }) =>
      cluster === where.cluster &&
      namespace === where.namespace &&
      names.includes(workload.toLowerCase()) &&
      (until === undefined || Date.parse(until) > now),
  );
}

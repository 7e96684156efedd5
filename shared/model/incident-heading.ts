// The few fields by which incidents are ordered and filtered, so that a store can choose a page without reading them all.
import type * as z from 'zod';
import { incidentRecordSchema } from './incident.ts';

const headingSchema = incidentRecordSchema.pick({
  version: true,
  cluster: true,
  namespace: true,
  workload: true,
  cause: true,
  policy: true,
  status: true,
  openedAt: true,
  resolvedAt: true,
});

/** All that a filter asks about. Any of it may change. */
export type IncidentHeading = Readonly<Omit<z.infer<typeof headingSchema>, 'version' | 'openedAt'>>;

export type HeadingTest = (heading: IncidentHeading) => boolean;

export interface Listing {
  /** It never changes. */
  readonly openedAt: number;
  readonly heading: IncidentHeading;
}

/** Undefined for a record that is damaged, or in a newer format. */
export function listingOf(data: unknown): Listing | undefined {
  const heading = headingSchema.safeParse(data).data;
  return heading && { openedAt: Date.parse(heading.openedAt), heading };
}

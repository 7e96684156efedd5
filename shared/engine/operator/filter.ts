import type { IncidentHeading } from '../../model/incident-heading.ts';
import { fitsAny } from '../../policy/pattern.ts';
import type { Unhandled } from './history.ts';

/** Fields are ANDed and list items ORed, as in a policy, and each item may hold `*`. */
export interface IncidentFilter {
  readonly cluster?: readonly string[];
  readonly namespace?: readonly string[];
  /** `Kind/name` or `name`, in any case. */
  readonly workload?: readonly string[];
  readonly cause?: readonly string[];
  readonly policy?: readonly string[];
  readonly status?: readonly string[];
  /** Leaves out what was resolved before this instant. */
  readonly since?: number;
}

const fits = (patterns: readonly string[] | undefined, text: string): boolean => !patterns || fitsAny(patterns, text);

function fitsPlaceAndCause(filter: IncidentFilter, item: IncidentHeading | Unhandled): boolean {
  const workloads = filter.workload?.map((typed) => (typed.includes('/') ? typed : `*/${typed}`).toLowerCase());
  return (
    fits(filter.cluster, item.cluster) &&
    fits(filter.namespace, item.namespace) &&
    fits(workloads, item.workload.toLowerCase()) &&
    fits(filter.cause, item.cause)
  );
}

export const fitsIncident = (filter: IncidentFilter, incident: IncidentHeading): boolean =>
  fitsPlaceAndCause(filter, incident) &&
  fits(filter.policy, incident.policy) &&
  fits(filter.status, incident.status) &&
  (filter.since === undefined || incident.resolvedAt === undefined || Date.parse(incident.resolvedAt) >= filter.since);

/** It has neither a status nor a policy, so a filter on those leaves it out. */
export const fitsUnhandled = (filter: IncidentFilter, unhandled: Unhandled): boolean =>
  !filter.status && !filter.policy && fitsPlaceAndCause(filter, unhandled);

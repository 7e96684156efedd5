import { THE_DEFAULTS } from '../model/destination.ts';
import type { IncidentNotice, Notice } from '../model/notice.ts';
import type { Destination } from '../model/ports/destination.ts';

/**
 * A notice only picks among the configured destinations, by name. If it names none that exists, the defaults get it:
 * a typo must not silence an incident.
 */
export function route(notice: Notice, destinations: readonly Destination[]): { to: Destination[]; unknown: string[] } {
  const asked = 'destinations' in notice ? notice.destinations.map((name) => name.trim().toLowerCase()) : [];
  const picked = destinations.filter(({ name, takes }) => takes !== 'all' && asked.includes(name));
  const wantsDefaults = picked.length === 0 || asked.includes(THE_DEFAULTS);
  const isFor = (destination: Destination): boolean =>
    destination.takes === 'all' || picked.includes(destination) || (wantsDefaults && destination.takes === 'default');
  return {
    to: destinations.filter((destination) => isFor(destination) && hasHadItsImpact(notice, destination)),
    unknown: asked.filter((name) => name !== THE_DEFAULTS && !picked.some((destination) => destination.name === name)),
  };
}

const impactsOf = ({ impacts, incident }: IncidentNotice): readonly (string | null)[] => impacts ?? [incident.impact];

const hasHadItsImpact = (notice: Notice, { impact }: Destination): boolean =>
  !impact || ('incident' in notice && impact.some((wanted) => impactsOf(notice).includes(wanted)));

/** The first that a destination with `impact` hears of an incident is never quiet. */
export const isFirstNewsFor = (notice: IncidentNotice, { impact = [] }: Destination): boolean =>
  impact.filter((wanted) => impactsOf(notice).includes(wanted)).join() === notice.newImpact;

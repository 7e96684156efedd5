import type { Notice } from '../model/notice.ts';
import type { Destination } from '../model/ports/destination.ts';

/**
 * A notice only picks among the configured destinations, by name. If it names none that exists, the defaults get it:
 * a typo must not silence an incident.
 */
export function route(notice: Notice, destinations: readonly Destination[]): { to: Destination[]; unknown: string[] } {
  const asked = 'destinations' in notice ? notice.destinations.map((name) => name.trim().toLowerCase()) : [];
  const picked = destinations.filter(({ name, takes }) => takes !== 'all' && asked.includes(name));
  return {
    to: [
      ...destinations.filter(({ takes }) => takes === 'all'),
      ...(picked.length > 0 ? picked : destinations.filter(({ takes }) => takes === 'default')),
    ],
    unknown: asked.filter((name) => !picked.some((destination) => destination.name === name)),
  };
}

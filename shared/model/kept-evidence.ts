// Which of an incident's evidence is kept: the first, the latest, and what its attempts still depend on.
import { type Incident, type IncidentRecord, isInForce, isPending } from './incident.ts';
import { DAY, instantOf } from './time.ts';

const MOST_EVIDENCE_KEPT = 30;
/** Well past the time in which it could reopen, on any clock. */
const OVER_AFTER = DAY;

/** A sequel has no evidence of its own, and names that of the change that it follows. */
const keysInUse = ({ attempts }: IncidentRecord): string[] =>
  attempts.filter((attempt) => isPending(attempt) || isInForce(attempt)).flatMap(({ evidence }) => evidence ?? []);

/** The keys that must go to leave room for `added` more. */
export function surplusEvidence(incident: Incident, added: number): string[] {
  const latest = Math.max(1, MOST_EVIDENCE_KEPT - 1 - added);
  const inUse = new Set(keysInUse(incident));
  const between = incident.evidence.slice(1, -latest);
  return between.map(({ key }) => key).filter((key) => !inUse.has(key));
}

/** The keys that outlive the retention, since the incident is not over. */
export function lastingEvidence(incident: IncidentRecord, now: number): string[] {
  const isOver = now - (instantOf(incident.resolvedAt) ?? now) > OVER_AFTER;
  const first = incident.evidence.slice(0, 1).map(({ key }) => key);
  return isOver ? [] : [...first, ...keysInUse(incident)];
}

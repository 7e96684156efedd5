import type { Symptom } from '../../shared/model/diagnosis.ts';
import { formatDuration } from '../../shared/model/time.ts';
import { counted } from '../output/print.ts';
import type { Finding } from './finding.ts';

/** What should be running and is not goes before what is only left over. */
const URGENCY: readonly Symptom[] = [
  'crash-loop',
  'image-pull',
  'not-starting',
  'job-stalled',
  'terminating',
  'failed',
];
const NAMES_SHOWN = 3;

/** The findings of one workload, container and cause. The first, which has been stuck longest, speaks for all. */
export type AlikeFindings = readonly [Finding, ...Finding[]];

const compare = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** Worst first: by symptom, then by the number of pods, then by age. */
export function groupsOf(findings: readonly Finding[]): AlikeFindings[] {
  const groups = new Map<string, [Finding, ...Finding[]]>();
  const oldestFirst = findings.toSorted(
    (a, b) => compare(a.since, b.since) || compare(a.namespace, b.namespace) || compare(a.name, b.name),
  );
  for (const finding of oldestFirst) {
    const key = JSON.stringify([finding.namespace, finding.workload, finding.container, finding.cause]);
    const group = groups.get(key);
    if (group) group.push(finding);
    else groups.set(key, [finding]);
  }
  return [...groups.values()].sort(
    (a, b) => URGENCY.indexOf(a[0].symptom) - URGENCY.indexOf(b[0].symptom) || b.length - a.length,
  );
}

/** Such as `5 pods, crash-loop for 12m`. */
export function extentOf(group: AlikeFindings, now: number): string {
  const [{ kind, symptom, since }] = group;
  return `${counted(group.length, kind === 'Pod' ? 'pod' : kind)}, ${symptom} for ${formatDuration(now - Date.parse(since))}`;
}

export function namesOf(group: AlikeFindings): string {
  const more = group.length - NAMES_SHOWN;
  return (
    group
      .slice(0, NAMES_SHOWN)
      .map(({ name }) => name)
      .join(', ') + (more > 0 ? ` and ${more} more` : '')
  );
}

export const NEW_POD: Readonly<Record<Finding['newPodHelps'], string>> = {
  yes: 'A new pod should help.',
  maybe: 'A new pod may help.',
  no: 'A new pod will not help.',
};

import { nameOfCulprit, rootOf } from '../../shared/model/culprit.ts';
import type { Symptom } from '../../shared/model/diagnosis.ts';
import { groupBy } from '../../shared/model/group-by.ts';
import { severityOf } from '../../shared/model/impact.ts';
import { counted } from '../../shared/model/input/wording.ts';
import { fullCause } from '../../shared/model/subcause.ts';
import { formatDuration } from '../../shared/model/time.ts';
import { describeImpact } from '../../shared/notices/workload-words.ts';
import type { Finding } from './finding.ts';
import { type RootWorkloads, workloadKeyOf } from './roots.ts';

/** What should be running and is not goes before what is only left over. */
const URGENCY: readonly Symptom[] = [
  'crash-loop',
  'image-pull',
  'no-pods',
  'not-starting',
  'job-stalled',
  'job-failed',
  'overdue',
  'recurring-crash',
  'terminating',
  'failed',
];
const NAMES_SHOWN = 3;

/** The findings of one workload, container and cause. The first, which has been stuck longest, speaks for all. */
export type AlikeFindings = readonly [Finding, ...Finding[]];

const compare = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

const mayOnlyBeStarting = ({ stuck, cause, subcause }: Finding): boolean =>
  !stuck && (cause === 'unknown' || (cause === 'probe-failed' && subcause === null));

/** A pod that is only left over, or only just starting, says nothing of why its workload is down. */
const severityIn = ([first]: AlikeFindings): number =>
  first.symptom === 'failed' ? 20 : mayOnlyBeStarting(first) ? 10 : severityOf(first);

/** What another workload's trouble can bring about comes after what it cannot. */
const isKnockOn = ([{ cause, subcause }]: AlikeFindings): number =>
  Number(
    subcause === 'no-endpoints' ||
      subcause === 'unhealthy' ||
      (cause === 'dependency-unreachable' && subcause === null),
  );

/** Worst first: by impact, then by symptom, then by the number of pods, then by age. */
function groupsOf(findings: readonly Finding[]): AlikeFindings[] {
  const oldestFirst = findings.toSorted(
    (a, b) => compare(a.since, b.since) || compare(a.namespace, b.namespace) || compare(a.name, b.name),
  );
  const groups = groupBy(oldestFirst, (finding) =>
    JSON.stringify([finding.namespace, finding.workload, finding.container, fullCause(finding)]),
  );
  return groups.sort(
    (a, b) =>
      severityIn(a) - severityIn(b) ||
      isKnockOn(a) - isKnockOn(b) ||
      URGENCY.indexOf(a[0].symptom) - URGENCY.indexOf(b[0].symptom) ||
      b.length - a.length,
  );
}

/** Findings that stand alone, or those of the workloads that share a root. */
export interface Chapter {
  /** As in "Service/db in shop". */
  readonly root?: string;
  /** Those of the root's own workload first. */
  readonly groups: readonly AlikeFindings[];
  readonly victims: readonly AlikeFindings[];
}

/** A root takes the place of its worst victim. */
export function chaptersOf(findings: readonly Finding[], rootWorkloads: RootWorkloads): Chapter[] {
  const standsBehind = ([first]: AlikeFindings): string | undefined => rootWorkloads.get(workloadKeyOf(first));
  return groupBy(groupsOf(findings), (group) => standsBehind(group) ?? rootOf(group[0]) ?? group).map((linked) => {
    const victims = linked.filter((group) => standsBehind(group) === undefined);
    const culprit = victims[0]?.[0].culprit;
    const isShared = new Set(linked.map(([first]) => workloadKeyOf(first))).size > 1;
    if (!culprit || !isShared) return { groups: linked, victims: [] };
    return {
      root: nameOfCulprit(culprit),
      groups: [...linked.filter((group) => !victims.includes(group)), ...victims],
      victims,
    };
  });
}

/** As in "3 workloads are stuck because of it, 2 of them down". */
export function describeVictims({ victims }: Chapter): string {
  const workloads = [...new Map(victims.map(([first]) => [workloadKeyOf(first), first])).values()];
  const down = workloads.filter(({ impact }) => impact === 'down').length;
  return `${counted(workloads.length, 'workload')} ${workloads.length > 1 ? 'are' : 'is'} stuck on it${down > 0 ? `, ${down} down` : ''}`;
}

/** Such as `down, 0 of 5 Ready; 5 pods, crash-loop for 12m`. */
export function extentOf(group: AlikeFindings, now: number): string {
  const [{ kind, symptom, since }] = group;
  const impact = describeImpact(group[0]);
  const many = kind === 'Pod' || kind === 'Job' ? `${counted(group.length, kind === 'Pod' ? 'pod' : kind)}, ` : '';
  return `${impact === undefined ? '' : `${impact}; `}${many}${symptom} for ${formatDuration(now - Date.parse(since))}`;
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

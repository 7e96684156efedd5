// How incidents ended: what enforcing would have bought in a dry run, and what it did buy.
import { actionsThat, touchesCluster } from '../../model/action-traits.ts';
import { groupBy } from '../../model/group-by.ts';
import type { IncidentRecord } from '../../model/incident.ts';
import { PASSING_HOLDS } from '../incident/record-decisions.ts';
import { secondsStuck, type Spread, spreadOf } from './durations.ts';

const OFFENDERS_LISTED = 10;

/** Records from before `gaveUpAt` say it only in their timeline. */
export const wasGivenUp = ({ status, gaveUpAt, timeline }: IncidentRecord): boolean =>
  status === 'gave-up' || gaveUpAt !== undefined || timeline.some(({ type }) => type === 'gave-up');

type Tally = Readonly<Record<string, number>>;

export interface DryRunFigures {
  readonly policy: string;
  readonly incidents: number;
  /** Of incidents, by the action that it would have taken, and by the guard that held it back. */
  readonly wouldHave: Tally;
  readonly held: Tally;
  /** The seconds for which those were stuck that it would have acted on, by how they ended with no action. */
  readonly recoveredUnaided: Spread | null;
  /** By a new revision, a delete, or being stopped. */
  readonly endedByOthers: Spread | null;
  readonly stillStuck: Spread | null;
}

type Fate = 'cured' | 'contained' | 'gaveUp' | 'endedByOthers' | 'recoveredUnaided' | 'open';

/** Each incident counts once. */
export type EnforcedFigures = { readonly policy: string; readonly incidents: number; readonly held: Tally } & Readonly<
  Record<Fate, number>
>;

export interface Offender {
  readonly cluster: string;
  readonly namespace: string;
  readonly workload: string;
  /** Its incidents, and their relapses. */
  readonly times: number;
  readonly secondsStuck: number;
  readonly causes: readonly string[];
}

export interface Outcomes {
  readonly dryRun: readonly DryRunFigures[];
  readonly enforced: readonly EnforcedFigures[];
  readonly repeatOffenders: readonly Offender[];
}

const tally = (words: readonly string[]): Tally =>
  Object.fromEntries(groupBy(words, (word) => word).map((same) => [same[0], same.length]));

/** A policy's name may hold a colon, and an action's does not. */
const wouldHaveIn = ({ told }: IncidentRecord): string[] =>
  [
    ...new Set(told.once.filter((key) => key.startsWith('would:')).map((key) => key.slice(key.lastIndexOf(':') + 1))),
  ].filter((action) => touchesCluster({ action }));

const holdsIn = ({ timeline }: IncidentRecord): string[] => [
  ...new Set(
    timeline.flatMap(({ type, code }) =>
      type === 'held' && code !== undefined && !PASSING_HOLDS.includes(code) ? code : [],
    ),
  ),
];

function dryRunFigures(incidents: readonly [IncidentRecord, ...IncidentRecord[]], now: number): DryRunFigures {
  const treatable = incidents.filter((incident) => wouldHaveIn(incident).length > 0);
  const stuck = (fits: (resolution: string | undefined) => boolean): Spread | null =>
    spreadOf(treatable.filter(({ resolution }) => fits(resolution)).map((incident) => secondsStuck(incident, now)));
  return {
    policy: incidents[0].policy,
    incidents: incidents.length,
    wouldHave: tally(incidents.flatMap(wouldHaveIn)),
    held: tally(incidents.flatMap(holdsIn)),
    recoveredUnaided: stuck((resolution) => resolution === 'recovered'),
    endedByOthers: stuck((resolution) => resolution !== undefined && resolution !== 'recovered'),
    stillStuck: stuck((resolution) => resolution === undefined),
  };
}

/** These end the trouble by stopping the work, or by keeping it away. */
const CONTAINING: readonly string[] = actionsThat(
  ({ kind, reach }) => kind === 'contain' || ['every-pod', 'schedule', 'node'].includes(reach),
);

function fateOf(incident: IncidentRecord): Fate {
  const { resolution, status, attempts } = incident;
  const last = attempts.findLast((attempt) => touchesCluster(attempt) && !attempt.sequelTo);
  const hasHelped = last?.state === 'helped';
  if (hasHelped && CONTAINING.includes(last.action) && status !== 'gave-up') return 'contained';
  if (hasHelped && resolution === 'recovered') return 'cured';
  if (wasGivenUp(incident)) return 'gaveUp';
  if (resolution === undefined) return 'open';
  if (resolution === 'recovered') return 'recoveredUnaided';
  return hasHelped ? 'contained' : 'endedByOthers';
}

function enforcedFigures(incidents: readonly [IncidentRecord, ...IncidentRecord[]]): EnforcedFigures {
  const none = { cured: 0, contained: 0, gaveUp: 0, endedByOthers: 0, recoveredUnaided: 0, open: 0 };
  return {
    policy: incidents[0].policy,
    incidents: incidents.length,
    ...none,
    ...tally(incidents.map(fateOf)),
    held: tally(incidents.flatMap(holdsIn)),
  };
}

function repeatOffenders(incidents: readonly IncidentRecord[], now: number): Offender[] {
  const offenders = groupBy(incidents, ({ cluster, namespace, workload }) => [cluster, namespace, workload].join()).map(
    (own) => {
      const [{ cluster, namespace, workload }] = own;
      const times = own.reduce((sum, { reopenings }) => sum + 1 + reopenings, 0);
      const seconds = own.reduce((sum, incident) => sum + secondsStuck(incident, now), 0);
      return {
        cluster,
        namespace,
        workload,
        times,
        secondsStuck: Math.round(seconds),
        causes: [...new Set(own.map(({ cause }) => cause))],
      };
    },
  );
  return offenders
    .filter(({ times }) => times > 1)
    .sort((a, b) => b.times - a.times || b.secondsStuck - a.secondsStuck)
    .slice(0, OFFENDERS_LISTED);
}

export function outcomesOf(incidents: readonly IncidentRecord[], now: number): Outcomes {
  const wasEnforced = ({ mode, attempts }: IncidentRecord): boolean => mode === 'enforce' || attempts.length > 0;
  const byPolicy = (among: readonly IncidentRecord[]): [IncidentRecord, ...IncidentRecord[]][] =>
    groupBy(among, ({ policy }) => policy).sort(([a], [b]) => a.policy.localeCompare(b.policy));
  return {
    dryRun: byPolicy(incidents.filter((incident) => !wasEnforced(incident))).map((own) => dryRunFigures(own, now)),
    enforced: byPolicy(incidents.filter(wasEnforced)).map(enforcedFigures),
    repeatOffenders: repeatOffenders(incidents, now),
  };
}

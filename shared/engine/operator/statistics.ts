// What the policies have achieved, worked out from the recorded incidents.
import { ACTIONS, touchesCluster } from '../../model/action-traits.ts';
import type { AttemptRecord, IncidentRecord } from '../../model/incident.ts';
import { countsAsRecovery } from '../../model/metrics.ts';
import { secondsStuck, type Spread, spreadOf } from './durations.ts';
import { wasGivenUp } from './outcomes.ts';

export interface ActionFigures {
  readonly taken: number;
  readonly helped: number;
  readonly failed: number;
  /** Of those that were judged, from 0 to 1. One that is still being checked, or was overtaken, is left out. */
  readonly helpRate: number | null;
}

export interface Figures {
  readonly incidents: {
    readonly total: number;
    readonly open: number;
    readonly resolved: number;
    /** Also those that have been resolved or retried since. */
    readonly gaveUp: number;
  };
  readonly actions: ActionFigures & { readonly byAction: Readonly<Record<string, ActionFigures>> };
  /** From the start of the trouble, for incidents whose pods ran again. One that was stopped or deleted did not. */
  readonly secondsToRecover: Spread | null;
  /** The requests of pods that were stopped for good, unless that was undone. */
  readonly freed: { readonly cpuMillis: number; readonly memoryBytes: number };
}

export interface Statistics {
  readonly rows: readonly (Figures & { readonly policy: string; readonly cause: string })[];
  readonly total: Figures;
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

function actionFigures(attempts: readonly AttemptRecord[]): ActionFigures {
  const helped = attempts.filter(({ state }) => state === 'helped').length;
  const failed = attempts.filter(({ state }) => state === 'failed').length;
  return { taken: attempts.length, helped, failed, helpRate: helped + failed > 0 ? helped / (helped + failed) : null };
}

function figures(incidents: readonly IncidentRecord[], attempts: readonly AttemptRecord[]): Figures {
  const count = (wanted: IncidentRecord['status']): number =>
    incidents.filter(({ status }) => status === wanted).length;
  const names = new Set([...ACTIONS, ...attempts.map(({ action }) => action)]);
  const byAction = [...names].map(
    (name) => [name, actionFigures(attempts.filter(({ action }) => action === name))] as const,
  );
  const gaveUp = incidents.filter(wasGivenUp).length;
  const freed = attempts.flatMap(({ freed, undoneAt }) => (freed && undoneAt === undefined ? [freed] : []));
  return {
    incidents: { total: incidents.length, open: count('open'), resolved: count('resolved'), gaveUp },
    actions: {
      ...actionFigures(attempts),
      byAction: Object.fromEntries(byAction.filter(([, { taken }]) => taken > 0)),
    },
    secondsToRecover: spreadOf(
      incidents.filter(({ resolution = '' }) => countsAsRecovery(resolution)).map((incident) => secondsStuck(incident)),
    ),
    freed: {
      cpuMillis: sum(freed.map(({ cpuMillis }) => cpuMillis)),
      memoryBytes: sum(freed.map(({ memoryBytes }) => memoryBytes)),
    },
  };
}

/** An incident counts under its last policy and cause, and an action under those that it was taken for. */
export function statisticsOf(incidents: readonly IncidentRecord[], since = -Infinity): Statistics {
  const attempts = incidents
    .flatMap((incident) => incident.attempts)
    .filter((attempt) => touchesCluster(attempt) && !attempt.sequelTo && Date.parse(attempt.startedAt) >= since);

  const groups = new Map<
    string,
    { policy: string; cause: string; incidents: IncidentRecord[]; attempts: AttemptRecord[] }
  >();
  const groupOf = ({
    policy,
    cause,
  }: IncidentRecord | AttemptRecord): { incidents: IncidentRecord[]; attempts: AttemptRecord[] } => {
    const key = JSON.stringify([policy, cause]);
    const group = groups.get(key) ?? { policy, cause, incidents: [], attempts: [] };
    groups.set(key, group);
    return group;
  };
  for (const incident of incidents) groupOf(incident).incidents.push(incident);
  for (const attempt of attempts) groupOf(attempt).attempts.push(attempt);

  const rows = [...groups.values()]
    .map((group) => ({ policy: group.policy, cause: group.cause, ...figures(group.incidents, group.attempts) }))
    .sort((a, b) => a.policy.localeCompare(b.policy) || a.cause.localeCompare(b.cause));
  return { rows, total: figures(incidents, attempts) };
}

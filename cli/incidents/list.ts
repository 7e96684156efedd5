import { counted } from '../../shared/model/input/wording.ts';
import { fullCause } from '../../shared/model/subcause.ts';
import { fitsIncident, fitsUnhandled } from '../../shared/engine/operator/filter.ts';
import { allUnhandled, incidentPage, type Unhandled } from '../../shared/engine/operator/history.ts';
import { pausesInForce } from '../../shared/engine/operator/pauses.ts';
import { touchesCluster } from '../../shared/model/action-traits.ts';
import type { IncidentRecord } from '../../shared/model/incident.ts';
import { openBackend } from '../backend.ts';
import type { FilterOptions, StateOptions } from '../options.ts';
import { note, print, printJson } from '../output/print.ts';
import { formatTable } from '../output/table.ts';
import { age } from '../output/time.ts';
import { describePause } from '../pause/describe.ts';
import { checkClusters, filterFrom, warnOfUnreadable } from './filter.ts';
import { limitFrom } from './limit.ts';
import { isQuiet, outcomeText, publicIncident, statusText } from './view.ts';

export interface IncidentListFlags extends StateOptions, FilterOptions {
  readonly output: 'text' | 'wide' | 'json';
  readonly limit?: string;
}

type Column<T> = readonly [heading: string, cell: (item: T) => string];

function progress(incident: IncidentRecord, now: number): string {
  const { status, held, wouldDo, attempts } = incident;
  const last = attempts.findLast(touchesCluster);
  const live = status === 'open';
  const parts = [
    last && `${last.action}: ${outcomeText(last)}`,
    live && wouldDo !== undefined && `would ${wouldDo}`,
    live && held && held.code !== last?.state && `held: ${held.code}`,
    status !== 'resolved' && isQuiet(incident, now) && 'acked',
  ];
  return parts.filter((part) => typeof part === 'string').join('; ') || '-';
}

function tableOf<T extends { cluster: string }>(items: readonly T[], wide: boolean, columns: Column<T>[]): string {
  const severalClusters = new Set(items.map(({ cluster }) => cluster)).size > 1;
  const shown = columns.filter(([heading]) => heading !== 'CLUSTER' || wide || severalClusters);
  return formatTable([shown.map(([heading]) => heading), ...items.map((item) => shown.map(([, cell]) => cell(item)))]);
}

const PLACE_AND_CAUSE: Column<IncidentRecord | Unhandled>[] = [
  ['CLUSTER', ({ cluster }) => cluster],
  ['NAMESPACE', ({ namespace }) => namespace],
  ['WORKLOAD', ({ workload }) => workload],
  ['CAUSE', fullCause],
];

const WIDE: Column<IncidentRecord>[] = [
  ['POLICY', ({ policy }) => policy],
  ['IMPACT', ({ impact }) => impact ?? '-'],
  ['PODS', ({ affected }) => String(affected)],
  ['SUMMARY', ({ summary }) => summary],
];

export const incidentTable = (incidents: readonly IncidentRecord[], wide: boolean, now: number): string =>
  tableOf(incidents, wide, [
    ['ID', ({ id }) => id],
    ...PLACE_AND_CAUSE,
    ['STATUS', statusText],
    ['AGE', ({ openedAt }) => age(openedAt, now)],
    ['ACTION', (incident) => progress(incident, now)],
    ...(wide ? WIDE : []),
  ]);

const unhandledTable = (unhandled: readonly Unhandled[]): string =>
  tableOf(unhandled, true, [...PLACE_AND_CAUSE, ['WHY NO INCIDENT', ({ code, reason }) => `${code}: ${reason}`]]);

export async function listIncidents(options: IncidentListFlags): Promise<void> {
  const now = Date.now();
  const filter = filterFrom(options, now);
  const limit = limitFrom(options);
  const backend = await openBackend(options);
  checkClusters(backend, filter);
  const [page, seen] = await Promise.all([
    incidentPage(backend.table, (heading) => fitsIncident(filter, heading), limit),
    allUnhandled(backend.table),
  ]);
  const { records: incidents, hasMore, passedOver } = page;
  const unhandled = seen.records.filter((entry) => fitsUnhandled(filter, entry));
  warnOfUnreadable([...page.unreadable, ...seen.unreadable]);

  if (options.output === 'json') {
    printJson({ incidents: incidents.map(publicIncident), unhandled, ...(options.limit !== undefined && { hasMore }) });
    return;
  }

  const wide = options.output === 'wide';
  if (incidents.length > 0) print(incidentTable(incidents, wide, now));
  else if (passedOver === 0) note(`There are no incidents in ${backend.place}.`);
  else note(`No incident fits the filters, of ${passedOver} in ${backend.place}.`);
  if (hasMore) note(`These are the newest ${limit}. For older ones, add a filter, a higher --limit, or --limit all.`);

  if (unhandled.length > 0 && wide) print(`\n${unhandledTable(unhandled)}`);
  else if (unhandled.length > 0) {
    note(`${counted(unhandled.length, 'workload is', 'workloads are')} in trouble with no incident; -o wide says why.`);
  }
  for (const pause of await pausesInForce(backend.table, now)) note(`Paused: ${describePause(pause, now)}.`);
}

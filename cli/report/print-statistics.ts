import { fitsIncident } from '../../shared/engine/operator/filter.ts';
import { incidentPage } from '../../shared/engine/operator/history.ts';
import { outcomesOf } from '../../shared/engine/operator/outcomes.ts';
import { type Figures, type Statistics, statisticsOf } from '../../shared/engine/operator/statistics.ts';
import { formatDuration, SECOND } from '../../shared/model/time.ts';
import { openBackend } from '../backend.ts';
import { checkClusters, filterFrom, warnOfUnreadable } from '../incidents/filter.ts';
import type { FilterOptions, StateOptions } from '../options.ts';
import { note, print, printJson } from '../output/print.ts';
import { formatTable } from '../output/table.ts';
import { outcomesText } from './outcomes-text.ts';

export type ReportOptions = StateOptions & FilterOptions & { readonly output: 'text' | 'json' };

const HEADINGS = [
  'POLICY',
  'CAUSE',
  'INCIDENTS',
  'GAVE UP',
  'ACTIONS',
  'HELPED',
  'MEDIAN RECOVERY',
  'CPU FREED',
  'MEMORY FREED',
];
const MEMORY_UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti'];

const rounded = (number: number): string => String(Math.round(number * 10) / 10);

const cpuText = (millis: number): string => (millis < 1000 ? `${Math.round(millis)}m` : rounded(millis / 1000));

function memoryText(bytes: number): string {
  const power = MEMORY_UNITS.findLastIndex((_, index) => bytes >= 1024 ** index);
  return `${rounded(bytes / 1024 ** power)}${MEMORY_UNITS[power] ?? ''}`;
}

const cells = ({ incidents, actions, secondsToRecover, freed }: Figures): string[] => [
  String(incidents.total),
  String(incidents.gaveUp),
  String(actions.taken),
  actions.helpRate === null
    ? '-'
    : `${actions.helped} of ${actions.helped + actions.failed} (${Math.round(actions.helpRate * 100)}%)`,
  secondsToRecover ? formatDuration(secondsToRecover.median * SECOND) : '-',
  freed.cpuMillis > 0 ? cpuText(freed.cpuMillis) : '-',
  freed.memoryBytes >= 1 ? memoryText(freed.memoryBytes) : '-',
];

export const reportTable = ({ rows, total }: Statistics): string =>
  formatTable([HEADINGS, ...rows.map((row) => [row.policy, row.cause, ...cells(row)]), ['TOTAL', '', ...cells(total)]]);

export async function report(options: ReportOptions): Promise<void> {
  const filter = filterFrom(options, Date.now());
  const backend = await openBackend(options);
  checkClusters(backend, filter);
  const { records, unreadable, passedOver } = await incidentPage(backend.table, (it) => fitsIncident(filter, it));
  warnOfUnreadable(unreadable);

  const [figures, outcomes] = [statisticsOf(records, filter.since), outcomesOf(records, Date.now())];
  if (options.output === 'json') printJson({ ...figures, ...outcomes });
  else if (figures.rows.length > 0) print([reportTable(figures), ...outcomesText(outcomes)].join('\n\n'));
  else
    note(`There are no ${records.length + passedOver > 0 ? 'such ' : ''}incidents to report on in ${backend.place}.`);
}

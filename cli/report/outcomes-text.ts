import type { Spread } from '../../shared/engine/operator/durations.ts';
import type { DryRunFigures, Outcomes } from '../../shared/engine/operator/outcomes.ts';
import { counted } from '../../shared/model/input/wording.ts';
import { formatDuration, SECOND } from '../../shared/model/time.ts';
import { printable } from '../../shared/redaction/printable.ts';
import { section } from '../output/section.ts';
import { formatTable } from '../output/table.ts';

const time = (seconds: number): string => formatDuration(seconds * SECOND);

const tallied = (tally: Readonly<Record<string, number>>): string =>
  Object.entries(tally)
    .map(([word, count]) => `${word} ×${count}`)
    .join(', ') || '-';

const stuck = (spread: Spread | null): string => (spread ? `${spread.count}, median ${time(spread.median)}` : '0');

/** What the figures say of enforcing, in a sentence. */
function reading({ policy, recoveredUnaided, endedByOthers, stillStuck }: DryRunFigures): string[] {
  const [unaided, others, still] = [recoveredUnaided?.count ?? 0, endedByOthers?.count ?? 0, stillStuck?.count ?? 0];
  const all = unaided + others + still;
  if (all === 0) return [];
  const longest = Math.max(endedByOthers?.longest ?? 0, stillStuck?.longest ?? 0);
  const needed =
    others + still > 0
      ? `${others + still} did not, and ${others + still > 1 ? 'were' : 'was'} stuck for up to ${time(longest)}`
      : 'enforcing could only have made that sooner';
  return [
    printable(
      `Enforced, ${policy} would have acted on ${counted(all, 'incident')}. ${unaided} recovered with no action; ${needed}.`,
    ),
  ];
}

const table = (headings: string[], rows: readonly string[][]): string =>
  rows.length > 0 ? formatTable([headings, ...rows]) : '';

export function outcomesText({ dryRun, enforced, repeatOffenders }: Outcomes): string[] {
  const tried = table(
    ['POLICY', 'INCIDENTS', 'WOULD HAVE', 'HELD BY', 'RECOVERED UNAIDED', 'ENDED BY OTHERS', 'STILL STUCK'],
    dryRun.map((row) => [
      row.policy,
      String(row.incidents),
      tallied(row.wouldHave),
      tallied(row.held),
      ...[row.recoveredUnaided, row.endedByOthers, row.stillStuck].map(stuck),
    ]),
  );
  const achieved = table(
    ['POLICY', 'INCIDENTS', 'CURED', 'CONTAINED', 'GAVE UP', 'RECOVERED UNAIDED', 'ENDED BY OTHERS', 'OPEN', 'HELD BY'],
    enforced.map((row) => [
      row.policy,
      ...[row.incidents, row.cured, row.contained, row.gaveUp, row.recoveredUnaided, row.endedByOthers, row.open].map(
        String,
      ),
      tallied(row.held),
    ]),
  );
  const worst = table(
    ['CLUSTER', 'NAMESPACE', 'WORKLOAD', 'TIMES', 'STUCK FOR', 'CAUSES'],
    repeatOffenders.map(({ cluster, namespace, workload, times, secondsStuck, causes }) => [
      cluster,
      namespace,
      workload,
      String(times),
      time(secondsStuck),
      causes.join(', '),
    ]),
  );
  return [
    ...section('In dry-run', [tried, ...dryRun.flatMap(reading)].join('\n')),
    ...section('Enforced', achieved),
    ...section('Repeat offenders', worst),
  ];
}

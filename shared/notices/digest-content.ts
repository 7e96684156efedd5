// The words for many notices at once. Each incident is counted once, as it now stands, and named while there is room.
import { awaitedApproval } from '../model/approval.ts';
import { nameOfCulprit, rootOf } from '../model/culprit.ts';
import { groupBy } from '../model/group-by.ts';
import { counted } from '../model/input/wording.ts';
import type { IncidentNotice } from '../model/notice.ts';
import { oneLine } from '../redaction/printable.ts';
import { type Content, part, type Part } from './content.ts';

type Summary = IncidentNotice['incident'];

const GROUPS_SHOWN = 10;
const ROOTS_SHOWN = 3;
/** Characters for the names of workloads: enough for 200 and more, and within what Slack and Amazon Q take. */
const ROOM_FOR_NAMES = 5000;
const LINE_WIDTH = 1000;

/** The most pressing first. */
const STANDINGS = ['gave-up', 'open', 'resolved'] as const;
const WORDS: Record<Summary['status'], string> = { 'gave-up': 'given up on', open: 'stuck', resolved: 'resolved' };

/** `notices` are oldest first. */
export function digestContent(notices: readonly IncidentNotice[]): Content {
  const latest = [...new Map(notices.map(({ incident }) => [incident.id, incident])).values()];
  const count = (status: Summary['status']): number => latest.filter((one) => one.status === status).length;
  const totals = STANDINGS.filter((status) => count(status) > 0).map((status) => `${count(status)} ${WORDS[status]}`);
  const clusters = [...new Set(latest.map(({ cluster }) => cluster))];
  const allWell = count('resolved') === latest.length;
  const storm = notices.some((notice) => notice.storm);

  const groups = groupBy(latest, ({ status, cluster, cause }) => `${status}/${cluster}/${cause}`).sort(
    ([a, ...as], [b, ...bs]) => STANDINGS.indexOf(a.status) - STANDINGS.indexOf(b.status) || bs.length - as.length,
  );
  const shown = groups.slice(0, GROUPS_SHOWN);
  const rest = groups.slice(GROUPS_SHOWN).flat();
  const rooms = shareOut(
    ROOM_FOR_NAMES,
    [...shown, rest].map((group) => nameLines(group, Infinity).join('').length),
  );

  return {
    tone: allWell
      ? latest.some(({ resolution }) => resolution === 'contained')
        ? 'caution'
        : 'good'
      : storm || count('gave-up') > 0
        ? 'alarm'
        : 'trouble',
    headline: storm && !allWell ? 'Storm' : 'Digest',
    subject: `${counted(latest.length, 'workload')} on ${clusters.length === 1 ? clusters.join('') : counted(clusters.length, 'cluster')} (${totals.join(', ')})`,
    parts: [
      ...part('prose', ...rootLines(latest.filter(({ status }) => status !== 'resolved'))),
      ...part('prose', storm && !allWell && 'Many workloads failed together, so look for something that they share.'),
      ...shown.flatMap((group, index) => describe(group, notices, rooms[index] ?? 0, clusters.length > 1)),
      ...(rest.length > 0
        ? part('prose', `${rest.length} with other causes`, ...nameLines(rest, rooms.at(-1) ?? 0))
        : []),
    ],
    footer: `${counted(notices.length, 'notice')} in one message · podmedic incidents list`,
  };
}

/** The culprits that several workloads share, the one with the most victims first. */
function rootLines(unresolved: readonly Summary[]): string[] {
  const shared = groupBy(unresolved, rootOf).filter((linked) => linked.length > 1 && rootOf(linked[0]) !== undefined);
  return shared
    .sort((a, b) => b.length - a.length)
    .slice(0, ROOTS_SHOWN)
    .flatMap((linked) => {
      const [{ culprit, cluster }] = linked;
      if (!culprit) return [];
      const down = linked.filter(({ impact }) => impact === 'down').length;
      // A Service is mostly named after the workload behind it.
      const behind = unresolved.find(
        (one) =>
          culprit.kind === 'Service' &&
          [one.cluster, one.namespace, one.workload.split('/')[1]].join() ===
            [cluster, culprit.namespace, culprit.name].join(),
      );
      const victims = `${counted(linked.length, 'workload')} share it${down > 0 ? `, ${down} down` : ''}`;
      const own = behind ? ` Start with ${behind.workload} (${behind.cause}).` : '';
      return oneLine(`Root: ${nameOfCulprit(culprit)}. ${victims}.${own}`, 400);
    });
}

type AlikeIncidents = [Summary, ...Summary[]];

function describe(group: AlikeIncidents, all: readonly IncidentNotice[], room: number, nameCluster: boolean): Part[] {
  const [{ status, cause, cluster, workload, summary, advice }] = group;
  const ids = new Set(group.map(({ id }) => id));
  const actions = all.filter(({ incident }) => ids.has(incident.id)).flatMap((notice) => notice.actions);
  const unresolved = status === 'resolved' ? [] : group;
  const dryRuns = unresolved.filter(({ wouldDo }) => wouldDo !== undefined);
  const asking = unresolved.filter(awaitedApproval).map(({ id }) => id);
  const holds = unresolved.flatMap(({ held }) => held?.code ?? []);
  const down = unresolved.filter(({ impact }) => impact === 'down').length;
  const resolutions = group.flatMap(({ resolution }) => resolution ?? []);
  return part(
    'prose',
    `${group.length} ${WORDS[status]}: ${cause}${nameCluster ? ` on ${cluster}` : ''}${resolutions.length > 0 ? ` (${tally(resolutions)})` : ''}${down > 0 ? ` (${down} down)` : ''}`,
    status !== 'resolved' && oneLine(`${group.length > 1 ? `For example ${workload}: ` : ''}${summary}`, 200),
    actions.length > 0 && `Done: ${tally(actions.map(({ action }) => action))}.`,
    dryRuns.length > 0 && oneLine(`Dry-run: would act on ${dryRuns.length}, as in: ${dryRuns[0]?.wouldDo ?? ''}.`, 150),
    holds.length > 0 && `Not acting: ${tally(holds)}.`,
    asking.length > 0 &&
      oneLine(`Awaiting approval, each to be read with "podmedic incidents show": ${asking.join(', ')}`, 300),
    status !== 'resolved' && advice !== '' && oneLine(`Next: ${advice}`, 200),
    ...nameLines(group, room),
  );
}

/** As in "• Deployment in shop: cart, web". Those for which there is no room are counted. */
function nameLines(incidents: readonly Summary[], room: number): string[] {
  const kindOf = ({ workload }: Summary): string => workload.slice(0, Math.max(0, workload.indexOf('/')));
  const lines: string[] = [];
  let left = room;
  let named = 0;
  for (const group of groupBy(incidents, (one) => `${one.namespace}/${kindOf(one)}`)) {
    let line = '';
    for (const one of group.toSorted((a, b) => a.workload.localeCompare(b.workload, 'en', { numeric: true }))) {
      const name = one.workload.slice(one.workload.indexOf('/') + 1);
      if (line.length > LINE_WIDTH) {
        lines.push(line);
        line = '';
      }
      const addition = line === '' ? `• ${kindOf(one)} in ${one.namespace}: ${name}` : `, ${name}`;
      if (addition.length > left) break;
      line += addition;
      left -= addition.length;
      named++;
    }
    if (line !== '') lines.push(line);
  }
  return named < incidents.length ? [...lines, `• and ${incidents.length - named} more`] : lines;
}

/** The small claims are met in full, and the large ones share what is left. */
function shareOut(total: number, claims: readonly number[]): number[] {
  const shares = claims.map(() => 0);
  let left = total;
  const bySize = [...claims.entries()].sort(([, a], [, b]) => a - b);
  for (const [served, [index, claim]] of bySize.entries()) {
    const share = Math.min(claim, Math.floor(left / (claims.length - served)));
    shares[index] = share;
    left -= share;
  }
  return shares;
}

/** As in "delete-pod ×3, fail-job ×1". */
const tally = (values: readonly string[]): string =>
  groupBy(values, (value) => value)
    .map((same) => `${same[0]} ×${same.length}`)
    .join(', ');

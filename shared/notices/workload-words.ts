// How bad it is and what changed, in the same words for a notice and for a terminal.
import { listedUpTo } from '../model/input/wording.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../model/time.ts';
import type { DeepReadonly } from '../model/deep-readonly.ts';
import type { Trigger } from '../model/trigger.ts';
import { REDACTED } from '../redaction/text.ts';

const FIELDS_NAMED = 3;
const LONGEST_VALUE_QUOTED = 80;
const STANDINGS: Readonly<Record<string, string>> = { down: 'down', degraded: 'degraded', none: 'still serving' };

interface Counted {
  readonly impact: string | null;
  readonly ready: number | null;
  readonly wanted: number | null;
}

/** As in "down, 0 of 3 Ready". Undefined for batch work, and for a workload that wants no pod. */
export function describeImpact({ impact, ready, wanted }: Counted): string | undefined {
  const standing = STANDINGS[impact ?? ''];
  return standing !== undefined && wanted ? `${standing}, ${ready ?? 0} of ${wanted} Ready` : undefined;
}

function ago(duration: number): string {
  const units = [
    ['day', DAY],
    ['hour', HOUR],
    ['minute', MINUTE],
  ] as const;
  const [unit, size] = units.find(([, length]) => duration >= 2 * length) ?? ['second', SECOND];
  const amount = Math.floor(Math.max(0, duration) / size);
  return `${amount} ${unit}${amount === 1 ? '' : 's'} ago`;
}

function describeField({ path, from, to }: Trigger['fields'][number]): string {
  const name = path.replace(/^containers\[[^\]]*\]\./, '').replace(/^env\[(.*)\]$/, 'env $1');
  if (to === null) return `${name} (removed)`;
  const value = String(to);
  const isQuotable = !value.includes(REDACTED) && value.length <= LONGEST_VALUE_QUOTED && !/^[[{]/.test(value);
  return isQuotable ? `${name} to ${value}` : `${name}${from === null ? ' (added)' : ''}`;
}

/** As in "Revision 7, 4 minutes ago, changed env POOL; revision 6 still serves." */
export function describeTrigger(trigger: DeepReadonly<Trigger>, now: number): string {
  const { kind, name, revision, lastGood, lastGoodServes, fields, managedBy } = trigger;
  const when = ago(now - Date.parse(trigger.at));
  const source = managedBy ? ` It belongs to the ${managedBy.kind} ${managedBy.name}.` : '';
  if (fields.length === 0) return `The ${kind} ${name} was edited ${when}, just before the trouble began.${source}`;

  const what = listedUpTo(FIELDS_NAMED, fields.map(describeField), 'and');
  if (revision === null) return `Since its last successful run, the ${kind} has changed ${what}.${source}`;
  const older =
    lastGood === null ? '' : `; revision ${lastGood} ${lastGoodServes ? 'still serves' : 'was the last good one'}`;
  return `Revision ${revision}, ${when}, changed ${what}${older}.${source}`;
}

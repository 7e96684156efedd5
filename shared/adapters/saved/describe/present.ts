// Events are printed by their age, and nothing says when. Each estimate here is a time that has surely passed.
import { latest } from '../../../diagnosis/containers.ts';
import { instantOf } from '../../../model/time.ts';
import type { Description } from './description.ts';
import { DATE, timestampIn } from './fields.ts';
import { containersUnder } from './pod-spec.ts';
import { containerPathOf } from './pod.ts';

/** These can come long before a pod has a node, and so a start time. */
const BEFORE_THE_START =
  /^(?:FailedScheduling|Nominated|NotTriggerScaleUp|TriggeredScaleUp|FailedScaleUp|Preempted|FailedBinding)$/;

const plus = (time: string | undefined, age: number | undefined): number | undefined =>
  time === undefined || age === undefined ? undefined : Date.parse(time) + age;

/** An Event that has counted every start of a container is as old as the last of them. */
function byStarts({ fields, events }: Description): (number | undefined)[] {
  return containersUnder(fields, 'Containers').map(([name, container], _, all) => {
    const own = events.filter(
      (event) =>
        event.reason === 'Started' &&
        ((all.length === 1 && !fields.has('Init Containers')) ||
          (event.fieldPath ?? containerPathOf(event, fields))?.endsWith(`{${name}}`)),
    );
    const hasCountedAll = own.length === 1 && own[0]?.count === (container.number('Restart Count') ?? 0) + 1;
    const startedAt = container.within('State').time('Started') ?? container.within('Last State').time('Started');
    return hasCountedAll ? plus(startedAt, own[0]?.age) : undefined;
  });
}

/** By a time that it gives both as a date and as an age. `age` is the object's own, from a table. */
export function describedAt(description: Description, age: number | undefined): number | undefined {
  const { kind, fields, events } = description;
  const start = fields.time('Start Time', 'CreationTimestamp');
  const later = events.filter(({ reason }) => !BEFORE_THE_START.test(reason));
  const waited = later.length < events.length;
  const oldest = latest(...later.slice(0, 1000).map(({ firstAge }) => firstAge), waited ? undefined : age);
  // A Node's Events are found by its name, so they can be older than it is.
  return kind === 'Node'
    ? undefined
    : latest(plus(start, oldest), ...(kind === 'Pod' ? byStarts(description).slice(0, 100) : []));
}

/** Annotations and arguments can hold any date, so only the fields that kubectl writes count. */
const HAS_A_PAST_TIME =
  /^\s*(?:Start Time|CreationTimestamp|Started|Finished|Completed At|Last Schedule Time|RenewTime|Ready +\w+ )/;

export function newestTimeIn({ fields }: Description): number | undefined {
  let newest: number | undefined;
  for (const { key, value, below } of fields.all) {
    if (key === 'Events' || key === 'Annotations') continue;
    for (const line of [`${key}: ${value}`, ...below]) {
      if (HAS_A_PAST_TIME.test(line)) newest = latest(newest, instantOf(timestampIn(line.match(DATE)?.[0])));
    }
  }
  return newest;
}

// Nearly every object in a cluster is healthy, and parsing them all is most of the cost of watching it. These checks look
// at the status alone. They may say no to a healthy object, which is then parsed in full; they must never say yes to one
// that is in trouble, or that time alone will put there. A property test holds them to the table of kinds.
import { RECURRENT } from '../../../diagnosis/recurring.ts';
import { KIND_TRAITS } from '../../../diagnosis/watched-kinds.ts';
import type { WatchedKind } from '../../../model/hint.ts';
import { MINUTE } from '../../../model/time.ts';
import { parseJson, type RawObject } from '../http/json-scan.ts';

/** Also matches a letter written as an escape, which could spell the same key. */
const MAYBE_DELETED = /deletionTimestamp|\\u00[4-7]/;

const ESCAPED_LETTER = /\\u00[4-7]/;

/** Well past the minute for which a restart counts against a ready container. */
const LONG_AGO = 10 * MINUTE;

// What JSON.parse gave, unvalidated: any of it may be null or of another type.
type Unchecked<T> = { readonly [K in keyof T]?: T[K] | null } | null | undefined;
type Condition = Unchecked<{ type: unknown; status: unknown }>;
type State = Unchecked<{ waiting: unknown; terminated: Unchecked<{ finishedAt: unknown }> }>;
type ContainerStatus = Unchecked<{ ready: unknown; restartCount: unknown; state: State; lastState: State }>;
type Status = Unchecked<
  Record<'phase' | 'reason' | 'conditions' | 'containerStatuses' | 'initContainerStatuses', unknown>
>;

function conditionStatus(status: Status, type: string): unknown {
  const conditions = status?.conditions;
  if (!Array.isArray(conditions)) return undefined;
  return (conditions as Condition[]).find((condition) => condition?.type === type)?.status;
}

function isCalm(container: ContainerStatus, now: number): boolean {
  if (container?.state?.waiting) return false;
  if (container?.restartCount === 0) return true;
  const ended = container?.lastState?.terminated?.finishedAt;
  return (
    container?.ready === true &&
    !container.state?.terminated &&
    typeof ended === 'string' &&
    Date.parse(ended) < now - (container.restartCount === 1 ? LONG_AGO : RECURRENT.within)
  );
}

const allCalm = (containers: unknown, now: number): boolean =>
  !Array.isArray(containers) || (containers as ContainerStatus[]).every((container) => isCalm(container, now));

// Inside a JSON string every quote is escaped, so these can match only real keys. They know today's field order, but do
// not depend on it: a status that is written in another is parsed.
const RUNNING = /[{,]"phase":"Running"/;
const READY = /\{"type":"Ready","status":"True"/;
const NEEDS_A_LOOK = /"(?:Ready"(?!,"status":"True")|restartCount"(?!:0[,}])|waiting")|\\u00[4-7]/;

/** The commonest case, a Ready pod that has never restarted, needs no parsing at all. */
const isUntouched = (status: string): boolean =>
  RUNNING.test(status) && READY.test(status) && !NEEDS_A_LOOK.test(status);

export function isPlainlyHealthy(kind: WatchedKind, object: RawObject, now: number): boolean {
  const text = object.get('status');
  const { examinedAs, telltale } = KIND_TRAITS[kind];
  if (examinedAs === 'controller')
    return telltale !== undefined && !telltale.test(text ?? '') && !ESCAPED_LETTER.test(text ?? '');
  if (kind === 'Pod' && MAYBE_DELETED.test(object.get('metadata') ?? '')) return false;
  if (kind === 'Pod' && isUntouched(text ?? '')) return true;

  const status = parseJson(text) as Status;
  if (kind === 'Job') return conditionStatus(status, 'Complete') === 'True' && !/"Fail|\\u00[4-7]/.test(text ?? '');
  if (status?.phase === 'Succeeded') return !status.reason && conditionStatus(status, 'DisruptionTarget') !== 'True';
  return (
    status?.phase === 'Running' &&
    conditionStatus(status, 'Ready') === 'True' &&
    allCalm(status.containerStatuses, now) &&
    allCalm(status.initContainerStatuses, now)
  );
}

// For `logs: none`. What a workload prints also ends up in its pod's status and in Events.
import { quotesWorkload } from '../../diagnosis/events.ts';
import type { KubeEvent } from '../../model/kubernetes/event.ts';

const isHookFailure = (state: object): boolean => 'reason' in state && String(state.reason).includes('Hook');

/** A termination message is often the end of the log, and a failed hook's message quotes the hook. */
export function objectWithoutOutput<T>(object: T): T {
  const drop = (key: string, value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    return key === 'terminated' || (key === 'waiting' && isHookFailure(value))
      ? { ...value, message: undefined }
      : value;
  };
  return JSON.parse(JSON.stringify(object, drop)) as T;
}

export function eventWithoutOutput(event: KubeEvent): KubeEvent {
  if (!quotesWorkload(event)) return event;
  const what = /^\w{1,12} probe (?:failed|errored|warning)/.exec(event.message ?? '')?.[0] ?? 'It failed';
  return { ...event, message: `${what}; its output is left out` };
}

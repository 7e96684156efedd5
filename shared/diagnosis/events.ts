import type { EvidenceLine } from '../model/diagnosis.ts';
import type { KubeEvent } from '../model/kubernetes/event.ts';
import { latest, timeOf } from './containers.ts';

/** Events and status messages are cut to this before any pattern sees them. The API server allows less. */
const MAX_MESSAGE = 8192;

/** An Event, whichever of its generations' fields it uses. */
export interface EventFacts {
  readonly reason: string;
  readonly message: string;
  readonly warning: boolean;
  readonly container: string | undefined;
  readonly count: number;
  readonly first: number;
  readonly last: number;
}

/** A dump that was pasted through a chat or a wiki has no-break spaces. */
export const bounded = (message = ''): string => message.slice(0, MAX_MESSAGE).replaceAll('\u00a0', ' ');

/** Newest first. */
export function happeningsOf(events: readonly KubeEvent[]): EventFacts[] {
  return events
    .map((event): EventFacts => {
      const first = timeOf(event.firstTimestamp) ?? timeOf(event.eventTime) ?? timeOf(event.metadata.creationTimestamp);
      const last = latest(timeOf(event.series?.lastObservedTime), timeOf(event.lastTimestamp), first) ?? 0;
      return {
        reason: event.reason ?? '',
        message: bounded(event.message),
        warning: event.type !== 'Normal',
        container: /^spec\.\w{1,24}\{(.{1,253})\}$/.exec(event.involvedObject?.fieldPath ?? '')?.[1],
        count: event.series?.count ?? event.count ?? 1,
        first: first ?? last,
        last,
      };
    })
    .sort((a, b) => b.last - a.last);
}

const ABOUT_A_PROBE_OR_HOOK = /^(?:Unhealthy|ProbeWarning|FailedP(?:ostStart|reStop)Hook)$/;
/** What the kubelet itself says of one, with nothing that the workload wrote. */
const KUBELETS_OWN_WORDS = [
  /^\w{1,12} probe failed:? ?(?:HTTP probe failed with statuscode: \d{3})?$/,
  /^\w{1,12} probe failed: (?:Get "?\S{1,512} )?(?:dial|read) tcp \S{1,128} (?:connect: |read: )?[a-z/ ]{1,32}$/,
  /^\w{1,12} probe failed: Get "?\S{1,512} (?:EOF|context deadline exceeded|net\/http: request canceled|http: server gave HTTP response to HTTPS client)[\w .()]{0,100}$/,
  /^P(?:ostStart|reStop)Hook failed$/,
];

/** Whether an Event may quote what a probe or a hook printed. That is the workload's own output, like its log. */
export const quotesWorkload = ({ reason = '', message = '' }: Pick<KubeEvent, 'reason' | 'message'>): boolean =>
  ABOUT_A_PROBE_OR_HOOK.test(reason) && !KUBELETS_OWN_WORDS.some((pattern) => pattern.test(message.trim()));

export const eventLine = ({ reason, message, count }: EventFacts): EvidenceLine => ({
  source: quotesWorkload({ reason, message }) ? 'log' : 'event',
  text: `${reason}${count > 1 ? ` (x${count})` : ''}: ${message}`,
});

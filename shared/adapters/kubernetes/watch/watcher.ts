import type { Pod } from '../../../model/kubernetes/pod.ts';
import type { Logger } from '../../../model/ports/telemetry.ts';
import type { Connection } from '../connect/connection.ts';
import { membersOf, type RawObject, textMember } from '../http/json-scan.ts';
import { parseObject } from '../http/parse-object.ts';
import { Transport } from '../http/transport.ts';
import { DEFAULT_TIMING, Follower, type Listener, type Timing } from './follow.ts';
import { isPlainlyHealthy, type WatchedKind } from './shortcut.ts';
import { Tracker, type TroubleReport } from './tracker.ts';

export type { TroubleReport };

const TICK = 500;

export interface WatchStatus {
  /** Whether pods and Jobs are both being watched. */
  readonly inSync: boolean;
  /** Objects that stand reported as troubled. */
  readonly troubled: number;
  /** Objects looked at, full lists made, and failed requests, since the start. */
  readonly seen: number;
  readonly lists: number;
  readonly failures: number;
}

export interface WatchOptions {
  readonly connection: Connection;
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** How long an object may merely wait before it is reported; less if its or its Job's `podmedic/for` is shorter. */
  readonly patience: number;
  readonly onReport: (report: TroubleReport) => void;
  /** Every pod seen. Asking for this has every pod parsed in full, which takes several times as long. */
  readonly onPod?: (pod: Pod, gone: boolean) => void;
  /** Called once, when the first lists are done and both watches are open. */
  readonly onSynced: () => void;
  /** Called at the start, with a way to ask how the watch is doing. */
  readonly onStart?: (status: () => WatchStatus) => void;
  /** Whether each later list reports all trouble again, as `changed`. Default true. */
  readonly repeat?: boolean;
  readonly timing?: Partial<Timing>;
}

/**
 * Reports pods and Jobs as they get into trouble, change, recover and go, until aborted. Rejects with a UserError if the
 * first sync fails for want of a cluster or a permission; after that it retries for ever.
 */
export async function watchTrouble(options: WatchOptions): Promise<void> {
  const { connection, signal, log, onPod, repeat = true } = options;
  const transport = new Transport(connection);
  const tracker = new Tracker(options.patience, options.onReport);
  const now = (): number => Date.now() + transport.clockSkew;
  const counts = { seen: 0, lists: 0, failures: 0 };
  const watching = { Pod: false, Job: false };
  let synced = false;
  options.onStart?.(() => ({ ...counts, inSync: watching.Pod && watching.Job, troubled: tracker.troubled }));

  /** `metadata` comes only with a change. */
  function see(kind: WatchedKind, raw: RawObject, metadata?: RawObject, deleted = false): void {
    counts.seen++;
    const wanted = kind === 'Pod' ? onPod : undefined;
    const settled = deleted || isPlainlyHealthy(kind, raw, now());
    const object = wanted || !settled ? parseObject(kind, raw) : undefined;
    if (object) wanted?.(object, deleted);
    if (!settled) {
      if (object) tracker.see(kind, object, now(), metadata !== undefined);
    } else if (tracker.remembered(kind) > 0) {
      const uid = textMember(metadata ?? membersOf(raw.get('metadata')), 'uid') ?? '';
      tracker.forget(kind, uid, deleted ? 'gone' : 'recovered');
    }
  }

  const listenerFor = (kind: WatchedKind): Listener => ({
    onListBegin() {
      tracker.beginList(kind);
    },
    onListed(object) {
      see(kind, object);
    },
    onListEnd() {
      counts.lists++;
      tracker.endList(kind);
      if (synced && repeat) tracker.repeat(kind);
    },
    onChange(object, metadata, deleted) {
      see(kind, object, metadata, deleted);
    },
    onContact(open) {
      watching[kind] = open;
      if (!open) counts.failures++;
      if (synced || !watching.Pod || !watching.Job) return;
      synced = true;
      options.onSynced();
    },
  });

  const stop = new AbortController();
  const abort = (): void => {
    stop.abort();
  };
  if (signal.aborted) return;
  signal.addEventListener('abort', abort);
  const ticker = setInterval(() => {
    tracker.tick(now());
  }, TICK);
  const timing = { ...DEFAULT_TIMING, ...options.timing };
  const followers = (['Pod', 'Job'] as const).map((kind) =>
    new Follower({ transport, kind, listener: listenerFor(kind), timing, log, signal: stop.signal }).run(),
  );
  try {
    await Promise.all(followers);
  } finally {
    abort();
    clearInterval(ticker);
    signal.removeEventListener('abort', abort);
    await Promise.allSettled(followers);
    transport.close();
  }
}

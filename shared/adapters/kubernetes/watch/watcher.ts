import { setMaxListeners } from 'node:events';
import type { Sensitivity } from '../../../diagnosis/sensitivity.ts';
import { KIND_TRAITS } from '../../../diagnosis/watched-kinds.ts';
import { WATCHED_KINDS, type WatchedKind } from '../../../model/hint.ts';
import type { Pod } from '../../../model/kubernetes/pod.ts';
import type { Logger } from '../../../model/ports/telemetry.ts';
import type { Connection } from '../connect/connection.ts';
import { membersOf, type RawObject, textMember } from '../http/json-scan.ts';
import { parseObject } from '../http/parse-object.ts';
import { Transport } from '../http/transport.ts';
import { DEFAULT_TIMING, Follower, type Listener, type Timing } from './follow.ts';
import { isPlainlyHealthy } from './shortcut.ts';
import { Tracker, type TroubleReport } from './tracker.ts';
import { UnseenKinds } from './unseen-kinds.ts';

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
  /** Where the policies are known: how early they need to hear. A change has everything listed again. */
  readonly sensitivity?: () => Sensitivity;
  readonly onReport: (report: TroubleReport) => void;
  /** Every pod seen while `wantsPods`. Each is then parsed in full, which takes several times as long. */
  readonly onPod?: (pod: Pod, gone: boolean) => void;
  /** Whether `onPod` is of use now; by default it always is. When this turns true, all pods are listed again. */
  readonly wantsPods?: () => boolean;
  /** Called once, when the first lists are done and both watches are open. */
  readonly onSynced: () => void;
  /** Called at the start, with a way to ask how the watch is doing. */
  readonly onStart?: (status: () => WatchStatus) => void;
  /** Whether each later list reports all trouble again, as `changed`. Default true. */
  readonly repeat?: boolean;
  readonly timing?: Partial<Timing>;
}

/**
 * Reports objects as they get into trouble, change, recover and go, until aborted. Rejects with a UserError if the first
 * sync of pods or Jobs fails for want of a cluster or a permission; after that it retries for ever.
 */
export async function watchTrouble(options: WatchOptions): Promise<void> {
  const { connection, signal, log, wantsPods = (): boolean => true, repeat = true } = options;
  const transport = new Transport(connection);
  const tracker = new Tracker(options.patience, options.onReport);
  const now = (): number => Date.now() + transport.clockSkew;
  const counts = { seen: 0, lists: 0, failures: 0 };
  const watching: Partial<Record<WatchedKind, boolean>> = {};
  const isInSync = (): boolean => WATCHED_KINDS.every((kind) => watching[kind] || !KIND_TRAITS[kind].isEssential);
  const listed = new Set<WatchedKind>();
  let synced = false;
  let onPod: WatchOptions['onPod'];
  // The other kinds wait for this, so that a cluster which cannot be reached is asked and complained of only once.
  let endFirstSync = (): void => undefined;
  const firstSync = new Promise<void>((resolve) => (endFirstSync = resolve));
  options.onStart?.(() => ({ ...counts, inSync: isInSync(), troubled: tracker.troubled }));

  /** `metadata` comes only with a change. */
  function see(kind: WatchedKind, raw: RawObject, metadata?: RawObject, deleted = false): void {
    counts.seen++;
    const wanted = kind === 'Pod' ? onPod : undefined;
    const settled = deleted || isPlainlyHealthy(kind, raw, now());
    const object = wanted || !settled ? parseObject(kind, raw) : undefined;
    if (object) wanted?.(object, deleted);
    if (kind === 'Job' && settled) {
      const cronJob = tracker.runs.see(raw, metadata ?? membersOf(raw.get('metadata')), deleted);
      if (cronJob !== undefined && metadata) tracker.reviewRunsOf(cronJob, now());
    }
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
      if (KIND_TRAITS[kind].isEssential) counts.lists++;
      tracker.endList(kind);
      if (listed.has(kind) && synced && repeat) tracker.repeat(kind);
      listed.add(kind);
    },
    onChange(object, metadata, deleted) {
      see(kind, object, metadata, deleted);
    },
    onContact(open) {
      watching[kind] = open;
      if (open) unseen.answered(kind);
      else counts.failures++;
      if (synced || !isInSync()) return;
      synced = true;
      options.onSynced();
      endFirstSync();
    },
  });

  const stop = new AbortController();
  const abort = (): void => {
    stop.abort();
    endFirstSync();
  };
  if (signal.aborted) return;
  signal.addEventListener('abort', abort);
  const timing = { ...DEFAULT_TIMING, ...options.timing };
  setMaxListeners(0, stop.signal);
  const current = new Map<WatchedKind, Follower>();
  const follow = (kind: WatchedKind): Promise<void> => {
    const follower = new Follower({ transport, kind, listener: listenerFor(kind), timing, log, signal: stop.signal });
    current.set(kind, follower);
    return follower.run();
  };
  const unseen = new UnseenKinds(WATCHED_KINDS, log, stop.signal);
  const adoptSensitivity = (): void => {
    const wanted = options.sensitivity?.() ?? {};
    if (wanted.overdueAfter === tracker.sensitivity.overdueAfter) return;
    tracker.sensitivity = wanted;
    for (const kind of ['Pod', 'Job'] as const) current.get(kind)?.listAgain();
  };
  const adoptWishForPods = (): void => {
    const wanted = wantsPods() ? options.onPod : undefined;
    // A healthy pod may never change again, so only a list would show those that were passed over.
    if (wanted && !onPod) current.get('Pod')?.listAgain();
    onPod = wanted;
  };
  adoptSensitivity();
  adoptWishForPods();
  const ticker = setInterval(() => {
    adoptSensitivity();
    adoptWishForPods();
    tracker.tick(now());
  }, TICK);
  const followers = WATCHED_KINDS.map((kind) =>
    KIND_TRAITS[kind].isEssential ? follow(kind) : firstSync.then(() => unseen.tryAgainAndAgain(kind, follow)),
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

import { fingerprintOf } from '../../../diagnosis/fingerprint.ts';
import { isExcused } from '../../../diagnosis/runs.ts';
import type { Sensitivity } from '../../../diagnosis/sensitivity.ts';
import { KIND_TRAITS } from '../../../diagnosis/watched-kinds.ts';
import { ANNOTATIONS } from '../../../model/annotations.ts';
import { isOptIn, type Trouble } from '../../../model/diagnosis.ts';
import { parseDuration } from '../../../model/duration.ts';
import type { StatusChange } from '../../../model/exporter-event.ts';
import { type Hint, type HintedStatus, WATCHED_KINDS, type WatchedKind } from '../../../model/hint.ts';
import { type Job, jobResult } from '../../../model/kubernetes/controller.ts';
import type { Pod } from '../../../model/kubernetes/pod.ts';
import { hintOf } from './hint-of.ts';
import { forecast, pastShortRun, type Phase } from './forecast.ts';
import { RunHistory } from './run-history.ts';

export interface TroubleReport {
  readonly hint: Hint;
  readonly change: StatusChange;
  /** The worst. Absent once the object has recovered, is gone, or is on its way out. */
  readonly trouble?: Trouble;
  readonly status?: HintedStatus;
}

function reportOf(hint: Hint, change: 'troubled' | 'changed', { trouble, standing, restarts }: Phase): TroubleReport {
  const status = trouble && {
    fingerprint: fingerprintOf(standing),
    symptom: trouble.symptom,
    restarts,
    isFollowUp: change === 'changed',
  };
  return { hint, change, trouble, status };
}

interface Entry {
  readonly hint: Hint;
  /** The present phase first. */
  readonly phases: [Phase, ...Phase[]];
  /** Its own `podmedic/for`. */
  readonly patience: number | undefined;
  readonly deleting: boolean;
  /** An unfinished Job's `podmedic/for` also covers its pods, so the Job is remembered even while it is healthy. */
  readonly lendsPatience: boolean;
  /** Waiting counts from no earlier than this. */
  readonly notBefore: number | undefined;
  /** The signature last reported; undefined unless the object stands reported as troubled. */
  reported: string | undefined;
  listed: boolean;
}

/** Remembers the objects that are in trouble or heading there, and no others, and says when that changes. */
export class Tracker {
  readonly runs = new RunHistory();
  sensitivity: Sensitivity = {};
  readonly #entries = Object.fromEntries(WATCHED_KINDS.map((kind) => [kind, new Map()])) as Record<
    WatchedKind,
    Map<string, Entry>
  >;
  /** While Jobs are being listed, the runs that would excuse one may be yet to come. */
  #knowsRuns = false;
  #troubled = 0;

  constructor(
    private readonly patience: number,
    private readonly onReport: (report: TroubleReport) => void,
  ) {}

  /** How many objects stand reported as troubled. */
  get troubled(): number {
    return this.#troubled;
  }

  remembered(kind: WatchedKind): number {
    return this.#entries[kind].size;
  }

  /** `live`: this is a change as it happens, rather than an item of a list. */
  see(kind: WatchedKind, object: Pod | Job, now: number, live: boolean): void {
    const { uid, annotations, deletionTimestamp } = object.metadata;
    const known = this.#entries[kind].get(uid);
    const foreseen = forecast(kind, object, now, this.sensitivity);
    const phases = known?.reported === undefined ? foreseen : pastShortRun(known.phases[0], object, foreseen);
    const patience = parseDuration(annotations?.[ANNOTATIONS.for] ?? '');
    // A Job, for one, has no pod for a moment whenever one ends, and its status does not say since when.
    const waitingSince = known?.phases[0].trouble?.waiting ? known.notBefore : live ? now : undefined;
    const entry = {
      hint: hintOf(kind, object),
      phases,
      patience,
      deleting: deletionTimestamp !== undefined,
      lendsPatience: kind === 'Job' && patience !== undefined && !jobResult(object),
      notBefore: KIND_TRAITS[kind].isUndated ? waitingSince : undefined,
      reported: known?.reported,
      listed: true,
    };
    this.#entries[kind].set(uid, entry);
    this.#review(uid, entry, now);
  }

  /** The object is healthy and will stay so, or no longer exists. */
  forget(kind: WatchedKind, uid: string, change: 'recovered' | 'gone'): void {
    const entry = this.#entries[kind].get(uid);
    this.#entries[kind].delete(uid);
    if (entry) this.#withdraw(entry, change);
  }

  /** What is not seen between this and `endList` was deleted while nobody watched. */
  beginList(kind: WatchedKind): void {
    for (const entry of this.#entries[kind].values()) entry.listed = false;
    if (kind !== 'Job') return;
    this.#knowsRuns = false;
    this.runs.clear();
  }

  endList(kind: WatchedKind): void {
    for (const [uid, entry] of this.#entries[kind]) if (!entry.listed) this.forget(kind, uid, 'gone');
    if (kind === 'Job') this.#knowsRuns = true;
  }

  /** One of its runs has succeeded, which ends the trouble of those that failed before. */
  reviewRunsOf(cronJobUid: string, now: number): void {
    for (const [uid, entry] of this.#entries.Job)
      if (entry.hint.owner?.uid === cronJobUid) this.#review(uid, entry, now);
  }

  /** Reports what time alone has changed. */
  tick(now: number): void {
    for (const entries of Object.values(this.#entries)) {
      entries.forEach((entry, uid) => {
        if (entry.reported === undefined || entry.phases.length > 1) this.#review(uid, entry, now);
      });
    }
  }

  /** Reports again all that stands reported. */
  repeat(kind: WatchedKind): void {
    for (const { hint, phases, reported } of this.#entries[kind].values()) {
      if (reported !== undefined) this.onReport(reportOf(hint, 'changed', phases[0]));
    }
  }

  #review(uid: string, entry: Entry, now: number): void {
    const { hint, phases, reported } = entry;
    while (phases[1] && phases[1].from <= now) phases.shift();
    const { trouble, signature } = phases[0];
    if (trouble && isOptIn(trouble) && (hint.kind === 'Job' || hint.kind === 'CronJob')) {
      if (!this.#knowsRuns) return;
      const isCronJob = hint.kind === 'CronJob';
      const runs = this.runs.of((isCronJob ? hint.uid : hint.owner?.uid) ?? '');
      if (isExcused(trouble, { isCronJob, runs }, now, this.sensitivity)) {
        this.#withdraw(entry, 'recovered');
        return;
      }
    }

    // A troubled pod that is being deleted has not recovered, though it is in no trouble while its grace lasts.
    if (reported !== undefined && (trouble ?? entry.deleting)) {
      entry.reported = signature;
      if (signature !== reported) this.onReport(reportOf(hint, 'changed', phases[0]));
    } else if (!trouble) {
      this.#withdraw(entry, 'recovered');
      if (phases.length === 1 && !entry.lendsPatience) this.#entries[hint.kind].delete(uid);
    } else if (!trouble.waiting || now >= Math.max(trouble.since, entry.notBefore ?? 0) + this.#patienceWith(entry)) {
      entry.reported = signature;
      this.#troubled++;
      this.onReport(reportOf(hint, 'troubled', phases[0]));
    }
  }

  #withdraw(entry: Entry, change: 'recovered' | 'gone'): void {
    if (entry.reported === undefined) return;
    entry.reported = undefined;
    this.#troubled--;
    this.onReport({ hint: entry.hint, change });
  }

  #patienceWith({ hint, patience }: Entry): number {
    return Math.min(this.patience, patience ?? this.#entries.Job.get(hint.owner?.uid ?? '')?.patience ?? Infinity);
  }
}

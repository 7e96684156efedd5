// How far one pass got with an attempt.
import type { Hold } from '../../model/hold.ts';
import type { Attempt, Incident } from '../../model/incident.ts';

/** Begun, and not finished in time. `wasHeldUp`: by a pause or an outage, and not by the cluster. */
export interface Lapse {
  readonly is: 'lapsed';
  readonly wasHeldUp: boolean;
}

export type Progress =
  /** `passedOver` counts the pods whose write was refused, and which the action did without. */
  | { readonly is: 'done' | 'waiting'; readonly passedOver?: number }
  /** Begun, and left unfinished because the work has got going. */
  | { readonly is: 'called-off' }
  /** Nothing was changed, and the attempt is taken back. */
  | { readonly is: 'withdrawn'; readonly hold?: Hold }
  | Lapse
  /** Refused part of the way. */
  | { readonly is: 'blocked'; readonly hold: Hold }
  /** A call failed, so a write may or may not have landed. */
  | { readonly is: 'unsure'; readonly error: string };

export interface AttemptProgress {
  readonly incident: Incident;
  readonly attempt: Attempt;
  readonly progress: Progress;
}

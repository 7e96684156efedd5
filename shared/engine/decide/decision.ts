import type { Hold } from '../../model/hold.ts';
import type { Attempt, Incident } from '../../model/incident.ts';
import type { Step } from '../../model/policy.ts';
import type { DuePatient } from '../../model/view.ts';

/** What a person is to approve. */
export interface Question {
  readonly key: string;
  readonly description: string;
  /** It removes one pod, and others may be due for the same. */
  readonly isOnePod: boolean;
}

export type Decision = { readonly incident: Incident; readonly patient: DuePatient } & (
  | { readonly outcome: 'act'; readonly step: Step; readonly attempt: Attempt }
  | { readonly outcome: 'would-act'; readonly step: Step; readonly description: string }
  | { readonly outcome: 'held'; readonly hold: Hold; readonly step?: Step; readonly asks?: Question }
  /** `treated`: its Job or pod is being failed, or has been. */
  | { readonly outcome: 'notify-only' | 'treated' | 'used-up' }
);

export type Treatment = Extract<Decision, { outcome: 'act' }>;

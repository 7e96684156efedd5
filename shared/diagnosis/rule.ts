import type { Blame } from '../model/culprit.ts';
import type { Cause, Clues, Diagnosis, EvidenceLine, PodObservation, Trouble } from '../model/diagnosis.ts';
import type { Pod, Termination } from '../model/kubernetes/pod.ts';
import type { Subcause } from '../model/subcause.ts';
import type { PodContainer } from './containers.ts';
import type { EventFacts } from './events.ts';
import type { Ending } from './logs/ending.ts';
import type { NextStep } from './next-step.ts';

/** One trouble of one pod, with all that is known about it. */
export interface Subject {
  readonly pod: Pod;
  readonly trouble: Trouble;
  readonly containers: readonly PodContainer[];
  readonly container: PodContainer | undefined;
  /** The container in words, such as `Init container migrate`; or `The pod`. */
  readonly who: string;
  /** How the container last ended, if that is what needs explaining. */
  readonly exit: Termination | undefined;
  /** How the log of that run ends, or else the running container's. Absent if it could not be read. */
  readonly log: Ending | undefined;
  /** The pod's own and this container's, newest first. */
  readonly events: readonly EventFacts[];
  readonly node: PodObservation['node'];
  readonly now: number;
}

/** What a rule concludes. The catalogue supplies what it leaves out. Only `evidence` may quote a log. */
export interface RuleResult extends Clues {
  readonly cause: Cause;
  readonly subcause?: Subcause;
  /** Null: nothing is known to be at fault, whatever is usual for the cause. */
  readonly blame?: Blame | null;
  readonly summary: string;
  readonly evidence: readonly (EvidenceLine | undefined)[];
  readonly advice?: string;
  readonly step?: NextStep;
  readonly newPodHelps?: Diagnosis['newPodHelps'];
  /** The wait may yet end well by itself, so it gets the time of one that nothing explains. */
  readonly patient?: boolean;
}

/** What a closer look adds to a result. Its evidence follows that of the result. */
export type Refinement = Partial<RuleResult>;

export type Rule = (subject: Subject) => RuleResult | undefined;

export const line = (source: EvidenceLine['source'], text: string | undefined): EvidenceLine | undefined =>
  text ? { source, text } : undefined;

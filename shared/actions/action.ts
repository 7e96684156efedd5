// An action is pure: it says what to write, given the objects as they stand. The engine does the writing, and may
// stop and be replaced between any two steps, so each step is worked out from the cluster and never from memory.
import type { ActionName, ActionTraits } from '../model/action-traits.ts';
import type { Hold } from '../model/hold.ts';
import type { Attempt, Incident } from '../model/incident.ts';
import type { Job } from '../model/kubernetes/controller.ts';
import type { KubeObject, ObjectRef } from '../model/kubernetes/meta.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import type { Step } from '../model/policy.ts';
import type { Write } from '../model/ports/cluster.ts';
import type { DuePatient, Member, WorkloadView } from '../model/view.ts';

export interface Situation {
  readonly patient: DuePatient;
  readonly view: WorkloadView;
  readonly step: Step;
  readonly incident: Incident;
  /** All of the workload's, as its pods can be of several revisions. */
  readonly incidents: readonly Incident[];
  /** Hashes of the revisions that were seen with a settled pod. */
  readonly seenHealthy: ReadonlySet<string>;
  readonly now: number;
}

export type Plan = Pick<Attempt, 'target' | 'description'> &
  Partial<Omit<Attempt, 'id' | 'policy' | 'action' | 'cause' | 'state' | 'startedAt'>>;

export interface Moment {
  readonly attempt: Attempt;
  readonly incident: Pick<Incident, 'id' | 'summary' | 'lines'>;
  /** Where the attempt's evidence is. */
  readonly evidence: string;
  /** The object as read just now, unless it is gone or has been replaced. */
  readonly live: (ref: ObjectRef) => KubeObject | undefined;
  /** For an action that reaches a Job: the pods that it has now, also those made since the decision. */
  readonly jobPods: readonly Pod[];
  /** The Job that has the name in the attempt's `creates`, if there is one. */
  readonly created?: Job;
  /** UIDs of the objects whose write was refused for a reason that the action can do without. */
  readonly passedOver: ReadonlySet<string>;
  readonly now: number;
}

export type Next =
  | {
      readonly writes: readonly Write[];
      /** The action is done once these are. */
      readonly last?: boolean;
      /** The next step is left to a later pass. */
      readonly thenWaits?: boolean;
      /** The action waits for the cluster after these, and counts that wait from when they are sent. */
      readonly restartsWait?: boolean;
      /** Whether the action goes on after a refusal with this message. */
      readonly tolerates?: (refusal: string) => boolean;
    }
  | 'wait'
  | 'done'
  /** What the decision rested on has changed. */
  | 'abandon'
  /** The work has got going after the action began, so the rest of it is left undone. */
  | 'call-off';

/** The workload as it stands, some time after an attempt was carried out. */
export interface Aftermath {
  readonly attempt: Attempt;
  readonly view: WorkloadView;
  /** The pods and Jobs for which a policy is due now. */
  readonly due: readonly DuePatient[];
  readonly settle: number;
  readonly now: number;
}

/** The same, for a change that is in force. */
export interface Legacy extends Aftermath {
  readonly incident: Incident;
  /** No further step of its action is to come. */
  readonly isLastTry: boolean;
}

export interface Verdict {
  readonly state: 'helped' | 'failed';
  readonly why: string;
}

export interface Judge {
  /** Whether it promised to end the trouble. If so, trouble that returns within the hour fails it after all. */
  promisesCure(attempt: Attempt): boolean;
  /** A due patient that the attempt was meant to prevent. This is also asked after it seemed to have helped. */
  relapse(aftermath: Aftermath): DuePatient | undefined;
  /** With no verdict, the attempt fails after 15 minutes. One that is `settling` gets as long as it needs. */
  verdict(aftermath: Aftermath): Verdict | 'settling' | undefined;
}

export interface Undo {
  /** As in "resume CronJob/nightly". */
  describe(attempt: Attempt): string;
  /** False once somebody has overtaken the change for good. */
  stands(attempt: Attempt, view: WorkloadView): boolean;
  /**
   * The write that reverses it, or why it cannot be; null where it takes no write. `replaced` is the revision that the
   * change left, if it did.
   */
  write(attempt: Attempt, view: WorkloadView, replaced: KubeObject | undefined): Write | string | null;
}

export interface Behaviour {
  /** The pods whose work it would end for good, or several at once. It is held while one of them works. */
  interrupts(situation: Situation): readonly Member[];
  /** What it would destroy that neither a controller nor `undo` brings back. */
  destroys(situation: Situation): string | undefined;
  plan(situation: Situation): Plan | Hold;
  /** Whether the cluster shows this attempt's first write. */
  begun(moment: Moment): boolean;
  /** `begun` is false until a write of this attempt is known to have landed. */
  next(moment: Moment, begun: boolean): Next;
  /** The writes that remove the marks of an attempt which is given up part of the way. */
  takeBack(moment: Moment): Write[];
  readonly judge: Judge;
  /** Null where it cannot be undone. Otherwise its plan must have a `change`. */
  readonly undo: Undo | null;
  /** What a change in force calls for by itself, such as its own end. Each plan must have a `sequelTo`. */
  sequels?(legacy: Legacy): Plan[];
  /** For an action on a node: what is then done about each stuck pod, in the incident of the pod's own workload. */
  readonly forEachPod?: ActionName;
}

export type Action = ActionTraits & Behaviour;

export const helped = (why: string): Verdict => ({ state: 'helped', why });

export const notApplicable = (reason: string): Hold => ({ code: 'not-applicable', reason });

export const anyRefusal = (): boolean => true;

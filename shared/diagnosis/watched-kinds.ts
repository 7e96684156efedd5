// How each kind is watched and examined. The watcher, the sweep, the engine and `diagnose` all go by this table.
import type { Trouble } from '../model/diagnosis.ts';
import type { WatchedKind } from '../model/hint.ts';
import { builtInKind } from '../model/kubernetes/kinds.ts';
import type { KubeObject } from '../model/kubernetes/meta.ts';
import type { Sensitivity } from './sensitivity.ts';
import {
  cronJobSuspicions,
  daemonSetSuspicions,
  deploymentSuspicions,
  jobSuspicions,
  podSuspicions,
  replicaSetSuspicions,
  statefulSetSuspicions,
} from './suspicions.ts';
import { jobTrouble, podTroubles } from './trouble.ts';

export interface KindTraits {
  /** Whether podmedic cannot work without watching it. If it may not watch another kind, it says so and goes on. */
  readonly isEssential: boolean;
  /** Text that its status must hold for anything to be wrong. Without it, the object need not be parsed. */
  readonly telltale?: RegExp;
  /** Whether its status leaves out since when it has been waiting, so that the watcher must note that. */
  readonly isUndated: boolean;
  troubles(object: KubeObject, now: number): Trouble[];
  suspicions(object: KubeObject, now: number, sensitivity: Sensitivity): Trouble[];
  /** Which observation and which rules explain it: see examination.ts. */
  readonly examinedAs: 'pod' | 'job' | 'controller';
}

const CONTROLLER = { isEssential: false, isUndated: false, troubles: () => [], examinedAs: 'controller' } as const;

export const KIND_TRAITS: Readonly<Record<WatchedKind, KindTraits>> = {
  Pod: { isEssential: true, isUndated: false, troubles: podTroubles, suspicions: podSuspicions, examinedAs: 'pod' },
  Job: {
    isEssential: true,
    isUndated: true,
    troubles: (job, now) => [jobTrouble(job, now)].filter((found) => found !== undefined),
    suspicions: jobSuspicions,
    examinedAs: 'job',
  },
  CronJob: { ...CONTROLLER, suspicions: cronJobSuspicions },
  Deployment: { ...CONTROLLER, telltale: /ReplicaFailure|ProgressDeadlineExceeded/, suspicions: deploymentSuspicions },
  ReplicaSet: { ...CONTROLLER, telltale: /ReplicaFailure/, suspicions: replicaSetSuspicions },
  ReplicationController: { ...CONTROLLER, telltale: /ReplicaFailure/, suspicions: replicaSetSuspicions },
  StatefulSet: { ...CONTROLLER, isUndated: true, suspicions: statefulSetSuspicions },
  DaemonSet: { ...CONTROLLER, isUndated: true, suspicions: daemonSetSuspicions },
};

export function traitsOf(object: { apiVersion?: string; kind?: string }): KindTraits | undefined {
  const kind = builtInKind(object);
  return kind !== undefined && kind in KIND_TRAITS ? KIND_TRAITS[kind as WatchedKind] : undefined;
}

/** All that its status gives reason to look into, worst first. */
export function signsIn(kind: WatchedKind, object: KubeObject, now: number, sensitivity: Sensitivity = {}): Trouble[] {
  const traits = KIND_TRAITS[kind];
  return [...traits.troubles(object, now), ...traits.suspicions(object, now, sensitivity)];
}

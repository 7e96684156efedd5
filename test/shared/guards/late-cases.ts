// For each guard that is asked again before the first write: what changes after the decision.
import type { Simulation } from '../../support/simulation.ts';
import {
  ailing,
  ARGO,
  CANNOT_START,
  crashing,
  DEBUGGED,
  DELETES_CLAIMS,
  edit,
  failedRun,
  failJob,
  forbid,
  force,
  type GuardCase,
  IGNORED,
  job,
  JOB_FAILED,
  laterRun,
  rerun,
  scale,
  stuckRun,
  suspend,
  withSidecars,
} from './cases.ts';

type LateCase = Omit<GuardCase, 'code'> & { meanwhile: GuardCase['arrange'] };

const turns = (index: number, as: string) => (cluster: Simulation) => {
  cluster.afflict(cluster.podsOf('web')[index], as);
  cluster.step();
};

const late = (
  guard: string,
  where: string,
  step: object,
  arrange: LateCase['arrange'],
  meanwhile: LateCase['meanwhile'],
  policy?: object,
): LateCase => ({ guard, where, step, arrange, meanwhile, policy });

const two = crashing({ replicas: 2 });
const twoStuck = job('missing', { parallelism: 2 });

// prettier-ignore
export const LATE_CASES: LateCase[] = [
  late('optedOut', 'an opt-out on the owner', force, crashing(), edit('Deployment', { metadata: IGNORED })),
  late('optedOut', 'an opt-out on the namespace', force, crashing(), edit('Namespace', { metadata: IGNORED })),
  late('siblingOptedOut', 'an opt-out on another replica', scale, two, edit('Pod', { metadata: IGNORED }, 1)),
  late('invalidAnnotation', 'a mistyped annotation', force, crashing(), edit('Deployment', { metadata: { annotations: { 'podmedic/for': 'soon' } } })),
  late('cannotRead', 'the loss of a right', force, crashing(), forbid('Namespace')),
  late('irreversible', 'a scale-down past the pod', force, crashing(DELETES_CLAIMS, 'StatefulSet'), edit('StatefulSet', { spec: { replicas: 0 } })),
  late('waitsOnPurpose', 'a suspension', failJob, job('missing'), edit('Job', { spec: { suspend: true } }), CANNOT_START),
  late('beingDebugged', 'kubectl debug', force, crashing(), edit('Pod', DEBUGGED)),
  late('gitops', 'adoption by Argo CD', scale, crashing(), edit('Deployment', { metadata: ARGO })),
  late('laterRunSucceeded', 'a run that succeeds', suspend, stuckRun, laterRun('finishes'), CANNOT_START),
  late('runActive', 'a scheduled run that starts', rerun, failedRun(), laterRun('good'), JOB_FAILED),
  late('jobMakingProgress', 'another pod of the Job that starts', failJob, twoStuck, turns(1, 'good'), CANNOT_START),
  late('stillWorking', 'a run that starts', suspend, stuckRun, laterRun('good'), CANNOT_START),
  late('inOrder', 'a lower ordinal that turns unready', force, ailing('StatefulSet', { replicas: 2 }, ['good', 'crash']), turns(0, 'unready')),
  late('peerDown', 'a peer that goes down', force, ailing('StatefulSet', withSidecars(3), ['crash'], 'proxy'), turns(2, 'huge')),
  late('readyPod', 'a replica that recovers', scale, ailing('Deployment', { replicas: 2 }, ['crash', 'huge']), turns(1, 'good')),
];

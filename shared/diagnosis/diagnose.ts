// From what was observed to a named cause. Pure: the clock is passed in, and nothing is read here.
import {
  type Diagnosis,
  type EvidenceLine,
  isOptIn,
  type PodObservation,
  type Symptom,
  type Trouble,
} from '../model/diagnosis.ts';
import { formatDuration, MINUTE, SECOND } from '../model/time.ts';
import { secretValuesOf } from '../redaction/object.ts';
import { blameFor } from './blame.ts';
import { appError } from './causes/app-error.ts';
import { exitsCleanly } from './causes/clean-exit.ts';
import {
  explainedByLog,
  fatalSignal,
  meshNotReady,
  postStartFailed,
  sandboxRebuilt,
  shellRefused,
} from './causes/crash.ts';
import { leftStopped, refusedSecurity, stoppedByNode } from './causes/failed.ts';
import { pullFailed } from './causes/image.ts';
import { nodeLost } from './causes/node.ts';
import { childKilled, oomKilled, outOfHeap } from './causes/out-of-memory.ts';
import { failsReadiness, killedByProbe } from './causes/probes.ts';
import { cannotStart } from './causes/runtime.ts';
import { unschedulable } from './causes/scheduling.ts';
import { setUpFailed } from './causes/set-up.ts';
import { stuckTerminating } from './causes/terminating.ts';
import { unexplained } from './causes/unknown.ts';
import {
  gaveUpWaiting,
  initHung,
  readinessGate,
  sidecarRunning,
  unreadyByLog,
  waitsForService,
} from './causes/waiting.ts';
import { conclude } from './conclude.ts';
import { runTimeOf } from './containers.ts';
import { failedCallIn, polledBy, serviceAt } from './logs/address.ts';
import { OVERLOADED } from './logs/network.ts';
import type { Target } from './next-step.ts';
import { crashesWithin, isRecurrent, mergeCrashes, RECURRENT } from './recurring.ts';
import { line, type Refinement, type Rule, type RuleResult, type Subject } from './rule.ts';
import { subjectOf } from './subject.ts';
import { LONG_INIT } from './suspicions.ts';
import { containerAtWork, podTroubles } from './trouble.ts';

/** The first rule with a verdict wins, so what the kernel or the kubelet did goes before what the program said. */
const CRASH: readonly Rule[] = [
  nodeLost,
  leftStopped,
  cannotStart,
  oomKilled,
  childKilled,
  outOfHeap,
  meshNotReady,
  killedByProbe,
  postStartFailed,
  sandboxRebuilt,
  explainedByLog,
  fatalSignal,
  shellRefused,
  exitsCleanly,
  gaveUpWaiting,
  appError,
];

const RULES: Readonly<Record<Symptom, readonly Rule[]>> = {
  'crash-loop': CRASH,
  'image-pull': [nodeLost, pullFailed],
  'not-starting': [
    nodeLost,
    refusedSecurity,
    unschedulable,
    cannotStart,
    postStartFailed,
    setUpFailed,
    unreadyByLog,
    failsReadiness,
    readinessGate,
  ],
  terminating: [nodeLost, stuckTerminating],
  failed: [stoppedByNode, refusedSecurity, nodeLost],
  'job-stalled': [nodeLost, sidecarRunning],
  'no-pods': [],
  'job-failed': [stoppedByNode, refusedSecurity, ...CRASH],
  overdue: [nodeLost, initHung],
  'recurring-crash': CRASH,
};

/** A pod that is unready only because it is at work is well, unless one of these says otherwise. */
const AT_WORK: readonly Rule[] = [nodeLost, waitsForService];

function firstVerdict(rules: readonly Rule[], subject: Subject): RuleResult | undefined {
  for (const rule of rules) {
    const verdict = rule(subject);
    if (verdict) return verdict;
  }
  return undefined;
}

function verdictOn(subject: Subject): RuleResult | undefined {
  const { pod, containers, trouble, exit } = subject;
  const waiting = trouble.symptom === 'not-starting' && trouble.waiting;
  if (waiting && containerAtWork(pod, containers)) return firstVerdict(AT_WORK, subject);
  // A first crash has a cause like any other, but is not yet a loop.
  if (waiting && exit)
    return { ...(firstVerdict([setUpFailed, ...CRASH], subject) ?? unexplained(subject)), patient: true };
  return firstVerdict(RULES[trouble.symptom], subject) ?? unexplained(subject);
}

/**
 * Status can show only the last ten minutes of an old pod's loop. The kubelet counts a BackOff Event at each sync that
 * finds the container held back, so a count that is dense enough shows the loop to have run all the while.
 */
function loopStart({ trouble, events, now }: Subject): number {
  if (trouble.symptom !== 'crash-loop' || now - trouble.since < 5 * MINUTE) return trouble.since;
  const backOff = events.find(({ reason, message }) => reason === 'BackOff' && message.includes('restarting'));
  if (!backOff || backOff.last < trouble.since - 5 * MINUTE) return trouble.since;
  const unbroken = backOff.last - backOff.first <= backOff.count * 20 * SECOND;
  return unbroken ? Math.min(trouble.since, backOff.first) : trouble.since;
}

function exitLine({ exit, trouble }: Subject): EvidenceLine | undefined {
  if (!exit) return undefined;
  const run = runTimeOf(exit);
  const how = `exit ${exit.exitCode ?? '?'}${exit.reason ? ` (${exit.reason})` : ''}${run === undefined ? '' : ` after ${formatDuration(run)}`}`;
  return line('status', `Last run: ${how}; ${trouble.restarts} restart${trouble.restarts === 1 ? '' : 's'}`);
}

/** Whichever rule found that a service is out of reach, the lines that it relied on say which one, and how. */
function callBehind({ pod, container, log }: Subject, { cause, evidence }: RuleResult): Refinement {
  if (cause !== 'dependency-unreachable') return {};
  const quoted = evidence.flatMap((said) => (said?.source === 'log' ? said.text : []));
  const lines = [...(log?.error ?? []), ...quoted];
  if (lines.some((text) => OVERLOADED.test(text))) {
    const advice =
      "The service has no connection to spare. Shrink the clients' pools, or raise its limit. New pods only add to the crowd.";
    return { subcause: 'overloaded', advice, newPodHelps: 'no' };
  }
  const call = failedCallIn(lines);
  const isPolling = container?.role === 'init' && call.host === undefined;
  const named = isPolling ? polledBy(container.spec) : undefined;
  const service = serviceAt(named?.host ?? call.host ?? '', pod.metadata.namespace);
  return { call: { ...call, ...named }, blame: service && { kind: 'Service', ...service, field: null } };
}

function concludeOn(subject: Subject, verdict: RuleResult, secrets: readonly string[]): Diagnosis {
  const { pod, container, exit, trouble, now } = subject;
  const target: Target = {
    kind: 'pod',
    namespace: pod.metadata.namespace,
    name: pod.metadata.name,
    container: container?.name,
    node: pod.spec?.nodeName,
    previous: exit !== undefined && !container?.status.state?.terminated,
  };
  const call = callBehind(subject, verdict);
  const blame = verdict.blame ?? call.blame ?? blameFor(subject, verdict);
  const evidence = [...verdict.evidence, exitLine(subject)];
  return conclude(
    { ...trouble, since: loopStart(subject) },
    { ...verdict, ...call, blame, evidence },
    target,
    secrets,
    now,
  );
}

/** Undefined for a pod that is only at work. */
export function diagnoseTrouble(observation: PodObservation, trouble: Trouble, now: number): Diagnosis | undefined {
  const secrets = secretValuesOf([observation.pod]);
  const subject = subjectOf(observation, trouble, secrets, now);
  const verdict = verdictOn(subject);
  return verdict && concludeOn(subject, verdict, secrets);
}

/** One diagnosis for each of the pod's troubles, in their order, stuck or not; none for a pod that is only at work. */
export const diagnosePod = (observation: PodObservation, now: number): Diagnosis[] =>
  podTroubles(observation.pod, now).flatMap((trouble) => diagnoseTrouble(observation, trouble, now) ?? []);

function diagnoseRecurring(observation: PodObservation, suspicion: Trouble, now: number): Diagnosis | undefined {
  const crashes = mergeCrashes(observation.crashes?.[suspicion.container ?? ''] ?? [], suspicion.crashes ?? []);
  const { count, at: since } = crashesWithin(crashes, RECURRENT.within, now);
  const found = diagnoseTrouble(observation, { ...suspicion, crashes, since: Math.min(since, suspicion.since) }, now);
  // Many a worker ends itself after so many requests, to start afresh.
  if (!found || found.cause === 'exits-cleanly') return undefined;
  const often = count > 1 ? ` It has crashed ${count} times in the last ${formatDuration(RECURRENT.within)}.` : '';
  return { ...found, summary: found.summary + often, stuck: isRecurrent(crashes, now) };
}

/** What comes of a pod's suspicions. One that is not stuck matters only to a policy with a limit of its own. */
export function diagnoseSuspicion(observation: PodObservation, suspicion: Trouble, now: number): Diagnosis | undefined {
  if (suspicion.symptom === 'recurring-crash') return diagnoseRecurring(observation, suspicion, now);
  const found = diagnoseTrouble(observation, suspicion, now);
  if (!isOptIn(suspicion)) return found && { ...found, stuck: false };
  return found && { ...found, stuck: suspicion.symptom !== 'overdue' || now - suspicion.since >= LONG_INIT };
}

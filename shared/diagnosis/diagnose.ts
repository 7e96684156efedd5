// From what was observed to a named cause. Pure: the clock is passed in, and nothing is read here.
import type { Diagnosis, EvidenceLine, JobObservation, PodObservation, Symptom, Trouble } from '../model/diagnosis.ts';
import { formatDuration, MINUTE, SECOND } from '../model/time.ts';
import { secretValuesOf } from '../redaction/object.ts';
import { oneLine } from '../redaction/printable.ts';
import { safeLine } from '../redaction/text.ts';
import { CATALOGUE } from './catalogue.ts';
import { exitsCleanly } from './causes/clean-exit.ts';
import {
  appError,
  childKilled,
  explainedByLog,
  fatalSignal,
  meshNotReady,
  oomKilled,
  outOfHeap,
  shellRefused,
  stoppedByKubelet,
} from './causes/crash.ts';
import { leftStopped, refusedSecurity, stoppedByNode } from './causes/failed.ts';
import { pullFailed } from './causes/image.ts';
import { cannotCreatePods } from './causes/job.ts';
import { nodeLost } from './causes/node.ts';
import { failsReadiness, killedByProbe } from './causes/probes.ts';
import { cannotStart } from './causes/runtime.ts';
import { unschedulable } from './causes/scheduling.ts';
import { setUpFailed } from './causes/set-up.ts';
import { stuckTerminating } from './causes/terminating.ts';
import { unexplained } from './causes/unknown.ts';
import { gaveUpWaiting, readinessGate, sidecarRunning, unreadyByLog, waitsForService } from './causes/waiting.ts';
import { runTimeOf } from './containers.ts';
import { happeningsOf } from './events.ts';
import { NEXT_STEPS, type Target } from './next-step.ts';
import { line, type Rule, type RuleResult, type Subject } from './rule.ts';
import { subjectOf } from './subject.ts';
import { containerAtWork, jobTrouble, podTroubles } from './trouble.ts';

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
  stoppedByKubelet,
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
    setUpFailed,
    unreadyByLog,
    failsReadiness,
    readinessGate,
  ],
  terminating: [nodeLost, stuckTerminating],
  failed: [stoppedByNode, refusedSecurity, nodeLost],
  'job-stalled': [nodeLost, sidecarRunning],
};

/** A pod that is unready only because it is at work is well, unless one of these says otherwise. */
const AT_WORK: readonly Rule[] = [nodeLost, waitsForService];

const EXPLAINED_WAIT = 2 * MINUTE;
const OTHER_WAIT = 10 * MINUTE;
const MAX_EVIDENCE_LINES = 6;
const MAX_EVIDENCE_LENGTH = 420;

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

function isStuck({ symptom, waiting, restarts, since }: Trouble, { cause, patient }: RuleResult, now: number): boolean {
  const lasted = now - since;
  if (symptom === 'crash-loop') return restarts >= 2 || lasted >= OTHER_WAIT;
  if (symptom === 'terminating') return lasted >= MINUTE;
  // A busy runtime fails to create a container now and then, and succeeds at the next try.
  if (!waiting) return symptom !== 'not-starting' || cause !== 'unknown' || lasted >= EXPLAINED_WAIT;
  return lasted >= (patient || cause === 'unknown' ? OTHER_WAIT : EXPLAINED_WAIT);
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

/** Runtimes wrap an error in layer after layer, so its end matters more than its middle. */
function shorten(text: string, secrets: readonly string[]): string {
  const whole = safeLine(text, Infinity, secrets).replace(/\b([0-9a-f]{12})[0-9a-f]{52}\b/g, '$1…');
  if (whole.length <= MAX_EVIDENCE_LENGTH) return whole;
  const head = MAX_EVIDENCE_LENGTH / 3;
  return `${oneLine(whole, head)} ${oneLine(whole.slice(head + 1 - MAX_EVIDENCE_LENGTH), Infinity)}`;
}

function finish(
  trouble: Trouble,
  verdict: RuleResult,
  target: Target,
  secrets: readonly string[],
  now: number,
): Diagnosis {
  const general = CATALOGUE[verdict.cause];
  return {
    ...trouble,
    cause: verdict.cause,
    summary: safeLine(verdict.summary, 400),
    advice: oneLine(verdict.advice ?? general.advice, 600),
    command: NEXT_STEPS[verdict.step ?? general.step](target),
    newPodHelps: verdict.newPodHelps ?? general.newPodHelps,
    evidence: verdict.evidence
      .filter((entry) => entry !== undefined)
      .slice(0, MAX_EVIDENCE_LINES)
      .map(({ source, text }) => ({ source, text: shorten(text, secrets) })),
    stuck: isStuck(trouble, verdict, now),
  };
}

/** One diagnosis for each of the pod's troubles, in their order, stuck or not; none for a pod that is only at work. */
export function diagnosePod(observation: PodObservation, now: number): Diagnosis[] {
  const { pod } = observation;
  const troubles = podTroubles(pod, now);
  const secrets = troubles.length > 0 ? secretValuesOf([pod]) : [];
  return troubles.flatMap((trouble) => {
    const subject = subjectOf(observation, trouble, secrets, now);
    const verdict = verdictOn(subject);
    if (!verdict) return [];
    const target: Target = {
      kind: 'pod',
      namespace: pod.metadata.namespace,
      name: pod.metadata.name,
      container: subject.container?.name,
      node: pod.spec?.nodeName,
      previous: subject.exit !== undefined && !subject.container?.status.state?.terminated,
    };
    const evidence = [...verdict.evidence, exitLine(subject)];
    return finish({ ...trouble, since: loopStart(subject) }, { ...verdict, evidence }, target, secrets, now);
  });
}

/** Undefined for a Job that is well, which includes one in the pause between two tries. */
export function diagnoseJob({ job, events }: JobObservation, now: number): Diagnosis | undefined {
  const trouble = jobTrouble(job, now);
  if (!trouble) return undefined;
  const target: Target = { kind: 'job', namespace: job.metadata.namespace, name: job.metadata.name };
  const happenings = happeningsOf(events);
  const created = happenings.find(({ reason }) => reason === 'SuccessfulCreate')?.last ?? -1;
  const failures = happenings.filter(({ reason, last }) => reason === 'FailedCreate' && last > created);
  const hasRun = Boolean(job.status?.failed) || Boolean(job.status?.succeeded) || created >= 0;

  const [failure] = failures;
  if (failure) {
    // A Job that has had pods was well until they were first refused.
    const refused = failures.reduce((earliest, { first }) => Math.min(earliest, first), failure.first);
    const since = hasRun ? Math.max(trouble.since, refused, created) : trouble.since;
    return finish({ ...trouble, since }, cannotCreatePods(failure), target, secretValuesOf([job]), now);
  }
  if (hasRun) return undefined;
  const verdict: RuleResult = {
    cause: 'unknown',
    summary: 'The Job has no pod, and the evidence does not say why.',
    evidence: [line('status', 'No pod is active, and none has finished')],
    advice: "Read the Job's Events, where a refusal to create its pods would show.",
  };
  return finish(trouble, verdict, target, [], now);
}

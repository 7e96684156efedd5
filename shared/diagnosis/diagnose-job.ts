// Why a Job has no pod, has failed, or does not end.
import type { Diagnosis, JobObservation, PodObservation, Relatives, Trouble } from '../model/diagnosis.ts';
import type { Job } from '../model/kubernetes/controller.ts';
import { createdAt, ownerOf } from '../model/kubernetes/meta.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import { formatDuration, SECOND } from '../model/time.ts';
import { secretValuesOf } from '../redaction/object.ts';
import { cannotCreatePods } from './causes/refusal.ts';
import { conclude, targetOf } from './conclude.ts';
import { containersOf, lastExitOf, latest, type PodContainer, timeOf } from './containers.ts';
import { diagnoseTrouble } from './diagnose.ts';
import { bounded, eventLine, happeningsOf } from './events.ts';
import { line, type RuleResult } from './rule.ts';
import { blocksAt, failureOf, laterRunSucceeded, longestOf, outlastsAt, runsOf, siblingsOf } from './runs.ts';
import type { Sensitivity } from './sensitivity.ts';
import { ownWorkOf } from './sidecars.ts';
import { subjectOf } from './subject.ts';
import { jobSuspicions } from './suspicions.ts';
import { jobTrouble } from './trouble.ts';
import { workByStatus } from './work.ts';

/** Undefined for a Job that is well, which includes one in the pause between two tries. */
export function diagnoseJob({ job, events }: JobObservation, now: number): Diagnosis | undefined {
  const trouble = jobTrouble(job, now);
  if (!trouble) return undefined;
  const target = targetOf({ ...job, kind: 'Job' });
  const happenings = happeningsOf(events);
  const created = happenings.find(({ reason }) => reason === 'SuccessfulCreate')?.last ?? -1;
  const failures = happenings.filter(({ reason, last }) => reason === 'FailedCreate' && last > created);
  const hasRun = Boolean(job.status?.failed) || Boolean(job.status?.succeeded) || created >= 0;

  const [failure] = failures;
  if (failure) {
    // A Job that has had pods was well until they were first refused.
    const refused = failures.reduce((earliest, { first }) => Math.min(earliest, first), failure.first);
    const since = hasRun ? Math.max(trouble.since, refused, created) : trouble.since;
    const verdict = cannotCreatePods(eventLine(failure), { kind: 'Job', namespace: job.metadata.namespace });
    return conclude({ ...trouble, since }, verdict, target, secretValuesOf([job]), now);
  }
  if (hasRun) return undefined;
  const verdict: RuleResult = {
    cause: 'unknown',
    summary: 'The Job has no pod, and the evidence does not say why.',
    evidence: [line('status', 'No pod is active, and none has finished')],
    advice: "Read the Job's Events, where a refusal to create its pods would show.",
  };
  return conclude(trouble, verdict, target, [], now);
}

const podsOf = ({ metadata }: Job, relatives: Relatives | undefined): Pod[] =>
  relatives?.pods.filter((pod) => ownerOf(pod)?.kind === 'Job' && ownerOf(pod)?.name === metadata.name) ?? [];

function hungAt(job: Job, since: number, relatives: Relatives | undefined): number {
  const siblings = siblingsOf(job, relatives);
  return Math.min(outlastsAt(since, runsOf(siblings)), blocksAt(job, siblings));
}

/** Its suspicions as they stand beside the other runs of its CronJob, and beside its own pods. */
export function suspicionsAmong(job: Job, relatives: Relatives, now: number, sensitivity: Sensitivity): Trouble[] {
  // With no limit, every running Job is returned. Here its CronJob and the policies say which matter.
  return jobSuspicions(job, now, { overdueAfter: 0 }).filter(({ symptom, since }) => {
    if (symptom === 'job-failed') return !laterRunSucceeded(job, siblingsOf(job, relatives));
    const isLate = now >= Math.min(hungAt(job, since, relatives), since + (sensitivity.overdueAfter ?? Infinity));
    const pods = podsOf(job, relatives);
    // A Job whose pods do not run is stuck for a reason of theirs.
    return isLate && (pods.length === 0 ? job.status?.ready !== 0 : pods.some((pod) => workByStatus(pod, now)));
  });
}

/** Sidecars are stopped when the work ends, so the work's own failure goes first, and then the earliest. */
function failedContainerOf(pod: Pod): PodContainer | undefined {
  const containers = containersOf(pod);
  const hasFailed = ({ status }: PodContainer): boolean => Boolean(lastExitOf(status)?.exitCode);
  const endOf = ({ status }: PodContainer): number => timeOf(lastExitOf(status)?.finishedAt) ?? Infinity;
  const earliest = (among: readonly PodContainer[]): PodContainer | undefined =>
    among.filter(hasFailed).sort((a, b) => endOf(a) - endOf(b))[0];
  return earliest(ownWorkOf(pod, containers)) ?? earliest(containers.filter(({ role }) => role === 'main'));
}

/** The pod that explains a suspicion, and the trouble as it is that pod's. */
export function witnessTo(
  job: Job,
  suspicion: Trouble,
  relatives: Relatives | undefined,
  now: number,
): { pod: Pod; trouble: Trouble } | undefined {
  const pods = podsOf(job, relatives).sort((a, b) => createdAt(a) - createdAt(b));
  if (suspicion.symptom === 'overdue') {
    const pod = pods.find((one) => workByStatus(one, now));
    const running = pod && ownWorkOf(pod, containersOf(pod)).find(({ status }) => status.state?.running);
    return pod && { pod, trouble: { ...suspicion, container: running?.name ?? null } };
  }
  // The controller stops the pods that are still running when it gives up, and their end explains nothing.
  const endOf = (pod: Pod): number =>
    latest(...containersOf(pod).map(({ status }) => timeOf(lastExitOf(status)?.finishedAt))) ?? 0;
  const failed = pods.filter((pod) => pod.status?.phase === 'Failed' || failedContainerOf(pod));
  const before = failed.filter((pod) => !pod.metadata.deletionTimestamp || endOf(pod) <= suspicion.since);
  const pod = before.sort((a, b) => endOf(a) - endOf(b)).at(-1);
  if (!pod) return undefined;
  const container = failedContainerOf(pod);
  const exitCode = container && lastExitOf(container.status)?.exitCode;
  const restarts = container?.status.restartCount ?? 0;
  return { pod, trouble: { ...suspicion, container: container?.name ?? null, exitCode, restarts } };
}

function diagnoseFailed({ job, witness, relatives }: JobObservation, suspicion: Trouble, now: number): Diagnosis {
  const failure = failureOf(job);
  const said = line('status', `${failure?.reason ?? 'Failed'}: ${bounded(failure?.message)}`);
  const byItself = (verdict: RuleResult): Diagnosis => conclude(suspicion, verdict, targetOf(job), [], now);
  if (failure?.reason === 'DeadlineExceeded') {
    const deadline = formatDuration((job.spec?.activeDeadlineSeconds ?? 0) * SECOND);
    const summary = `The Job was stopped at its deadline of ${deadline}.`;
    return byItself({
      cause: 'deadline-exceeded',
      summary,
      evidence: [said],
      blame: { ownField: 'activeDeadlineSeconds' },
    });
  }

  const trouble = witnessTo(job, suspicion, relatives, now)?.trouble;
  const ofPod = witness && trouble && diagnoseTrouble(witness, trouble, now);
  const ofJob = byItself({
    cause: 'unknown',
    summary: 'The Job has failed, and none of its pods is left to say why.',
    evidence: [said],
    advice:
      'With `restartPolicy: OnFailure`, the Job controller deletes the pod and its log when it gives up. `Never` keeps them.',
  });
  if (!ofPod) return ofJob;
  const tries = (job.status?.failed ?? 0) > 1 ? ` after ${job.status?.failed ?? 0} tries` : '';
  const summary = `The Job has failed${tries}. ${ofPod.summary}`;
  return { ...ofPod, summary, evidence: [...ofPod.evidence.slice(0, 5), ...ofJob.evidence] };
}

function lastWordsOf(witness: PodObservation | undefined, trouble: Trouble | undefined, now: number): string[] {
  const log = witness && trouble && subjectOf(witness, trouble, secretValuesOf([witness.pod]), now).log;
  return log?.tail.slice(-2) ?? [];
}

function diagnoseHung({ job, witness, relatives }: JobObservation, suspicion: Trouble, now: number): Diagnosis {
  const siblings = siblingsOf(job, relatives);
  const usual = longestOf(runsOf(siblings));
  const beside = usual === undefined ? '' : `, where a successful run takes at most ${formatDuration(usual)}`;
  const blocks = now >= blocksAt(job, siblings) ? ' Its CronJob starts no other run until it ends.' : '';
  const trouble = witnessTo(job, suspicion, relatives, now)?.trouble;
  const verdict: RuleResult = {
    cause: 'job-hung',
    summary: `The Job has been running for ${formatDuration(now - suspicion.since)}${beside}.${blocks}`,
    evidence: [
      line(
        'status',
        witness ? `${witness.pod.metadata.name} is still running` : `Started at ${job.status?.startTime ?? ''}`,
      ),
      ...lastWordsOf(witness, trouble, now).map((text) => line('log', text)),
    ],
    step: witness ? 'logs' : 'describe',
  };
  const target = witness ? { ...targetOf(witness.pod), container: trouble?.container ?? undefined } : targetOf(job);
  const found = conclude(trouble ?? suspicion, verdict, target, secretValuesOf([job]), now);
  return { ...found, stuck: now >= hungAt(job, suspicion.since, relatives) };
}

export const diagnoseJobSuspicion = (observation: JobObservation, suspicion: Trouble, now: number): Diagnosis =>
  (suspicion.symptom === 'job-failed' ? diagnoseFailed : diagnoseHung)(observation, suspicion, now);

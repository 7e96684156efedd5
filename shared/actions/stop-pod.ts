// Failing a pod while keeping it, for fail-pod and fail-job.
import { workingSince, workSucceededAt } from '../diagnosis/work.ts';
import { ANNOTATIONS } from '../model/annotations.ts';
import type { Hold } from '../model/hold.ts';
import { conditionOf, type KubeObject, refOf } from '../model/kubernetes/meta.ts';
import { type ContainerStatus, isFinished, type Pod } from '../model/kubernetes/pod.ts';
import type { Write } from '../model/ports/cluster.ts';
import { SECOND } from '../model/time.ts';
import type { Patient } from '../model/view.ts';
import { secretValuesOf } from '../redaction/object.ts';
import { safeLine } from '../redaction/text.ts';
import { helped, type Judge, type Moment, notApplicable } from './action.ts';

/** A container can have been running for so long before its pod's status says so. */
const STATUS_LAGS_BY = 10 * SECOND;

/** `kubectl describe` cuts each line of an annotation at about 140 characters. */
const wrap = (line: string): string[] => line.match(/\S.{0,119}(?=\s|$)|\S{120}/g) ?? [];

const statusesOf = ({ status }: Pod): ContainerStatus[] => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

const statusSaysWhy = (pod: Pod): boolean =>
  conditionOf(pod, 'PodScheduled')?.status === 'False' ||
  statusesOf(pod).some(({ state, lastState }) =>
    [state?.waiting?.message, state?.terminated?.exitCode, lastState?.terminated?.exitCode].some(Boolean),
  );

/** The kubelet overwrites these with ContainerStatusUnknown once the pod has failed. */
function originalReasons(pod: Pod): string[] {
  const scheduled = conditionOf(pod, 'PodScheduled');
  const reasons = statusesOf(pod).flatMap(({ name, ready, state, lastState }) => {
    const ended = state?.terminated ?? lastState?.terminated;
    const waiting = state?.waiting && `${name}: ${state.waiting.reason ?? 'waiting'} ${state.waiting.message ?? ''}`;
    const crashed = ended?.exitCode && `${name}: last ended with ${ended.reason ?? 'an error'}, exit ${ended.exitCode}`;
    return [!ready && waiting, crashed];
  });
  if (scheduled?.status === 'False') reasons.push(`${scheduled.reason ?? 'Unscheduled'} ${scheduled.message ?? ''}`);
  return reasons.filter((reason) => typeof reason === 'string').slice(0, 6);
}

export function evidenceNote({ attempt, incident, evidence }: Moment, pod: Pod | undefined): Record<string, string> {
  const secrets = secretValuesOf(pod ? [pod] : []);
  // Some reasons are only in Events, which expire. And a Job's pod can be behind the one that was diagnosed.
  const quoted = pod && !statusSaysWhy(pod) ? ['event', 'status'] : ['event'];
  const lines = [
    `Failed by podmedic: ${attempt.cause}. ${incident.summary}`,
    ...(pod ? originalReasons(pod) : []).map((reason) => safeLine(reason, 500, secrets)),
    ...incident.lines.filter(({ source }) => quoted.includes(source)).map(({ text }) => text),
  ].flatMap(wrap);
  const trail = [`podmedic incidents show ${incident.id}`, `Evidence: ${evidence}`, `Attempt: ${attempt.id}`];
  return { [ANNOTATIONS.evidence]: [...lines, ...trail].join('\n') };
}

export const bearsEvidence = (object: KubeObject, { attempt }: Moment): boolean =>
  object.metadata.annotations?.[ANNOTATIONS.evidence]?.includes(attempt.id) ?? false;

/** The next write for one pod, or undefined if all that is left is to wait for its kubelet. */
export function stopPod(pod: Pod, moment: Moment): Write | undefined {
  if (isFinished(pod)) return undefined;
  // Neither write may land on a pod that has changed since it was read, as its work may have started.
  const { resourceVersion } = pod.metadata;
  const patch = { verb: 'patch', target: refOf(pod), type: 'merge', resourceVersion } as const;
  if (!bearsEvidence(pod, moment)) {
    return {
      ...patch,
      body: { metadata: { annotations: evidenceNote(moment, pod) }, spec: { activeDeadlineSeconds: 1 } },
    };
  }
  if (pod.spec?.nodeName !== undefined) return undefined;
  // No kubelet enforces an unscheduled pod's deadline. On a scheduled pod the kubelet may undo this patch.
  const status = { phase: 'Failed', reason: 'FailedByPodmedic', message: moment.incident.summary };
  return { ...patch, subresource: 'status', body: { status } };
}

/** When the pod's work started, if that was after the decision and podmedic has not yet told it to stop. */
export function startedWorkAt(pod: Pod, moment: Moment): number | undefined {
  const since = bearsEvidence(pod, moment) ? undefined : workingSince(pod, moment.now);
  return since !== undefined && since >= Date.parse(moment.attempt.startedAt) - STATUS_LAGS_BY ? since : undefined;
}

export function nothingToFail({ pod, ref, diagnosis }: Patient): Hold | undefined {
  if (pod && isFinished(pod)) return notApplicable(`${ref.name} has already finished; delete-pod would clear it`);
  const isHeldOpen = diagnosis.cause === 'job-sidecar-running' && (diagnosis.exitCode ?? 0) === 0;
  if (!isHeldOpen && (!pod || workSucceededAt(pod) === undefined)) return undefined;
  return {
    code: 'work-succeeded',
    reason: `the work in ${ref.name} succeeded, so it must not be marked as failed; make the sidecar exit with it`,
  };
}

/** Failing one run never promised that the next would do better. */
export const judgeFailing: Judge = {
  promisesCure: () => false,
  relapse: () => undefined,
  verdict: ({ attempt }) => helped(`${attempt.target.name} has been failed`),
};

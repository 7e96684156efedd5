import * as z from 'zod';
import { happeningsOf } from '../diagnosis/events.ts';
import { type Job, otherManagerOf } from '../model/kubernetes/controller.ts';
import { conditionOf } from '../model/kubernetes/meta.ts';
import type { Pod } from '../model/kubernetes/pod.ts';
import { MINUTE } from '../model/time.ts';
import { jobOf } from '../model/view.ts';
import type { Guard, GuardInput } from './guard.ts';

/** Any other may keep a queue, and its reasons for not placing a pod read like those of a full cluster. */
const SCHEDULERS_WITHOUT_A_QUEUE = ['default-scheduler', 'fargate-scheduler'];
const POD_GROUP_LABELS = ['scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io'];
/** Events are kept for an hour, so a longer wait could not be told from one whose first Event has expired. */
const LONGEST_WAIT_AFTER_A_GATE = 30 * MINUTE;

const gatedTemplate = z.object({ schedulingGates: z.array(z.unknown()).min(1) });

function whyJobWaits(job: Job): string | undefined {
  const name = `Job/${job.metadata.name}`;
  if (job.spec?.suspend) return `${name} is suspended`;
  if (job.spec?.parallelism === 0) return `${name} has a parallelism of 0`;
  const manager = otherManagerOf(job);
  return manager === undefined ? undefined : `${name} is managed by ${manager}`;
}

function whyPodWaits(pod: Pod): string | undefined {
  const { name, labels = {} } = pod.metadata;
  const { schedulerName = 'default-scheduler', schedulingGates = [] } = pod.spec ?? {};
  if (schedulingGates.length > 0 || conditionOf(pod, 'PodScheduled')?.reason === 'SchedulingGated') {
    return `${name} is behind a scheduling gate`;
  }
  if (!SCHEDULERS_WITHOUT_A_QUEUE.includes(schedulerName)) return `${name} is in the queue of ${schedulerName}`;
  return POD_GROUP_LABELS.some((label) => label in labels) ? `${name} waits for the rest of its pod group` : undefined;
}

/** A pod counts as unscheduled from its creation. The time behind its gate must not use up the policy's `for`. */
function waitAfterGateEnds({ patient }: GuardInput): number | undefined {
  const template = patient.owners[0]?.object?.spec?.template?.spec;
  const isKueues = 'kueue.x-k8s.io/managed' in (patient.object.metadata.labels ?? {});
  if (!isKueues && !gatedTemplate.safeParse(template).success) return undefined;
  const tries = happeningsOf(patient.observation.events).filter(({ reason }) => reason === 'FailedScheduling');
  const wait = Math.min(patient.policy.when.for ?? 5 * MINUTE, LONGEST_WAIT_AFTER_A_GATE);
  return tries.length === 0 ? undefined : Math.min(...tries.map(({ first }) => first)) + wait;
}

export const waitsOnPurpose: Guard = (input) => {
  const { action, patient, now } = input;
  if (action.reach === 'nothing' || ['terminating', 'failed'].includes(patient.diagnosis.symptom)) return undefined;
  const job = jobOf(patient);
  const unscheduled = patient.pod?.spec?.nodeName === undefined ? patient.pod : undefined;
  const reason = (job && whyJobWaits(job)) ?? (unscheduled && whyPodWaits(unscheduled));
  if (reason !== undefined) return { code: 'waits-on-purpose', reason };
  const until = unscheduled && waitAfterGateEnds(input);
  return until !== undefined && until > now
    ? { code: 'waits-on-purpose', reason: `${patient.ref.name} has only just left its scheduling gate`, until }
    : undefined;
};
